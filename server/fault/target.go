package fault

import (
	"fmt"
	"slices"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/server/event"
)

// Target is what a fault that is in force needs to act on, or else it tests nothing.
type Target struct {
	// Meets reports whether an event is such a thing. It is nil for a fault that acts just by being caused.
	Meets func(*event.Event) bool
	// Lacks says what was missing if none came.
	Lacks string
	// Afterwards says that an event after the fault is lifted counts too.
	Afterwards bool
}

// anApp is the target of a fault that an app must be there for, now or later.
func anApp(env Env) Target {
	if env.hadApp {
		return Target{}
	}
	return nextApp(env, "no app was at %s then or later")
}

// anAppThatLeft is the target of a fault on a node, which an app that has gone must come back to find.
func anAppThatLeft(env Env) Target {
	if !env.appHadLeft {
		return Target{}
	}
	return nextApp(env, "the app had left %s, and did not come back; keep it running for longer")
}

func nextApp(env Env, lacks string) Target {
	return Target{Lacks: fmt.Sprintf(lacks, env.Node.Name()), Afterwards: true, Meets: func(e *event.Event) bool {
		return e.Kind == event.Noted && e.Note == event.Attached && e.Node == env.Node.ID()
	}}
}

// anyBytes is met by a token that goes the fault's way between its node and an app that is there.
func anyBytes(env Env) Target {
	return Target{
		Lacks: fmt.Sprintf("nothing went that way between %s and an app while it was in force", env.Node.Name()),
		Meets: func(e *event.Event) bool {
			onLink := e.Kind == event.Frame && e.Node == env.Node.ID() && !e.Bench
			return onLink && env.goes(e.ToNode) && env.link.Attached()
		},
	}
}

// packets is met by a transmission that starts from now on, since one in flight keeps the paths that it had.
func packets(env Env, lacks string, meets func(*engine.Transmission) bool) Target {
	from := env.Now()
	return Target{Lacks: lacks + " while it was in force", Meets: func(e *event.Event) bool {
		return e.Kind == event.Transmitted && e.Transmission.Start >= from && meets(e.Transmission)
	}}
}

// packetsOver is met by a transmission that takes one of the paths.
func packetsOver(env Env, lacks string, over func(from, to int32) bool) Target {
	return packets(env, lacks, func(t *engine.Transmission) bool {
		return slices.ContainsFunc(t.Receptions, func(got engine.Reception) bool { return over(t.From, got.Station) })
	})
}
