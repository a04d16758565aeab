package check

import (
	"cmp"
	"fmt"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

func stackHeadroom(a *pb.StackAssertion, find Finder) (*Check, error) {
	if a.GetAtLeast() == 0 {
		return nil, apierr.Invalid.Errorf("a stack_headroom assertion needs at_least, in bytes and above 0")
	}
	only, err := find.optional(a.GetNode())
	if err != nil {
		return nil, err
	}
	task, where := "every task", cmp.Or(a.GetNode(), "every board")
	if a.GetTask() != "" {
		task = fmt.Sprintf("the task %q", a.GetTask())
	}
	name := fmt.Sprintf("%s of %s leaves %s of its stack", task, where, plural(a.GetAtLeast(), "byte"))
	return &Check{Name: name, Judge: func(run Run) Verdict {
		least, at, boards := leastHeadroom(run, only, a.GetTask())
		switch {
		case boards == 0 && only != event.NoNode:
			return inconclusive("%s shows no stacks, as only a board does", a.GetNode())
		case boards == 0:
			return inconclusive("no node shows its stacks, as only a board does")
		case least == nil:
			return inconclusive("there is no task %q; `meshctl nodes` lists them", a.GetTask())
		}
		left := least.GetHeadroomBytes()
		return verdict(left >= a.GetAtLeast(), "%s left by %s at %s", plural(left, "byte"), least.GetTask(), at)
	}}, nil
}

// leastHeadroom returns the fullest stack of a node or of all, its node's name, and how many nodes have stacks.
func leastHeadroom(run Run, only int32, task string) (least *pb.TaskStack, at string, boards int) {
	for i := range run.Nodes {
		if only != event.NoNode && only != int32(i) {
			continue
		}
		stacks := run.Stacks(int32(i))
		boards += min(len(stacks), 1)
		for _, s := range stacks {
			if (task == "" || s.GetTask() == task) && (least == nil || s.GetHeadroomBytes() < least.GetHeadroomBytes()) {
				least, at = s, run.Nodes[i].Name
			}
		}
	}
	return least, at, boards
}
