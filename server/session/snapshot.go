package session

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Snapshot returns the fixture as it was written, with the nodes that are on the simulated air now.
func (st *State) Snapshot(*pb.PlannerSnapshotRequest) (f *pb.Fixture, err error) {
	if !fixtures.PositionsDecide(st.fixture) {
		return nil, apierr.State.Errorf("this session's fixture lists its links, so where its nodes stand decides " +
			"nothing; use a fixture with positions and no links, or with air.fill_in")
	}
	f = st.fixture
	if st.spec.GetReplay() == nil {
		f, err = fixtureOf(st.config.Spec)
		if err != nil {
			return nil, err
		}
	}
	f = proto.CloneOf(f)
	written := f.Nodes
	f.Nodes = nil
	stayed := map[string]bool{} // the nodes that are where the fixture has them
	for _, n := range st.Roster.All() {
		now, id := n.Place(), int(n.ID())
		switch {
		case !n.Spec().SimulatedAir:
		case id >= len(written):
			f.Nodes = append(f.Nodes, proto.CloneOf(now))
		case proto.Equal(now, st.fixture.Nodes[id]):
			f.Nodes, stayed[n.Name()] = append(f.Nodes, written[id]), true
		default:
			written[id].Lat, written[id].Lon, written[id].HeightM = now.Lat, now.Lon, now.HeightM
			f.Nodes = append(f.Nodes, written[id])
		}
	}
	f.Links = slices.DeleteFunc(f.Links, func(l *pb.Link) bool { return !stayed[l.GetFrom()] || !stayed[l.GetTo()] })
	if _, err := fixtures.Resolve(f); err != nil {
		forgetNames(f)
	}
	return f, nil
}

// forgetNames leaves out all of a fixture that can name a node which is gone.
func forgetNames(f *pb.Fixture) {
	f.Traffic, f.Faults, f.Assertions = nil, nil, nil
	for _, n := range f.Nodes {
		n.Contacts = nil
	}
	f.Warnings = append(f.Warnings,
		"the traffic, faults, assertions and contacts were left out, since some of them name a node that was removed")
}
