package server_test

import (
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestATraceNamesTheMoveThatTookEitherEndOutOfRange(t *testing.T) {
	t.Parallel()
	const near = `nodes:
  - {name: Alice, role: companion, lat: 56, lon: -3}
  - {name: Bob, role: companion, lat: 56.01, lon: -3}`
	for _, node := range []string{"Alice", "Bob"} {
		m := open(t, yaml(t, near), meshbench.Firmware("builtin"), meshbench.Paused())
		m.call("bench.fault", `{"kind": "move", "id": "away", "node": "`+node+`", "lat": 60, "lon": -3}`)
		m.advance(time.Minute)
		want := "the fault away had moved " + node
		tells(t, m.story("Bob"), want)
		tells(t, m.trace(&pb.TraceRequest{Node: "Bob", MessageId: 1, Start: "30s"}).GetText(), want)

		m.call("bench.lift", `{}`)
		m.call("bench.move_node", `{"node": "`+node+`", "lat": 60, "lon": -3}`)
		if story := m.story("Bob"); strings.Contains(story, "fault") {
			t.Errorf("a move that is no fault is told as one:\n%s", story)
		}
	}
}
