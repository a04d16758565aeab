package fault

import (
	"cmp"

	"github.com/meshbenchd/meshbench/nodes"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func backlog(f *pb.BacklogFault) (Start, error) {
	return onDriver(func(env Env, node Node, driver nodes.Breakable) func() {
		first := firstMadeUp(env)
		for i := range int(cmp.Or(f.GetCount(), 10)) {
			node.Deliver(driver.Backlog(first + i))
		}
		return nil
	}), madeUp("backlog", f.GetCount())
}
