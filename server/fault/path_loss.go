package fault

import (
	"fmt"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

// This file has what the kinds share that add loss to paths.

// cutDB is more loss than any link has to spare.
const cutDB = 300

// paths reports whether the path between two nodes is one of some set.
type paths func(from, to int32) bool

func checkLoss(kind string, db float64) error {
	if !(db > 0 && db <= cutDB) {
		return apierr.Invalid.Errorf("%s needs db above 0 and up to %d", kind, cutDB)
	}
	return nil
}

func addLoss(env Env, db float64, over paths) (lift func()) {
	return env.Obstruct(&engine.Obstacle{Name: env.GetId(), Loss: func(from, to int32) rf.DB {
		if over(from, to) {
			return rf.DB(db)
		}
		return 0
	}})
}

// numbers returns the set of those of the nodes that are still in the session.
func (w *World) numbers(names ...string) map[int32]bool {
	set := map[int32]bool{}
	for _, name := range names {
		if n := w.roster.Named(name); n != nil {
			set[n.ID()] = true
		}
	}
	return set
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

func pathsOf(env Env, l airLink) paths {
	near, far := env.Node.ID(), env.numbers(l.GetTo())
	return func(from, to int32) bool { return from == near && far[to] || !l.GetOneWay() && far[from] && to == near }
}

func addLinkLoss(env Env, l airLink, db float64) (lift func(), err error) {
	if l.GetTo() == env.Node.Name() {
		return nil, apierr.Invalid.Errorf("%s has no link to itself; give the other end in `to`", l.GetTo())
	}
	return addLoss(env, db, pathsOf(env, l)), nil
}

func linkTarget(env Env, l airLink) Target {
	lacks := fmt.Sprintf("no packet took the link from %s to %s", env.Node.Name(), l.GetTo())
	return packetsOver(env, lacks, pathsOf(env, l))
}
