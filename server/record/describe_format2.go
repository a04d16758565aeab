package record

import (
	"fmt"
	"math"
	"slices"
	"time"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

// Format 2 has an event for each move that took effect, but with its place only as text, and without its height.
// The journal has the height, among the requests that were refused too.

const placeAsText = "%.6f, %.6f"

// releasedMoves gives the moves of a recording of format 2 their places.
type releasedMoves struct {
	mesh  *mesh
	asked map[askedMove]*pb.MoveNodeRequest
}

// askedMove is what a request has in common with its event.
type askedMove struct {
	at          time.Duration
	node, place string
}

// readReleasedMoves reads the requests to move. Where their events were trimmed, it applies those that were valid.
func (w *window) readReleasedMoves(m *mesh) (*releasedMoves, error) {
	moves := &releasedMoves{mesh: m, asked: map[askedMove]*pb.MoveNodeRequest{}}
	journal, err := w.Journal()
	if err != nil {
		return nil, err
	}
	for w.ctx.Err() == nil {
		in, _ := journal.Next() // where it is damaged, the events are all that there is
		if in == nil {
			break
		}
		req, at := in.GetMoveNode(), in.GetAt().AsDuration()
		if req == nil || !w.couldMove(req) {
			continue
		}
		moves.asked[askedMove{at, req.GetNode(), fmt.Sprintf(placeAsText, req.GetLat(), req.GetLon())}] = req
		node := int32(slices.IndexFunc(w.nodes, func(n *pb.Node) bool { return n.GetName() == req.GetNode() }))
		if node >= 0 && w.kept.cursor > 0 && at <= w.kept.at {
			m.apply(change{node: node, note: event.Moved, place: moves.place(node, req)}, at)
		}
	}
	return moves, w.ctx.Err()
}

// couldMove reports false for a request that the session is known to have refused.
func (w *window) couldMove(req *pb.MoveNodeRequest) bool {
	lat, lon := req.GetLat(), req.GetLon()
	onEarth := math.Abs(lat) <= 90 && math.Abs(lon) <= 180 && (lat != 0 || lon != 0)
	return onEarth && req.GetHeightM() >= 0 && len(w.origin.GetFixture().GetLinks()) == 0
}

func (r *releasedMoves) changeOf(note *row) change {
	c, text := changeOfRow(note), note.text(fieldData)
	if c.note != event.Moved || !r.mesh.knows(c.node) {
		return c
	}
	req := r.asked[askedMove{note.at(), r.mesh.nodes[c.node].spec.GetName(), text}]
	if req == nil { // a fault moved it
		req = &pb.MoveNodeRequest{Lat: new(0.0), Lon: new(0.0)}
		if _, err := fmt.Sscanf(text, "%f, %f", req.Lat, req.Lon); err != nil {
			return c
		}
	}
	c.place = r.place(c.node, req)
	return c
}

func (r *releasedMoves) place(node int32, req *pb.MoveNodeRequest) *pb.StoredPlace {
	place := &pb.StoredPlace{Lat: req.GetLat(), Lon: req.GetLon(), HeightM: r.mesh.place(node).GetHeightM()}
	if req.HeightM != nil {
		place.HeightM = req.GetHeightM()
	}
	return place
}
