package e2e

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// The deadlines: for a broadcast to a neighbour, for what is addressed to one node, and for what needs a relay.
const (
	broadcastDeadline = 20 * time.Second
	directedDeadline  = 30 * time.Second
	relayedDeadline   = 45 * time.Second
)

// connectName is the trial before the loops, which is reported only if it fails.
const connectName = "connect"

// trial is one loop as it runs.
type trial struct {
	*run
	*pb.LoopResult
	// mark starts its window in the recording.
	mark *pb.Event
	// began is when it did, and stimulated is what its latency counts from.
	began, stimulated time.Time
	// seen is what the app last showed in each view.
	seen map[View]string
	// undo is run from last to first once the evidence is kept.
	undo []func(context.Context) error
}

func (r *run) begin(ctx context.Context, name string) (t *trial, err error) {
	now := time.Now()
	t = &trial{
		run:        r,
		LoopResult: &pb.LoopResult{Name: name, Token: meshbench.Marker()},
		began:      now,
		stimulated: now,
		seen:       map[View]string{},
	}
	t.mark, err = r.wb.Recorder.Mark(ctx, &pb.MarkRequest{Name: name + " " + t.Token})
	return t, err
}

func (t *trial) step(format string, args ...any) {
	t.Steps = append(t.Steps, fmt.Sprintf("%.3fs %s", time.Since(t.began).Seconds(), fmt.Sprintf(format, args...)))
}

// window returns a query for a node's records since the trial began.
func (t *trial) window(n *pb.NodeState) *pb.Query {
	return &pb.Query{Node: n.GetName(), After: new(t.mark.GetCursor())}
}

// deadline is a span of the wall clock. It is stretched by whatever a slow machine makes the session lag.
type deadline struct {
	// length is the plan's, or else the usual one.
	length, usual time.Duration
	from          time.Time
	// simulated is the session's time when the deadline was first looked at.
	simulated *time.Duration
}

func (t *trial) within(usual time.Duration) *deadline {
	return &deadline{length: cmp.Or(t.Deadline, usual), usual: usual, from: time.Now()}
}

// acrossTheMesh returns the deadline for something between the node and the peer.
func (t *trial) acrossTheMesh(directed bool) *deadline {
	switch {
	case len(t.relays) > 0 || onRealAir(t.node):
		return t.within(relayedDeadline)
	case directed:
		return t.within(directedDeadline)
	}
	return t.within(broadcastDeadline)
}

func (d *deadline) passed(about *pb.Session) bool {
	now := about.GetNow().AsDuration()
	if d.simulated == nil {
		d.simulated = &now
	}
	paced := about.GetPacing().GetClock() == pb.Clock_CLOCK_PACED
	return time.Since(d.from) >= d.length &&
		(!paced || (now-*d.simulated).Seconds() >= d.length.Seconds()*about.GetPacing().GetSpeed())
}

// errLate is what a wait ends with at its deadline.
var errLate = errors.New("not within")

// await polls until what is expected holds. Its last look begins after the deadline.
func (t *trial) await(
	ctx context.Context,
	d *deadline,
	every time.Duration,
	expected string,
	holds func() (bool, error),
) error {
	return Poll(ctx, every, func() (bool, error) {
		about, err := t.wb.Describe(ctx)
		if err != nil {
			return false, err
		}
		late := d.passed(about)
		ok, err := holds()
		switch {
		case err == nil && ok:
			t.step("%s", expected)
		case err == nil && late:
			err = fmt.Errorf("%w %v: %s", errLate, d.length, expected)
		}
		return ok, err
	})
}

func (t *trial) connect(ctx context.Context, target Target) error {
	t.step("the app is pointed at %s", target.Endpoint.GetAddr())
	return t.patiently(ctx, func(ctx context.Context) error {
		err := t.Driver.Connect(ctx, target)
		if err == nil || ctx.Err() == nil {
			return err
		}
		late := fmt.Errorf("%w %v: the app connects to %s and has its handshake", errLate, t.Patience, t.node.GetName())
		if errors.Is(err, context.Cause(ctx)) || errors.Is(err, ctx.Err()) {
			return late
		}
		return fmt.Errorf("%w; %s", late, err.Error()) // the driver's kind of error is not the loop's
	})
}

func (t *trial) awaitApp(ctx context.Context, d *deadline) error {
	return t.await(
		ctx,
		d,
		queryEvery,
		"the app is connected to "+t.node.GetName(),
		func() (bool, error) { return t.connected(ctx) },
	)
}

func (t *trial) do(ctx context.Context, action Action, text string) error {
	t.step("the driver is told: %s %s", action, text)
	return t.patiently(ctx, func(ctx context.Context) error { return t.Driver.Do(ctx, action, text) })
}

// awaitShown waits for the token in a view. A look that fails is tried again, since screens come and go.
func (t *trial) awaitShown(ctx context.Context, d *deadline, view View, token string) error {
	var trouble error
	err := t.await(ctx, d, LookEvery, fmt.Sprintf("the app's %s view shows the token", view), func() (bool, error) {
		trouble = t.patiently(ctx, func(ctx context.Context) (err error) {
			t.seen[view], err = t.Driver.Look(ctx, view)
			return err
		})
		if errors.Is(trouble, ErrNotApplicable) {
			return false, trouble
		}
		return trouble == nil && strings.Contains(t.seen[view], token), nil
	})
	if errors.Is(err, errLate) && trouble != nil {
		return fmt.Errorf("%w; at the last look, %w", err, trouble)
	}
	return err
}

// awaitFrame waits until the token has crossed the app's own link. The bench's commands do not count.
func (t *trial) awaitFrame(ctx context.Context, d *deadline, way pb.Direction, token string) error {
	expected := "the app writes the token to " + t.node.GetName()
	if way == pb.Direction_DIRECTION_TO_APP {
		expected = "the app gets the token from " + t.node.GetName()
	}
	query, bytes := t.window(t.node), hex.EncodeToString([]byte(token))
	query.Direction, query.Max = way, pageSize
	return t.await(ctx, d, queryEvery, expected, func() (bool, error) {
		for {
			page, err := t.wb.Recorder.Frames(ctx, query)
			for _, frame := range page.GetFrames() {
				*query.After = frame.GetCursor()
				if arrived(frame) && strings.Contains(frame.GetHex(), bytes) {
					return true, nil
				}
			}
			if page.GetWindow().GetNext() == 0 {
				return false, err
			}
		}
	})
}

func arrived(f *pb.Frame) bool { return f.GetFate() == pb.FrameFate_FRAME_FATE_DELIVERED }

const (
	pageSize = 1000
	// A mesh loses packets through no fault of the app's, so a token has this many tries, spread over the usual deadline.
	tries = 3
	// A loop waits until the node's air has been quiet for quietFor of simulated time, but no longer than mostQuieting.
	quietFor, mostQuieting = 3 * time.Second, 12 * time.Second
)

// awaitQuiet lets the relays and answers of the loop before die down, so that they do not drown this one's token.
func (t *trial) awaitQuiet(ctx context.Context) error {
	wait := &pb.WaitRequest{
		After:   t.mark.GetCursor(),
		Kinds:   []pb.RecordKind{pb.RecordKind_RECORD_KIND_PACKET},
		Node:    t.node.GetName(),
		Timeout: durationpb.New(quietFor),
	}
	for !onRealAir(t.node) {
		record, err := t.wb.Recorder.Wait(ctx, wait)
		if errors.Is(err, meshbench.ErrTimeout) {
			break
		} else if err != nil || record.GetPacket().GetAt().AsDuration() > t.mark.GetAt().AsDuration()+mostQuieting {
			return err
		}
		wait.After = record.GetPacket().GetCursor()
	}
	return nil
}

// awaitAir waits for something that was sent to arrive, and has it sent again if it seems lost.
func (t *trial) awaitAir(
	ctx context.Context,
	d *deadline,
	expected string,
	arrived func() (bool, error),
	resend func() error,
) error {
	var due time.Duration
	sends := 0
	return t.await(ctx, d, queryEvery, expected, func() (bool, error) {
		about, err := t.wb.Describe(ctx)
		if err != nil {
			return false, err
		}
		if ok, err := arrived(); ok || err != nil || about.GetNow().AsDuration() < due || sends == tries {
			return ok, err
		}
		due, sends = about.GetNow().AsDuration()+d.usual/tries, sends+1
		if sends == 1 {
			return false, nil
		}
		return false, resend()
	})
}

// heard reports whether a node has received a packet that matches, and notes its hops.
func (t *trial) heard(ctx context.Context, at *pb.NodeState, kind string, matches func(*pb.Packet) bool) (bool, error) {
	query := t.window(at)
	query.Type, query.Outcome, query.Brief, query.Max = kind, pb.Outcome_OUTCOME_RECEIVED, true, pageSize
	page, err := t.wb.Recorder.Packets(ctx, query)
	for _, p := range page.GetPackets() {
		if matches(p) {
			t.Hops = new(p.GetHops())
			return true, nil
		}
	}
	return false, err
}
