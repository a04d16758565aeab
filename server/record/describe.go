package record

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

// Describe is DescribeAt for the recording's end.
func (r *Recording) Describe(ctx context.Context) (*pb.RecorderDescribeResponse, error) {
	return r.DescribeAt(ctx, &pb.RecorderDescribeRequest{})
}

// DescribeAt answers recorder.describe. It tells what it can of a recording that stopped early, too.
func (r *Recording) DescribeAt(
	ctx context.Context, req *pb.RecorderDescribeRequest,
) (*pb.RecorderDescribeResponse, error) {
	w, err := r.windowUpTo(ctx, cmp.Or(req.GetAt(), "now"))
	if err != nil {
		return nil, err
	}
	m, err := w.foldMesh()
	if err != nil {
		return nil, err
	}
	res := &pb.RecorderDescribeResponse{Window: w.describe()}
	if res.Recording, err = r.Info(); err != nil {
		return nil, err
	}
	if res.Verdicts, err = r.Verdicts(); err != nil {
		return nil, err
	}
	for i := range m.nodes {
		if m.has(int32(i)) {
			res.Nodes = append(res.Nodes, m.describe(int32(i)))
		}
	}
	res.Links = m.links(maxAnswer - proto.Size(res))
	return res, nil
}

func (r *Recording) windowUpTo(ctx context.Context, at string) (*window, error) {
	v, err := r.view(ctx)
	if err != nil {
		return nil, err
	}
	to, err := v.bound("at", at, true)
	if err != nil {
		return nil, err
	}
	if to.cursor < v.kept.cursor {
		return nil, apierr.State.Errorf("the records of %s up to %s were trimmed, so ask for its mesh at a later time",
			r.ID(), text.Seconds(v.kept.at))
	}
	to.at = min(to.at, v.clock)
	return &window{view: v, to: to}, nil
}

// mesh is what the records tell of the nodes.
type mesh struct {
	nodes     []meshNode
	states    nodeStates
	obstacles obstacles
}

type meshNode struct {
	spec  *pb.Node
	later bool // it joins after the window
	// steadyFrom is when it had come to the place where it stands.
	steadyFrom time.Duration

	transmissions, receptions uint64
	airtime                   time.Duration
	radio                     []byte // the StoredRadio of its last packet
	heardBy, spare            []link
}

// foldMesh gives the mesh at the window's end.
func (w *window) foldMesh() (*mesh, error) {
	m := &mesh{nodes: make([]meshNode, len(w.nodes)), states: nodeStates{}, obstacles: w.obstaclesBy(w.to.at)}
	for i, spec := range w.nodes {
		m.nodes[i].spec = spec
	}
	changeOf := changeOfRow
	if w.format == formatWithoutChecksums {
		moves, err := w.readReleasedMoves(m)
		if err != nil {
			return nil, err
		}
		changeOf = moves.changeOf
	}
	var folded uint64
	for i, start := range w.starts {
		if start.cursor > w.to.cursor {
			break
		}
		if start.cursor > folded && w.format != formatWithoutChecksums {
			if err := m.resume(w.view, start); err != nil {
				return nil, err
			}
		}
		before := w.kept
		err := w.scan(start.cursor, min(w.endOf(i).cursor, w.to.cursor), func(r *row) bool {
			if r.kind() == kindPacket {
				m.addPacket(r)
			} else if r.kind() == kindEvent {
				m.apply(changeOf(r), r.at())
			}
			return true
		})
		if err != nil {
			return nil, err
		}
		if w.kept == before { // else it has just been trimmed
			folded = w.endOf(i).cursor
		}
	}
	return m, w.findLater(m)
}

// resume takes the nodes' states from a segment's header, where the records before it are gone.
func (m *mesh) resume(v *view, start position) error {
	name := segmentFile(start.cursor)
	data, _, err := v.read(new([]byte), name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	header, _ := splitSegment(name, data)
	for node, state := range header.GetNodes() {
		m.apply(change{node: node, note: event.Moved, place: state.GetPlace()}, start.at)
		m.states[node] = state
	}
	return nil
}

// findLater marks the nodes that join after the window.
func (w *window) findLater(m *mesh) error {
	if len(w.nodes) == len(w.origin.GetFixture().GetNodes()) {
		return nil
	}
	return w.scan(w.to.cursor, w.end.cursor, func(r *row) bool {
		if r.kind() == kindEvent && string(r.bytes(fieldType)) == addedNote && m.knows(r.node()) {
			m.nodes[r.node()].later = true
		}
		return true
	})
}

func (m *mesh) knows(node int32) bool { return node >= 0 && int(node) < len(m.nodes) }

func (m *mesh) has(node int32) bool { return !m.nodes[node].later && !m.states[node].GetRemoved() }

func (m *mesh) apply(c change, at time.Duration) {
	if !c.valid() || !m.knows(c.node) {
		return
	}
	if c.note == event.Moved && !proto.Equal(c.place, m.place(c.node)) {
		m.nodes[c.node].steadyFrom = at + 1
	}
	m.states.apply(c)
}

// place is nil for a node that has none.
func (m *mesh) place(node int32) *pb.StoredPlace {
	spec := m.nodes[node].spec
	if moved := m.states[node].GetPlace(); moved != nil || spec.Lat == nil {
		return moved
	}
	return &pb.StoredPlace{Lat: spec.GetLat(), Lon: spec.GetLon(), HeightM: spec.GetHeightM()}
}

func (m *mesh) describe(node int32) *pb.NodeState {
	n, state := &m.nodes[node], m.states[node]
	out := &pb.NodeState{
		Name: n.spec.GetName(), Role: n.spec.GetRole(), Firmware: n.spec.GetFirmware(),
		Powered: !state.GetOff(), Failure: state.GetFailure(), Restarts: state.GetRestarts(),
		HeightM: n.spec.GetHeightM(), TxPowerDbm: n.spec.GetTxPowerDbm(), Radio: n.spec.GetRadio(),
		Transmissions: n.transmissions, Receptions: n.receptions, Airtime: durationpb.New(n.airtime),
	}
	if place := m.place(node); place != nil {
		out.Lat, out.Lon, out.HeightM = &place.Lat, &place.Lon, place.HeightM
	}
	radio := &pb.StoredRadio{}
	if len(n.radio) > 0 && proto.Unmarshal(n.radio, radio) == nil {
		out.TxPowerDbm = float64(radio.Power) / 100
		out.Radio = &pb.Radio{
			FreqMhz: rf.Hz(radio.FreqHz).MHz(), BandwidthKhz: rf.Hz(radio.BandwidthHz).KHz(),
			SpreadingFactor: radio.SpreadingFactor, CodingRate: radio.CodingRate,
		}
	}
	return out
}
