package server_test

import (
	"testing"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestASnapshotIsTheFixtureAsWrittenWithItsNodesAsTheyAreNow(t *testing.T) {
	m := open(t, yaml(t, `
nodes:
  - {name: A, role: companion, lat: 56, lon: -3}
  - {name: B, role: companion, lat: 56, lon: -3.1}
  - {name: C, role: repeater, lat: 56, lon: -3.2}
traffic: [{from: A, to: B, text: hi, at: 1h}]
`))
	snapshot := func() *pb.Fixture {
		f, err := m.Planner.Snapshot(t.Context(), &pb.PlannerSnapshotRequest{})
		ok(t, err)
		return f
	}
	m.call("bench.move_node", `{"node": "C", "lat": 56.1, "lon": -3.2}`)
	m.call("bench.add_node", `{"node": {"name": "D", "role": "repeater", "lat": 56.2, "lon": -3}}`)
	f := snapshot()
	if n := f.GetNodes(); len(n) != 4 || n[0].HeightM != nil || n[2].GetLat() != 56.1 || n[3].GetName() != "D" {
		t.Errorf("the nodes are %v", n)
	}
	if len(f.GetTraffic()) != 1 || f.GetEpoch() != "" || f.GetAir() != nil {
		t.Errorf("the fixture is not as it was written: %v", f)
	}

	m.call("bench.remove_node", `{"node": "B"}`)
	f = snapshot()
	if len(f.GetNodes()) != 3 || len(f.GetWarnings()) != 1 {
		t.Errorf("without B it is %v", f)
	}
	_, err := m.Fixtures.Read(t.Context(), &pb.FixturesReadRequest{Source: &pb.FixtureSource{Definition: f}})
	ok(t, err)

	_, err = open(t, meshbench.Fixture("line")).Planner.Snapshot(t.Context(), &pb.PlannerSnapshotRequest{})
	refused(t, err, meshbench.ErrState, "lists its links")
}
