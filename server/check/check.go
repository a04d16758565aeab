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
	History *History
	// Start is when the fixture's traffic began, which is time zero unless it waited for an app.
	Start, Now time.Duration
	// Reply is what the console said to the Question, for a Check that has one.
	Reply string
	// Stacks returns those of a node's tasks, if it shows them.
	Stacks func(node int32) []*pb.TaskStack

	index *messageIndex // set by JudgeAll where it pays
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

	message *messageCheck // for one that is about messages
	// brokenBy is set for one that holds for want of something. It reports whether a line of traffic could supply that.
	brokenBy func(*pb.Traffic) bool
}

// Answer is what a check comes to. Only Held passes.
type Answer uint8

// The answers.
const (
	Failed Answer = iota
	Held
	Inconclusive // the run has not put it to the test
)

// Verdict is the outcome of a Check.
type Verdict struct {
	Answer Answer
	Detail string
	// Message is the one whose journey explains a failure, and MessageTo the node that it should have reached.
	Message   *tally.Message
	MessageTo string
	// Arrival is the one by which a message assertion holds, if a node reported it.
	Arrival *tally.Arrival
	// Again is set while time alone will settle the answer. It judges the same messages in the run as it is later.
	Again func(later Run) Verdict
}

// Result returns the verdict on the assertion with that name, as the API has it.
func (v Verdict) Result(name string) *pb.AssertionResult {
	return &pb.AssertionResult{
		Name: name, Passed: v.Answer == Held, Inconclusive: v.Answer == Inconclusive, Detail: v.Detail,
	}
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
		return deliveries.check(a.Delivered, a.Delivered.AtMost, find)
	case *pb.Assertion_DutyBelow:
		return dutyBelow(a.DutyBelow, find)
	case *pb.Assertion_Relays:
		return relays.check(a.Relays, a.Relays.AtMost, find)
	case *pb.Assertion_Receives:
		return receives(a.Receives, find)
	case *pb.Assertion_Console:
		return console(a.Console, find)
	case *pb.Assertion_Attached:
		return attached(a.Attached, find)
	case *pb.Assertion_Ready:
		return ready(a.Ready, find)
	case *pb.Assertion_Frames:
		return frames(a.Frames, find, protocol)
	case *pb.Assertion_StackHeadroom:
		return stackHeadroom(a.StackHeadroom, find)
	}
	return nil, apierr.Invalid.Errorf("an assertion needs one of message, delivered, duty_below, relays, receives, " +
		"console, attached, ready, frames or stack_headroom")
}

// JudgeAll judges checks at one instant, in time that grows with their number plus that of the messages.
// It leaves out those that have a Question.
func JudgeAll(checks []*Check, run Run) []Verdict {
	if len(checks) >= worthIndexing {
		run.index = &messageIndex{all: run.Messages}
	}
	verdicts := make([]Verdict, len(checks))
	for i, c := range checks {
		if c.Question == nil {
			verdicts[i] = c.Judge(run)
		}
	}
	return verdicts
}

func verdict(held bool, format string, args ...any) Verdict {
	v := Verdict{Detail: fmt.Sprintf(format, args...)}
	if held {
		v.Answer = Held
	}
	return v
}

func inconclusive(format string, args ...any) Verdict {
	return Verdict{Answer: Inconclusive, Detail: fmt.Sprintf(format, args...)}
}

// notNegative checks the `within` of an assertion, which would otherwise pass for no limit.
func notNegative(kind string, within time.Duration) error {
	if within < 0 {
		return apierr.Invalid.Errorf("a %s assertion cannot have within %v; leave it out for any time", kind, within)
	}
	return nil
}

// brief rounds a time for reading.
func brief(d time.Duration) time.Duration { return d.Round(10 * time.Millisecond) }

func plural[N ~int | ~int32 | ~uint32 | ~uint64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
