package session

import (
	"context"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/check"
	"github.com/meshbenchd/meshbench/server/session/clock"
)

// askEvery is how often a console is asked while a caller waits for its reply to change.
const askEvery = time.Second

// number is the check.Finder of a session.
func (st *State) number(name string) (int32, error) {
	m, err := st.Roster.Find(name)
	if err != nil {
		return 0, err
	}
	return m.ID(), nil
}

func (s *Session) prepare(ctx context.Context, a *pb.Assertion) (*check.Check, error) {
	return Read(ctx, s, func(st *State) (*check.Check, error) { return check.For(a, st.number, st.Roster.Protocol) })
}

// judge asks the check's question, if it has one, and gives its verdict.
func (s *Session) judge(ctx context.Context, c *check.Check) (check.Verdict, error) {
	var reply *pb.TypeResponse
	if c.Question != nil {
		var err error
		if reply, err = Submit[*pb.TypeResponse](ctx, s, &pb.Input{Input: &pb.Input_Type{Type: c.Question}}); err != nil {
			return check.Verdict{Detail: err.Error()}, ctx.Err()
		}
	}
	return Call(ctx, s, func(st *State) (check.Verdict, error) {
		return c.Judge(st.soFar(reply.GetReply())), nil
	})
}

// explain tells the journey of the message that a failed verdict is about.
func (s *Session) explain(v check.Verdict) string {
	if v.Passed || v.Trace == "" {
		return ""
	}
	return s.recording.TraceTo(v.Trace, v.TraceTo)
}

// Check judges the assertions given, or else the fixture's.
func (s *Session) Check(ctx context.Context, req *pb.CheckRequest) (*pb.CheckResponse, error) {
	var checks []*check.Check
	for _, a := range req.GetAssertions() {
		c, err := s.prepare(ctx, a)
		if err != nil {
			return nil, err
		}
		checks = append(checks, c)
	}
	if len(checks) == 0 {
		var err error
		if checks, err = Read(ctx, s, func(st *State) ([]*check.Check, error) { return st.checks, nil }); err != nil {
			return nil, err
		}
	}
	reply := &pb.CheckResponse{Passed: len(checks) > 0}
	for _, c := range checks {
		v, err := s.judge(ctx, c)
		if err != nil {
			return nil, err
		}
		reply.Passed = reply.Passed && v.Passed
		reply.Assertions = append(reply.Assertions, &pb.AssertionResult{Name: c.Name, Passed: v.Passed, Detail: v.Detail, Explanation: s.explain(v)})
	}
	s.recording.AddVerdicts(s.Now(), reply.Assertions)
	return reply, nil
}

// Advance runs the mesh for a span of simulated time, or until an assertion holds.
func (s *Session) Advance(ctx context.Context, req *pb.AdvanceRequest) (*pb.AdvanceResponse, error) {
	limit := req.GetDuration().AsDuration()
	if req.Duration == nil {
		return nil, apierr.Invalid.Errorf("give the duration to advance by, such as 90s")
	}
	if err := clock.CheckSpan("duration", s.Now(), limit); err != nil {
		return nil, err
	}
	c := &check.Check{Judge: func(check.Run) check.Verdict { return check.Verdict{} }}
	if req.GetUntil() == nil {
		end, err := s.runUntil(ctx, c, limit, req.GetSpeed())
		return &pb.AdvanceResponse{Now: durationpb.New(end.at)}, err
	}
	c, err := s.prepare(ctx, req.GetUntil())
	if err != nil {
		return nil, err
	}
	var end outcome
	switch {
	case c.Question != nil:
		end, err = s.askUntil(ctx, c, limit, req.GetSpeed())
	case len(c.Awaits) > 0:
		end, err = s.runUntil(ctx, c, limit, req.GetSpeed())
	default:
		err = apierr.Invalid.Errorf("there is no moment at which %q comes true; advance, then check it", c.Name)
	}
	if err == nil && !end.Passed {
		if err = apierr.Timeout.Errorf("not within %v: %s (%s)", limit, c.Name, end.Detail); end.Trace != "" {
			err = apierr.Timeout.Errorf("%w\n%s", err, s.explain(end.Verdict))
		}
	}
	return &pb.AdvanceResponse{Now: durationpb.New(end.at)}, err
}

type outcome struct {
	check.Verdict
	at time.Duration
}

func (s *Session) runUntil(ctx context.Context, c *check.Check, limit time.Duration, speed float64) (outcome, error) {
	return Await(ctx, s, func(st *State, done func(outcome, error)) func() {
		limit, err := st.spanToRun(limit)
		if err != nil {
			done(outcome{}, err)
			return nil
		}
		if speed != 0 {
			if err := st.Loop.Pace(pb.Clock_CLOCK_PACED, speed); err != nil {
				done(outcome{}, err)
				return nil
			}
		}
		stop := st.Until(limit, c.Awaits, func(last bool) {
			if v := c.Judge(st.soFar("")); v.Passed || last {
				done(outcome{v, st.Now()}, nil)
			}
		})
		return func() {
			if stop(); speed != 0 {
				_ = st.Loop.Pace(pb.Clock_CLOCK_PAUSED, 0) // a real radio keeps it running
			}
		}
	})
}

// soFar is the run as a check sees it.
func (st *State) soFar(reply string) check.Run {
	return check.Run{Tally: st.Tally, Start: st.timelineStart, Now: st.Now(), Reply: reply}
}

func (s *Session) askUntil(ctx context.Context, c *check.Check, limit time.Duration, speed float64) (outcome, error) {
	end := s.Now() + limit
	for {
		v, err := s.judge(ctx, c)
		now := s.Now()
		if err != nil || v.Passed || now >= end {
			return outcome{v, now}, err
		}
		if _, err := s.Advance(ctx, &pb.AdvanceRequest{Duration: durationpb.New(min(askEvery, end-now)), Speed: speed}); err != nil {
			return outcome{}, err
		}
	}
}
