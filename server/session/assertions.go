package session

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/check"
	"github.com/meshbenchd/meshbench/server/session/clock"
)

const (
	// askEvery is how often a verdict that no event announces is asked for again.
	askEvery = time.Second
	// longestRunOn bounds how long Check runs the mesh for messages to come to rest.
	longestRunOn = 10 * time.Minute
)

// number is the check.Finder of a session.
func (st *State) number(name string) (int32, error) {
	m, err := st.Roster.Find(name)
	if err != nil {
		return 0, err
	}
	return m.ID(), nil
}

func (s *Session) prepare(ctx context.Context, assertions ...*pb.Assertion) ([]*check.Check, error) {
	return Read(ctx, s, func(st *State) (checks []*check.Check, _ error) {
		for _, a := range assertions {
			c, err := check.For(a, st.number, st.Roster.Protocol)
			if err != nil {
				return nil, err
			}
			checks = append(checks, c)
		}
		return checks, nil
	})
}

// soFar is the run as a check sees it.
func (st *State) soFar() check.Run {
	return check.Run{Tally: st.Tally, History: st.history, Start: st.timelineStart, Now: st.Now()}
}

// Check judges the assertions given, or else the fixture's and its timeline.
func (s *Session) Check(ctx context.Context, req *pb.CheckRequest) (*pb.CheckResponse, error) {
	checks, err := s.prepare(ctx, req.GetAssertions()...)
	if err != nil {
		return nil, err
	}
	ofFixture := len(checks) == 0
	if req.GetTimelineOnly() && !ofFixture {
		return nil, apierr.Invalid.Errorf("timeline_only judges no assertions; give one or the other")
	}
	var unmet []*pb.AssertionResult
	verdicts, err := Call(ctx, s, func(st *State) ([]check.Verdict, error) {
		if ofFixture && !req.GetTimelineOnly() {
			checks = st.checks
		}
		if ofFixture {
			unmet = st.timeline.Unmet(st.soFar(), st.held)
		}
		return check.JudgeAll(checks, st.soFar()), nil
	})
	if err != nil {
		return nil, err
	}
	for i, c := range checks {
		if err == nil && c.Question != nil {
			verdicts[i], err = s.ask(ctx, c)
		}
	}
	if err == nil && req.GetRunOn() {
		err = s.runOn(ctx, verdicts)
	}
	if err != nil {
		return nil, err
	}
	reply := &pb.CheckResponse{}
	for i, explanation := range s.explain(ctx, verdicts...) {
		result := verdicts[i].Result(checks[i].Name)
		result.Explanation = explanation
		reply.Assertions = append(reply.Assertions, result)
	}
	reply.Assertions = append(reply.Assertions, unmet...)
	allHeld := !slices.ContainsFunc(reply.Assertions, func(a *pb.AssertionResult) bool { return !a.GetPassed() })
	reply.Passed = allHeld && len(checks) > 0
	if !req.GetTimelineOnly() {
		s.recording.AddVerdicts(s.Now(), reply.Assertions)
	}
	return reply, nil
}

// ask asks a check's question, and gives its verdict on the reply.
func (s *Session) ask(ctx context.Context, c *check.Check) (check.Verdict, error) {
	reply, err := Submit[*pb.TypeResponse](ctx, s, &pb.Input{Input: &pb.Input_Type{Type: c.Question}})
	if err != nil {
		return check.Verdict{Answer: check.Inconclusive, Detail: "there was no reply: " + err.Error()}, ctx.Err()
	}
	return c.Judge(check.Run{Reply: reply.GetReply()}), nil
}

// runOn runs the mesh until the verdicts that time alone will settle are settled, and replaces them.
func (s *Session) runOn(ctx context.Context, verdicts []check.Verdict) error {
	open := func(v check.Verdict) bool { return v.Again != nil }
	for ran := time.Duration(0); ran < longestRunOn && slices.ContainsFunc(verdicts, open); ran += askEvery {
		if _, err := s.Advance(ctx, &pb.AdvanceRequest{Duration: durationpb.New(askEvery)}); err != nil {
			return err
		}
		_, err := Call(ctx, s, func(st *State) (any, error) {
			for i, v := range verdicts {
				if open(v) {
					verdicts[i] = v.Again(st.soFar())
				}
			}
			return nil, nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// explain tells, for each verdict that failed for a message, that message's journey.
func (s *Session) explain(ctx context.Context, verdicts ...check.Verdict) []string {
	explanations := make([]string, len(verdicts))
	explainer := s.recording.Explainer(ctx)
	for i, v := range verdicts {
		if v.Answer == check.Failed && v.Message != nil {
			explanations[i] = explainer.Explain(v.Message.ID, v.MessageTo)
		}
	}
	return explanations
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
	if req.GetUntil() == nil {
		endless := &check.Check{Judge: func(check.Run) check.Verdict { return check.Verdict{} }}
		end, err := s.runUntil(ctx, endless, limit, req.GetSpeed())
		return &pb.AdvanceResponse{Now: durationpb.New(end.at)}, err
	}
	checks, err := s.prepare(ctx, req.GetUntil())
	if err != nil {
		return nil, err
	}
	var end outcome
	c := checks[0]
	switch {
	case c.Question != nil:
		end, err = s.askUntil(ctx, c, limit, req.GetSpeed())
	case len(c.Awaits) > 0:
		end, err = s.runUntil(ctx, c, limit, req.GetSpeed())
	default:
		err = apierr.Invalid.Errorf("there is no moment at which %q comes true; advance, then check it", c.Name)
	}
	if err == nil && end.Answer != check.Held {
		err = apierr.Timeout.Errorf("not within %v: %s (%s)", limit, c.Name, end.Detail)
		if journey := s.explain(ctx, end.Verdict)[0]; journey != "" {
			err = apierr.Timeout.Errorf("%w\n%s", err, journey)
		}
	}
	return &pb.AdvanceResponse{Now: durationpb.New(end.at), Message: end.arrival}, err
}

// outcome is how a wait ended.
type outcome struct {
	check.Verdict
	at      time.Duration
	arrival *pb.Message // that met it
}

func (s *Session) runUntil(ctx context.Context, c *check.Check, limit time.Duration, speed float64) (outcome, error) {
	return Await(ctx, s, func(st *State, done func(outcome, error)) func() {
		span, err := st.spanToRun(limit)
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
		wait, over := c.Wait(st.soFar()), false
		stop := st.Until(span, c.Awaits, func(last bool) {
			if over || ctx.Err() != nil {
				return // it would take a message that no one gets
			}
			v, met := wait.Poll(st.soFar())
			if !met && last {
				v = wait.Unmet(st.soFar())
			}
			over = met || last
			if !met && last && span < limit && len(c.Awaits) > 0 {
				done(outcome{}, st.replay.errEnded())
			} else if over {
				done(outcome{v, st.Now(), st.messageOf(v.Arrival)}, nil)
			}
		})
		return func() {
			stop()
			wait.Stop()
			if speed != 0 {
				_ = st.Loop.Pace(pb.Clock_CLOCK_PAUSED, 0) // a real radio keeps it running
			}
		}
	})
}

func (s *Session) askUntil(ctx context.Context, c *check.Check, limit time.Duration, speed float64) (outcome, error) {
	end := s.Now() + limit
	for {
		v, err := s.ask(ctx, c)
		now := s.Now()
		if err != nil || v.Answer == check.Held || now >= end {
			return outcome{Verdict: v, at: now}, err
		}
		step := &pb.AdvanceRequest{Duration: durationpb.New(min(askEvery, end-now)), Speed: speed}
		if _, err := s.Advance(ctx, step); err != nil {
			return outcome{}, err
		}
	}
}
