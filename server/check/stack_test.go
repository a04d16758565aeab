package check

import (
	"testing"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/tally"
)

func TestStackHeadroomIsJudgedByTheFullestStack(t *testing.T) {
	stacks := [][]*pb.TaskStack{
		{{Task: "loop", HeadroomBytes: 900}, {Task: "usbd", HeadroomBytes: 300}},
		{{Task: "loop", HeadroomBytes: 500}},
		nil,
	}
	run := Run{Tally: tally.New(), Stacks: func(node int32) []*pb.TaskStack { return stacks[node] }}
	run.Nodes = []tally.Node{{Name: "A"}, {Name: "B"}, {Name: "C"}}
	find := func(name string) (int32, error) { return int32(name[0] - 'A'), nil }
	for _, c := range []struct {
		node, task string
		atLeast    uint32
		want       Answer
		detail     string
	}{
		{"", "", 300, Held, "300 bytes left by usbd at A"},
		{"", "", 301, Failed, "300 bytes left by usbd at A"},
		{"", "loop", 501, Failed, "500 bytes left by loop at B"},
		{"A", "loop", 900, Held, "900 bytes left by loop at A"},
		{"B", "usbd", 1, Inconclusive, "there is no task \"usbd\"; `meshctl nodes` lists them"},
		{"C", "", 1, Inconclusive, "C shows no stacks, as only a board does"},
	} {
		check, err := stackHeadroom(&pb.StackAssertion{Node: c.node, Task: c.task, AtLeast: c.atLeast}, find)
		if err != nil {
			t.Fatal(err)
		}
		if got := check.Judge(run); got.Answer != c.want || got.Detail != c.detail {
			t.Errorf("%s: got %v, %s", check.Name, got.Answer, got.Detail)
		}
	}
}
