package meshbench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// ErrAssertion is the kind of error that Assert returns for what does not hold.
var ErrAssertion = errors.New("assertion failed")

// ErrInconclusive is the ErrAssertion for what the run has not put to the test.
var ErrInconclusive error = inconclusive{}

type inconclusive struct{}

func (inconclusive) Error() string { return "assertion inconclusive" }
func (inconclusive) Unwrap() error { return ErrAssertion }

// pollEvery is how often RunUntilFunc asks, in simulated time.
const pollEvery = 50 * time.Millisecond

// Marker returns a token that no other message has, to put in a message and look for later.
func Marker() string { return fmt.Sprintf("E2E-%d-%s", time.Now().Unix(), rand.Text()[:6]) }

// Describe returns the session as it is now, with its counts and digest.
func (wb *Workbench) Describe(ctx context.Context) (*pb.Session, error) {
	return wb.Bench.Describe(ctx, &pb.DescribeRequest{})
}

// Advance runs the mesh for d of simulated time: at once if it is paused, else at its pace.
func (wb *Workbench) Advance(ctx context.Context, d time.Duration) error {
	return wb.RunUntil(ctx, d, nil)
}

// RunUntil runs the mesh until the assertion holds. If it does not within limit of simulated time,
// the error is ErrTimeout and says why. The arrival of a message meets one wait only, and so does its acknowledgement.
func (wb *Workbench) RunUntil(ctx context.Context, limit time.Duration, until *pb.Assertion) error {
	_, err := wb.Bench.Advance(ctx, &pb.AdvanceRequest{Duration: durationpb.New(limit), Until: until})
	return err
}

// RunUntilFunc is RunUntil for a condition of the caller's own, such as the state of an app.
func (wb *Workbench) RunUntilFunc(ctx context.Context, limit time.Duration, holds func() bool) error {
	for left := limit; !holds(); left -= pollEvery {
		if left <= 0 {
			return apierr.Timeout.Errorf("the condition did not hold within %v of simulated time", limit)
		}
		if err := wb.Advance(ctx, min(left, pollEvery)); err != nil {
			return err
		}
	}
	return nil
}

// Pace runs the clock at that many simulated seconds in a second. At 0 it is paused.
func (wb *Workbench) Pace(ctx context.Context, speed float64) error {
	req := &pb.PaceRequest{Clock: pb.Clock_CLOCK_PACED, Speed: speed}
	if speed == 0 {
		req.Clock = pb.Clock_CLOCK_PAUSED
	}
	_, err := wb.Bench.Pace(ctx, req)
	return err
}

// Arrived asserts that a message with that text has reached the node, or any node for "".
func Arrived(text, to string) *pb.Assertion {
	return &pb.Assertion{Check: &pb.Assertion_Message{Message: &pb.MessageAssertion{Text: text, To: to}}}
}

// Acked asserts that the sender of a direct message with that text has its acknowledgement.
func Acked(text string) *pb.Assertion {
	return &pb.Assertion{Check: &pb.Assertion_Message{Message: &pb.MessageAssertion{Text: text, Acked: true}}}
}

// Attached asserts that a client has attached to the node that many times.
func Attached(node string, times uint32) *pb.Assertion {
	return &pb.Assertion{Check: &pb.Assertion_Attached{Attached: &pb.AttachedAssertion{Node: node, Times: times}}}
}

// Assert returns an ErrAssertion for each of the assertions, or else the fixture's, that does not hold now.
// With the fixture's, its faults and traffic must have happened as written too.
func (wb *Workbench) Assert(ctx context.Context, assertions ...*pb.Assertion) error {
	reply, err := wb.Bench.Check(ctx, &pb.CheckRequest{Assertions: assertions})
	if err == nil && len(reply.GetAssertions()) == 0 {
		return fmt.Errorf("%w: there is nothing to check", ErrAssertion)
	}
	for _, a := range reply.GetAssertions() {
		kind := ErrAssertion
		if a.GetInconclusive() {
			kind = ErrInconclusive
		}
		if !a.GetPassed() {
			err = errors.Join(err, fmt.Errorf("%w: %s: %s\n%s", kind, a.GetName(), a.GetDetail(), a.GetExplanation()))
		}
	}
	return err
}

// Nodes lists the nodes.
func (wb *Workbench) Nodes(ctx context.Context) ([]*pb.NodeState, error) {
	reply, err := wb.Bench.Nodes(ctx, &pb.NodesRequest{})
	return reply.GetNodes(), err
}

// AddNode adds a node to the running session, with its links if the fixture has links.
func (wb *Workbench) AddNode(ctx context.Context, node *pb.Node, links ...*pb.Link) (Node, error) {
	_, err := wb.Bench.AddNode(ctx, &pb.AddNodeRequest{Node: node, Links: links})
	return wb.Node(node.GetName()), err
}

// Records yields what the recorder has that matches the query, and then what follows as it happens,
// until the session ends, the context does, or the loop is left. If the recording is damaged, the records that are
// sound are followed by an error that says what is not.
func (wb *Workbench) Records(ctx context.Context, query *pb.Query) iter.Seq2[*pb.Record, error] {
	return func(yield func(*pb.Record, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		var damage []string
		for batch, err := range Each(wb.Recorder.Tail(ctx, query)) {
			if err != nil {
				yield(nil, err)
				return
			}
			damage = append(damage, batch.GetDamage()...)
			for _, record := range batch.GetRecords() {
				if !yield(record, nil) {
					return
				}
			}
		}
		if len(damage) > 0 {
			yield(nil, fmt.Errorf("%w: the recording is damaged: %s", ErrInvalid, strings.Join(damage, "; ")))
		}
	}
}

// Events is Records for attachments, power, faults and the like, from time zero on.
func (wb *Workbench) Events(ctx context.Context) iter.Seq2[*pb.Event, error] {
	return only(ctx, wb, pb.RecordKind_RECORD_KIND_EVENT, (*pb.Record).GetEvent)
}

// Packets is Records for transmissions, from time zero on.
func (wb *Workbench) Packets(ctx context.Context) iter.Seq2[*pb.Packet, error] {
	return only(ctx, wb, pb.RecordKind_RECORD_KIND_PACKET, (*pb.Record).GetPacket)
}

func only[T any](ctx context.Context, wb *Workbench, kind pb.RecordKind, part func(*pb.Record) T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for record, err := range wb.Records(ctx, &pb.Query{Kinds: []pb.RecordKind{kind}, After: new(uint64(0))}) {
			if !yield(part(record), err) {
				return
			}
		}
	}
}
