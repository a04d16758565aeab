package server_test

import (
	"testing"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestACoordinateThatIsLeftOutDoesNotReadAsZero(t *testing.T) {
	t.Parallel()
	m := open(t, yaml(t, "protocol: meshtastic\nnodes: [{name: Bob, role: companion, lat: 56, lon: -3}]"))
	_, err := m.Bench.MoveNode(t.Context(), &pb.MoveNodeRequest{Node: "Bob", Lat: new(51.5)})
	refused(t, err, meshbench.ErrInvalid, "lon is missing")
	for _, c := range []struct{ method, params, missing string }{
		{"bench.move_node", `{"node": "Bob", "lat": null, "lon": -3}`, "lat"},
		{"load.inject", `{"node": "Bob", "kind": "position", "lon": -3}`, "lat"},
		{"load.inject", `{"node": "Bob", "kind": "waypoint", "name": "Camp", "lat": 56}`, "lon"},
	} {
		_, err := m.try(c.method, c.params)
		refused(t, err, meshbench.ErrInvalid, c.missing+" is missing")
	}
	ok(t, m.Node("Bob").Move(t.Context(), 51.5, 0))
	if at := m.state("Bob"); at.GetLat() != 51.5 || at.GetLon() != 0 {
		t.Errorf("moved to Greenwich, Bob is at %v, %v", at.GetLat(), at.GetLon())
	}
}
