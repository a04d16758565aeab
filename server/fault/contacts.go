package fault

import (
	"cmp"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// maxMadeUp bounds the nodes or messages that one fault makes up.
const maxMadeUp = 10_000

func madeUp(kind string, count uint32) error {
	if count > maxMadeUp {
		return apierr.Limit.Errorf("%s can have a count of %d at most", kind, maxMadeUp)
	}
	return nil
}

// firstMadeUp keeps apart what two faults make up.
func firstMadeUp(env Env) int { return env.Random.IntN(1 << 30) }

func fullContacts(f *pb.FullContactsFault) (Start, error) {
	return onDriver(func(env Env, _ Node, driver nodes.Breakable) func() {
		driver.FillContacts(int(f.GetCount()), env.Failed)
		return nil
	}), madeUp("full_contacts", f.GetCount())
}

func contactFlood(f *pb.ContactFloodFault) (Start, error) {
	count, every := int(cmp.Or(f.GetCount(), 50)), cmp.Or(f.GetEvery().AsDuration(), 100*time.Millisecond)
	return onDriver(func(env Env, node Node, driver nodes.Breakable) func() {
		first := firstMadeUp(env)
		var timer *engine.Timer
		var announce func(i int)
		announce = func(i int) {
			if node.Deliver(driver.Stranger(first + i)); i+1 < count {
				timer = env.After(every, func() { announce(i + 1) })
			}
		}
		announce(0)
		return func() { timer.Stop() }
	}), cmp.Or(madeUp("contact_flood", f.GetCount()), positive("contact_flood", "every", every))
}
