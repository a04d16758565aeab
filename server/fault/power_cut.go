package fault

import (
	"cmp"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/session/roster"
)

var powerCut = &Kind{
	scope:  onNode,
	start:  cutPower,
	target: anAppThatLeft,

	group: pb.FaultGroup_FAULT_GROUP_OUTAGE,
	draw:  func(d draw) *pb.Fault { return d.brief(&pb.Fault{Kind: &pb.Fault_PowerCut{}}) },
}

// outage is the power cuts in force at a node, so that one that is lifted does not undo another.
type outage struct {
	cuts  int
	wasOn bool // before the first of them
}

// CutsPower reports whether a fault in force has switched the node off.
func (w *World) CutsPower(n *roster.Node) bool { return w.outages[n] != nil }

func cutPower(env Env) (restore func(), err error) {
	n := env.Node
	if err := n.Switchable(); err != nil {
		return nil, err
	}
	o := cmp.Or(env.outages[n], &outage{wasOn: n.Life() == roster.On})
	o.cuts++
	env.outages[n] = o
	unmark := n.Station().CutBy(env.GetId())
	replug := func() {}
	if l := env.links.Existing(n); l != nil {
		if back, err := l.Unplug(); err == nil { // or else it is not served
			replug = back
		}
	}
	n.SwitchOff()
	return func() {
		unmark()
		o.cuts--
		if o.cuts == 0 {
			delete(env.outages, n)
		}
		if o.cuts == 0 && o.wasOn {
			_ = n.SwitchOn() // a node that does not come back has been reported as failed
		}
		replug()
	}, nil
}
