package session

import (
	"context"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/check"
)

// askEvery is how often a console is asked while a caller waits for its reply to change.
const askEvery = time.Second

// number is the check.Finder of a session.
func (s *Session) number(name string) (int32, error) {
	m, err := s.find(name)
	if err != nil {
		return 0, err
	}
	return m.id(), nil
}

func (s *Session) prepare(ctx context.Context, a *pb.Assertion) (*check.Check, error) {
	return query(ctx, s, func() (*check.Check, error) { return check.For(a, s.number) })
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
	return query(ctx, s, func() (check.Verdict, error) {
		return c.Judge(check.Run{Tally: s.tally, Now: s.world.Now(), Reply: reply.GetReply()}), nil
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
	assertions := req.GetAssertions()
	if len(assertions) == 0 {
		assertions = s.fixture.GetAssertions()
	}
	reply := &pb.CheckResponse{Passed: len(assertions) > 0}
	for _, a := range assertions {
		c, err := s.prepare(ctx, a)
		if err != nil {
			return nil, err
		}
		v, err := s.judge(ctx, c)
		if err != nil {
			return nil, err
		}
		reply.Passed = reply.Passed && v.Passed
		reply.Assertions = append(reply.Assertions, &pb.AssertionResult{Name: c.Name, Passed: v.Passed, Detail: v.Detail, Explanation: s.explain(v)})
	}
	return reply, nil
}

// Advance runs the mesh for a span of simulated time, or until an assertion holds.
func (s *Session) Advance(ctx context.Context, req *pb.AdvanceRequest) (*pb.AdvanceResponse, error) {
	limit := req.GetDuration().AsDuration()
	if req.Duration == nil {
		return nil, apierr.Invalid.Errorf("give the duration to advance by, such as 90s")
	}
	if err := s.span("duration", limit); err != nil {
		return nil, err
	}
	c := &check.Check{Judge: func(check.Run) check.Verdict { return check.Verdict{} }}
	if req.GetUntil() == nil {
		end, err := s.runUntil(ctx, c, limit)
		return &pb.AdvanceResponse{Now: durationpb.New(end.at)}, err
	}
	c, err := s.prepare(ctx, req.GetUntil())
	if err != nil {
		return nil, err
	}
	var end outcome
	switch {
	case c.Question != nil:
		end, err = s.askUntil(ctx, c, limit)
	case len(c.Awaits) > 0:
		end, err = s.runUntil(ctx, c, limit)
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

func (s *Session) runUntil(ctx context.Context, c *check.Check, limit time.Duration) (outcome, error) {
	return await(ctx, s, func(done func(outcome, error)) func() {
		return s.until(limit, c.Awaits, func(last bool) {
			if v := c.Judge(check.Run{Tally: s.tally, Now: s.world.Now()}); v.Passed || last {
				done(outcome{v, s.world.Now()}, nil)
			}
		})
	})
}

func (s *Session) askUntil(ctx context.Context, c *check.Check, limit time.Duration) (outcome, error) {
	end := s.Now() + limit
	for {
		v, err := s.judge(ctx, c)
		now := s.Now()
		if err != nil || v.Passed || now >= end {
			return outcome{v, now}, err
		}
		if _, err := s.Advance(ctx, &pb.AdvanceRequest{Duration: durationpb.New(min(askEvery, end-now))}); err != nil {
			return outcome{}, err
		}
	}
}
