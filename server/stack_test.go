package server_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func headroomOf(node, task string, atLeast uint32) *pb.Assertion {
	stack := &pb.StackAssertion{Node: node, Task: task, AtLeast: atLeast}
	return &pb.Assertion{Check: &pb.Assertion_StackHeadroom{StackHeadroom: stack}}
}

func TestStackHeadroomCannotBeJudgedWithoutABoard(t *testing.T) {
	m := open(t, meshbench.Fixture("line"))
	for _, node := range []string{"", "Alice"} {
		if err := m.Assert(t.Context(), headroomOf(node, "", 1)); !errors.Is(err, meshbench.ErrInconclusive) {
			t.Errorf("for %q it gives %v", node, err)
		}
	}
	if err := m.Assert(t.Context(), headroomOf("", "", 0)); !errors.Is(err, meshbench.ErrInvalid) {
		t.Errorf("with no bound it gives %v", err)
	}
}

func TestStackHeadroomIsTheLeastThroughRestartsAndRemoval(t *testing.T) {
	t.Parallel()
	m := open(t, releaseOf(t, "RAK_4631"), yaml(t, "nodes: [{name: Alice, role: companion}, {name: Bob, role: companion}]"))
	loop := func() uint32 {
		reply, err := m.Bench.Nodes(t.Context(), &pb.NodesRequest{Node: "Bob"})
		ok(t, err)
		for _, s := range reply.GetNodes()[0].GetStacks() {
			if s.GetTask() == "loop" {
				return s.GetHeadroomBytes()
			}
		}
		t.Fatalf("Bob has no loop: %v", reply)
		return 0
	}
	before := loop()
	m.call("console.type", `{"node":"Alice","command":"advert"}`)
	m.call("bench.advance", `{"duration":"5s"}`)
	least := loop()
	ok(t, m.Node("Bob").Restart(t.Context()))
	if after := loop(); least >= before || after != least {
		t.Fatalf("the loop left %d bytes, %d after checking an advert, and %d after a restart", before, least, after)
	}
	ok(t, m.Assert(t.Context(), headroomOf("Bob", "loop", least)))
	if err := m.Assert(t.Context(), headroomOf("Bob", "lop", 1)); !errors.Is(err, meshbench.ErrInconclusive) {
		t.Errorf("for a task that is not there it gives %v", err)
	}
	ok(t, m.Node("Bob").Remove(t.Context()))
	err := m.Assert(t.Context(), headroomOf("", "loop", least+1))
	if want := fmt.Sprintf("%d bytes left by loop at Bob", least); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}
