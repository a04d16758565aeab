package fault

import (
	"cmp"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

var contactFlood = &Kind{
	scope: onNode,
	check: func(f *pb.Fault, _ *World) error {
		return cmp.Or(
			checkMadeUp("contact_flood", f.GetContactFlood().GetCount()),
			positive("contact_flood", "every", floodInterval(f)))
	},
	start:  onCompanion(floodContacts),
	target: anAppThatLeft,

	group: pb.FaultGroup_FAULT_GROUP_STATE,
	needs: aCompanion,
	draw: func(d draw) *pb.Fault {
		flood := &pb.ContactFloodFault{Count: d.upTo(60), Every: d.span(5*ms, 200*ms)}
		return &pb.Fault{Kind: &pb.Fault_ContactFlood{ContactFlood: flood}}
	},
}

func floodInterval(f *pb.Fault) time.Duration {
	return cmp.Or(f.GetContactFlood().GetEvery().AsDuration(), 100*ms)
}

func floodContacts(env Env, driver nodes.Breakable) (stop func()) {
	first, count := firstMadeUp(env), int(cmp.Or(env.GetContactFlood().GetCount(), 50))
	var timer *engine.Timer
	var announce func(i int)
	announce = func(i int) {
		env.Node.Deliver(driver.Stranger(first + i))
		if i+1 < count {
			timer = env.After(floodInterval(env.Fault), func() { announce(i + 1) })
		}
	}
	announce(0)
	return func() { timer.Stop() }
}
