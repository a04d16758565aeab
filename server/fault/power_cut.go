package fault

import (
	"cmp"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/session/roster"
)

var powerCut = &Kind{
	scope: onNode,
	start: func(env Env) (func(), error) {
		if env.GetPowerCut().GetMidWrite() {
			return cutPowerMidWrite(env)
		}
		return cutPower(env, unplugIfServed)
	},
	target: func(env Env) Target {
		if env.GetPowerCut().GetMidWrite() {
			return aWrite(env)
		}
		return anAppThatLeft(env)
	},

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

// unplugIfServed takes the node's endpoint away, unless that would end a connection that is to stay silent.
func unplugIfServed(env Env) (replug func()) {
	l := env.links.Existing(env.Node)
	if l == nil {
		return func() {}
	}
	if l.HalfOpen() {
		return l.CutSilently(env.GetId())
	}
	replug, err := l.Unplug(env.GetId())
	if err != nil {
		return func() {} // it is not served
	}
	return replug
}

// cutPower switches the node off, after atLink has done to its app's link what the loss of power does.
func cutPower(env Env, atLink func(Env) (mend func())) (restore func(), err error) {
	n := env.Node
	if err := n.Switchable(); err != nil {
		return nil, err
	}
	o := cmp.Or(env.outages[n], &outage{wasOn: n.Life() == roster.On})
	o.cuts++
	env.outages[n] = o
	unmark := n.Station().CutBy(env.GetId())
	mend := atLink(env)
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
		mend()
	}, nil
}
