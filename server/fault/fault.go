// Package fault is the kinds of fault: what each does, what it accepts, and how a chaos search draws it.
// A kind has a message in fault.proto, a file here, and a line in kinds.go.
package fault

import (
	"math/rand/v2"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/session/applink"
	"github.com/meshbenchd/meshbench/server/session/roster"
)

// Kind is all that is known of one kind of fault. Only start and draw must be given.
type Kind struct {
	scope      scope
	directions directions
	// momentary says that it is over once it is caused, and standing that it is a state for an app to find.
	momentary, standing bool

	// check returns what is wrong with the kind's own fields.
	check func(f *pb.Fault, w *World) error
	// start causes it. One that lasts returns the function that lifts it.
	start func(env Env) (lift func(), err error)
	// target returns what it must meet to have acted. Without one, it acts by being caused.
	target func(env Env) Target

	// group is left out for a kind that a search must be given by name.
	group pb.FaultGroup
	// needs is nil if every site has a place for it.
	needs *need
	// draw returns a fault of this kind for a search. Its node is the site's unless it names another.
	draw func(d draw) *pb.Fault
}

// scope is what a kind acts on.
type scope uint8

const (
	onLink scope = iota // between a node and its app
	onNode
	onMesh // it need name no node
)

// directions is the values of a fault's direction that a kind takes.
type directions uint8

const (
	noDirection directions = iota
	eitherWay
	towardApp
)

// World is the session that faults act on, with what those in force hold of it.
type World struct {
	*engine.World
	roster *roster.Roster
	links  *applink.Links

	outages map[*roster.Node]*outage
	places  map[*roster.Node][]*place
}

// NewWorld returns a World with no faults.
func NewWorld(r *roster.Roster, links *applink.Links) *World {
	w := &World{
		World: r.World, roster: r, links: links,
		outages: map[*roster.Node]*outage{}, places: map[*roster.Node][]*place{},
	}
	r.OnRemove(func(n *roster.Node) {
		delete(w.outages, n)
		delete(w.places, n)
	})
	return w
}

// Env is one fault as it starts.
type Env struct {
	*World
	*pb.Fault
	// Node is nil for a fault on the whole mesh.
	Node   *roster.Node
	Random *rand.Rand
	// Fired records that the fault has done something, and Failed that it could not.
	Fired  func(format string, args ...any)
	Failed func(err error)
	// Remaining is told how many more frames or packets a fault with a count will strike.
	Remaining func(count uint32)

	kind *Kind
	link *applink.Link // for a kind that is onLink
	// appHadLeft says that an app had been at the node, and hadApp that one was there, just before the start.
	appHadLeft, hadApp bool
}

// KindOf returns the word for a fault's kind, or "" if it has none.
func KindOf(f *pb.Fault) string {
	m := f.ProtoReflect()
	if field := m.WhichOneof(m.Descriptor().Oneofs().ByName("kind")); field != nil {
		return string(field.Name())
	}
	return ""
}

// Check returns what is wrong with a fault, as far as that can be told before it starts.
func (w *World) Check(f *pb.Fault) error {
	kind := kinds[KindOf(f)]
	if kind == nil {
		return apierr.Invalid.Errorf("a fault needs a kind; `meshctl fault kinds` lists them")
	}
	if err := kind.checkCommon(f); err != nil {
		return err
	}
	if f.GetNode() != "" {
		if _, err := w.roster.Find(f.GetNode()); err != nil {
			return err
		}
	}
	if kind.check == nil {
		return nil
	}
	return kind.check(f, w)
}

// checkCommon refuses those of every fault's fields that this kind would ignore.
func (k *Kind) checkCommon(f *pb.Fault) error {
	name, direction := KindOf(f), f.GetDirection()
	switch {
	case f.GetAt().AsDuration() < 0 || f.GetDuration().AsDuration() < 0:
		return apierr.Invalid.Errorf("a fault's at and duration cannot be negative")
	case pb.Milestone_name[int32(f.GetSince())] == "":
		return apierr.Invalid.Errorf("a fault's since is attach or ready, not %d", f.GetSince())
	case f.GetDuration().AsDuration() > 0 && k.momentary:
		return apierr.Invalid.Errorf("%s happens once and cannot be lifted, so it takes no duration", name)
	case direction != pb.Direction_DIRECTION_UNSPECIFIED && k.directions == noDirection:
		return apierr.Invalid.Errorf(
			"%s is not in the stream between the app and its node, so it takes no direction", name)
	case direction == pb.Direction_DIRECTION_TO_NODE && k.directions == towardApp:
		return apierr.Invalid.Errorf("%s goes only toward the app", name)
	}
	return nil
}

// Standing reports whether a fault that has passed Check is a state for the app to find as it connects.
// A timeline that waits for the app does not hold such a fault back.
func Standing(f *pb.Fault) bool {
	untimed := f.GetAt() == nil && f.GetSince() != pb.Milestone_MILESTONE_READY
	return kinds[KindOf(f)].standing && untimed && f.GetNode() != ""
}

// NodeOf returns the node of a fault that has passed Check: the one that it names, or else the served one.
// It returns nil for a fault on the whole mesh.
func (w *World) NodeOf(f *pb.Fault) (*roster.Node, error) {
	if f.GetNode() == "" && kinds[KindOf(f)].scope == onMesh {
		return nil, nil
	}
	return w.links.FindServed(f.GetNode())
}

// Start causes a fault that has passed Check. Lift is nil if it is over already.
func Start(env Env) (lift func(), target Target, err error) {
	kind := kinds[KindOf(env.Fault)]
	env.kind = kind
	if kind.scope == onLink {
		env.link, err = env.links.Of(env.Node)
		if err != nil {
			return nil, target, err
		}
	}
	if env.Node != nil && env.roster.Tally.Nodes[env.Node.ID()].Attachments > 0 {
		env.hadApp = env.links.Existing(env.Node).Attached()
		env.appHadLeft = !env.hadApp
	}
	lift, err = kind.start(env)
	if err == nil && kind.target != nil {
		target = kind.target(env)
	}
	return lift, target, err
}

// positive checks a duration that must be given.
func positive(kind, field string, d time.Duration) error {
	if d <= 0 || d > 365*24*time.Hour {
		return apierr.Invalid.Errorf("%s needs %s above zero and up to a year, such as 500ms", kind, field)
	}
	return nil
}
