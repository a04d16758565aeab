package record

import (
	"cmp"
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/engine"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

const maxLinks = 50_000

// Describe answers recorder.describe. It tells what it can of a recording that stopped early, too.
func (r *Recording) Describe(ctx context.Context) (*pb.RecorderDescribeResponse, error) {
	info, err := r.Info()
	if err != nil {
		return nil, err
	}
	v, err := r.view(ctx)
	if err != nil {
		return nil, err
	}
	w := &window{view: v, to: bound{v.end.cursor, v.clock}}
	m := make(mesh, len(v.nodes))
	for i, n := range v.nodes {
		m[i].state = &pb.NodeState{
			Name: n.Name, Role: n.Role, Firmware: n.Firmware, Powered: true, Lat: n.Lat, Lon: n.Lon,
			HeightM: n.GetHeightM(), TxPowerDbm: n.GetTxPowerDbm(), Radio: n.Radio,
		}
	}
	if err := w.each(m.add); err != nil {
		return nil, err
	}
	journal, err := r.Journal()
	if err != nil {
		return nil, err
	}
	err = journal.moves(ctx, func(move *pb.MoveNodeRequest) {
		if numbers, _ := v.numbers(move.GetNode()); numbers != nil {
			n := m[numbers[len(numbers)-1]].state
			n.Lat, n.Lon, n.HeightM = &move.Lat, &move.Lon, *cmp.Or(move.HeightM, &n.HeightM)
		}
	})
	if err != nil {
		return nil, err
	}
	res := &pb.RecorderDescribeResponse{Recording: info, Window: w.describe()}
	for _, n := range m {
		if n.state.Airtime = durationpb.New(n.airtime); !n.removed {
			res.Nodes = append(res.Nodes, n.state)
		}
	}
	res.Links = m.links(maxAnswer - proto.Size(res))
	return res, nil
}

// mesh is what the records tell of each node.
type mesh []struct {
	state   *pb.NodeState
	airtime time.Duration
	removed bool
	heardBy []reception // the last whole one at each receiver
}

func (m mesh) add(r *row) bool {
	if r.node() < 0 || int(r.node()) >= len(m) {
		return true
	}
	n := &m[r.node()]
	switch r.kind() {
	case kindPacket:
		n.state.Transmissions++
		n.airtime += r.span()
		next := 0 // receivers come in the same order each time, so the search starts after the last find
		for got := range r.receptions() {
			if got.outcome() == engine.Received && int(got.node()) < len(m) {
				m[got.node()].state.Receptions++
				n.heardBy, next = remember(n.heardBy, next, got)
			}
		}
	case kindEvent:
		switch event.Note(r.bytes(fieldType)) {
		case event.PowerOn:
			n.state.Powered, n.state.Failure = true, ""
		case event.PowerOff:
			n.state.Powered = false
		case event.Failed:
			n.state.Powered, n.state.Failure = false, r.text(fieldData)
		case event.Restarted:
			n.state.Restarts++
		case event.Removed:
			n.removed = true
		}
	}
	return true
}

// remember replaces or adds a receiver's reception. It looks from index on, and returns the index after it.
func remember(known []reception, index int, got reception) ([]reception, int) {
	same := func(old reception) bool { return old.node() == got.node() }
	i := slices.IndexFunc(known[index:], same)
	if i >= 0 {
		i += index
	} else if i = slices.IndexFunc(known[:index], same); i < 0 {
		return slices.Insert(known, index, got), index + 1
	}
	known[i] = got
	return known, i + 1
}

// links returns the strongest links that fit in some bytes.
func (m mesh) links(room int) []*pb.Link {
	type link struct {
		from int
		got  reception
	}
	var all []link
	for from, n := range m {
		for _, got := range n.heardBy {
			if !n.removed && !m[got.node()].removed {
				all = append(all, link{from, got})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b link) int { return cmp.Compare(b.got.snr(), a.got.snr()) })
	var links []*pb.Link
	for _, l := range all[:min(len(all), maxLinks)] {
		link := &pb.Link{From: m[l.from].state.Name, To: m[l.got.node()].state.Name, SnrDb: l.got.snr(), OneWay: true}
		if room -= proto.Size(link) + 3; room < 0 {
			break
		}
		links = append(links, link)
	}
	return links
}
