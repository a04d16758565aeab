package fault

import (
	"fmt"
	"slices"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/server/event"
)

// This file has what the kinds share that add loss to paths.

// cutDB is more loss than any link has to spare.
const cutDB = 300

func checkLoss(kind string, db float64) error {
	if !(db > 0 && db <= cutDB) {
		return apierr.Invalid.Errorf("%s needs db above 0 and up to %d", kind, cutDB)
	}
	return nil
}

// addLoss weakens some paths, and tells the recording, which cannot see a link go until a packet fails to take it.
func addLoss(env Env, db float64, paths event.Paths) (lift func()) {
	announce := func(loss event.PathLoss) {
		loss.Fault, loss.Transmissions = env.GetId(), env.Transmissions()
		env.roster.Events.Emit(event.Event{Kind: event.Obstructed, Node: event.NoNode, PathLoss: &loss})
	}
	remove := env.Obstruct(&engine.Obstacle{Name: env.GetId(), Loss: func(from, to int32) rf.DB {
		if paths.Has(from, to) {
			return rf.DB(db)
		}
		return 0
	}})
	announce(event.PathLoss{DB: db, Paths: paths})
	return func() {
		remove()
		announce(event.PathLoss{Lifted: true})
	}
}

// numbers returns those of the nodes that are still in the session, in order.
func (w *World) numbers(names ...string) (numbers []int32) {
	for _, name := range names {
		if n := w.roster.Named(name); n != nil {
			numbers = append(numbers, n.ID())
		}
	}
	slices.Sort(numbers)
	return numbers
}

// airLink is a fault on the link from its node to another.
type airLink interface {
	GetTo() string
	GetOneWay() bool
}

var aLink = &need{
	func(s *Site) bool { return len(s.GetLinks()) > 0 },
	"needs a node that hears the app's; add one to the fixture",
}

func checkLink(l airLink, w *World) error {
	if l.GetTo() == "" {
		return apierr.Invalid.Errorf("a fault on a link needs its other end in `to`")
	}
	_, err := w.roster.Find(l.GetTo())
	return err
}

func pathsOf(env Env, l airLink) event.Paths {
	return event.Paths{Near: []int32{env.Node.ID()}, Far: env.numbers(l.GetTo()), OneWay: l.GetOneWay()}
}

func addLinkLoss(env Env, l airLink, db float64) (lift func(), err error) {
	if l.GetTo() == env.Node.Name() {
		return nil, apierr.Invalid.Errorf("%s has no link to itself; give the other end in `to`", l.GetTo())
	}
	return addLoss(env, db, pathsOf(env, l)), nil
}

func linkTarget(env Env, l airLink) Target {
	lacks := fmt.Sprintf("no packet took the link from %s to %s", env.Node.Name(), l.GetTo())
	return packetsOver(env, lacks, pathsOf(env, l).Has)
}
