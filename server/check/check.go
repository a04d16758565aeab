// Package check judges assertions. It is the one checker behind the CLI, the API and the clients.
// Each kind of assertion has a file, and a line in For.
package check

import (
	"fmt"
	"time"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/tally"
)

// Run is what an assertion is judged against.
type Run struct {
	*tally.Tally
	// Start is when the fixture's traffic began, which is time zero unless it waited for an app.
	Start, Now time.Duration
	// Reply is what the console said to the Question, for a Check that has one.
	Reply string
}

// Check is one assertion, ready to be judged any number of times.
type Check struct {
	// Name is the assertion in words.
	Name string
	// Judge says whether it holds now, and what was found.
	Judge func(run Run) Verdict
	// Awaits is the events that can make it hold. It is empty if waiting for it makes no sense.
	Awaits []event.Kind
	// Question is a console line that must be asked first.
	Question *pb.TypeRequest
}

// Verdict is the outcome of a Check.
type Verdict struct {
	Passed bool
	Detail string
	// Trace is the text of a message whose journey explains a failure, and TraceTo the node that it should have reached.
	Trace, TraceTo string
}

// Finder returns the number of the node with that name, or an error for the user.
type Finder func(name string) (int32, error)

// optional is like the Finder itself, but gives event.NoNode for no name.
func (find Finder) optional(name string) (int32, error) {
	if name == "" {
		return event.NoNode, nil
	}
	return find(name)
}

// For prepares an assertion, or says what is wrong with it.
func For(a *pb.Assertion, find Finder, protocol nodes.Protocol) (*Check, error) {
	switch a := a.GetCheck().(type) {
	case *pb.Assertion_Message:
		return message(a.Message, find)
	case *pb.Assertion_Delivered:
		return counted("delivered", "first reception", a.Delivered, a.Delivered.AtMost, find, func(n *tally.Node) uint64 { return n.Deliveries })
	case *pb.Assertion_DutyBelow:
		return dutyBelow(a.DutyBelow, find)
	case *pb.Assertion_Relays:
		return counted("relays", "relay", a.Relays, a.Relays.AtMost, find, func(n *tally.Node) uint64 { return n.Relays })
	case *pb.Assertion_Receives:
		return receives(a.Receives, find)
	case *pb.Assertion_Console:
		return console(a.Console, find)
	case *pb.Assertion_Attached:
		return attached(a.Attached, find)
	case *pb.Assertion_Frames:
		return frames(a.Frames, find, protocol)
	}
	return nil, apierr.Invalid.Errorf("an assertion needs one of message, delivered, duty_below, relays, receives, console, attached or frames")
}

func verdict(passed bool, format string, args ...any) Verdict {
	return Verdict{Passed: passed, Detail: fmt.Sprintf(format, args...)}
}

// brief rounds a time for reading.
func brief(d time.Duration) time.Duration { return d.Round(10 * time.Millisecond) }

func plural[N ~int | ~int32 | ~uint32 | ~uint64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
