package session

import (
	"fmt"

	"github.com/meshbenchd/meshbench/nodes"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/check"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/session/roster"
)

// checkTimeline refuses a fixture whose faults or assertions could not be honoured, before any node starts.
func (st *State) checkTimeline() error {
	if err := st.Links.CheckReadiness(); err != nil {
		return fmt.Errorf("%s: ready: %w", st.fixture.GetName(), err)
	}
	for i, f := range st.fixture.GetFaults() {
		if err := st.Faults.Check(f); err != nil {
			return fmt.Errorf("%s: fault %d: %w", st.fixture.GetName(), i+1, err)
		}
	}
	for i, a := range st.fixture.GetAssertions() {
		c, err := st.Prepare(a)
		if err != nil {
			return fmt.Errorf("%s: assertion %d: %w", st.fixture.GetName(), i+1, err)
		}
		st.checks = append(st.checks, c)
	}
	return nil
}

// planTimeline has the fixture's faults and traffic followed, from before they are scheduled.
func (st *State) planTimeline() {
	for _, f := range st.fixture.GetFaults() {
		st.timeline.AddFault(f)
	}
	for _, t := range st.fixture.GetTraffic() {
		st.timeline.AddTraffic(t)
	}
}

// awaited returns what the timeline waits for, if anything.
func (st *State) awaited() pb.Milestone {
	switch {
	case st.fixture.GetWaitReady():
		return pb.Milestone_MILESTONE_READY
	case st.fixture.GetWaitAttach() || st.spec.GetWaitAttach():
		return pb.Milestone_MILESTONE_ATTACH
	}
	return pb.Milestone_MILESTONE_UNSPECIFIED
}

// appProgressed starts what has waited for the last of the apps to come this far.
func (st *State) appProgressed() {
	if st.held && st.Links.Reached(st.timeline.Awaits) {
		st.startTimeline()
	}
	st.Faults.StartReached()
}

// startTimeline schedules the fixture's traffic and faults, with their times counted from now.
func (st *State) startTimeline() {
	st.held, st.timelineStart = false, st.Now()
	for _, t := range st.timeline.Traffic() {
		var fire func()
		fire = func() {
			if every := t.GetEvery().AsDuration(); every > 0 {
				st.Roster.World.After(every, fire)
			}
			st.sendTraffic(t)
		}
		st.Roster.World.After(t.GetAt().AsDuration(), fire)
	}
	st.Faults.Schedule(false)
}

func (st *State) sendTraffic(t *check.Traffic) {
	t.Due()
	n := st.Roster.Named(t.GetFrom())
	report := func(err error) {
		if err == nil {
			return
		}
		st.Events.Warn(event.NoNode, "the fixture's traffic from %s was not sent: %v", t.GetFrom(), err)
		if n != nil && n.Life() == roster.On {
			t.Refused(st.Now(), err)
		} else {
			t.Skipped(st.Now(), err, st.Faults.CutsPower(n))
		}
	}
	if t.GetCommand() == "" {
		req := &pb.SendRequest{
			Node: t.GetFrom(), To: t.GetTo(), Channel: t.GetChannel(), Text: t.GetText(), ClockOffset: t.GetClockOffset(),
		}
		st.Roster.Send(req, func(_ *pb.SendResponse, err error) { report(err) })
		return
	}
	req := &pb.TypeRequest{Node: t.GetFrom(), Command: t.GetCommand()}
	st.Roster.Type(req, func(typed *pb.TypeResponse, err error) {
		if err == nil && refused(n, typed.GetReply()) {
			err = fmt.Errorf("it answered %q with %q", t.GetCommand(), typed.GetReply())
		}
		report(err)
	})
}

func refused(n *roster.Node, reply string) bool {
	console, ok := n.Driver().(nodes.Refuser)
	return ok && console.Refused(reply)
}

// number is the check.Finder of a session.
func (st *State) number(name string) (int32, error) {
	m, err := st.Roster.Find(name)
	if err != nil {
		return 0, err
	}
	return m.ID(), nil
}

// Prepare makes an assertion ready to be judged in this session.
func (st *State) Prepare(a *pb.Assertion) (*check.Check, error) {
	return check.For(a, st.number, st.Roster.Protocol)
}

// Checks returns the fixture's assertions.
func (st *State) Checks() []*check.Check { return st.checks }

// SoFar is the run as a check sees it.
func (st *State) SoFar() check.Run {
	return check.Run{
		Tally: st.Tally, History: st.history, Start: st.timelineStart, Now: st.Now(),
		Stacks: st.Roster.Stacks,
	}
}
