package judge

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/check"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/session"
	"github.com/meshbenchd/meshbench/server/session/clock"
)

// Advance runs the mesh for a span of simulated time, or until an assertion holds.
func Advance(ctx context.Context, s *session.Session, req *pb.AdvanceRequest) (*pb.AdvanceResponse, error) {
	limit := req.GetDuration().AsDuration()
	if req.Duration == nil {
		return nil, apierr.Invalid.Errorf("give the duration to advance by, such as 90s")
	}
	if err := clock.CheckSpan("duration", s.Now(), limit); err != nil {
		return nil, err
	}
	if req.GetUntil() == nil {
		endless := &check.Check{Judge: func(check.Run) check.Verdict { return check.Verdict{} }}
		end, err := runUntil(ctx, s, endless, limit, req.GetSpeed())
		return &pb.AdvanceResponse{Now: durationpb.New(end.at)}, err
	}
	checks, err := prepare(ctx, s, req.GetUntil())
	if err != nil {
		return nil, err
	}
	var end outcome
	c := checks[0]
	switch {
	case c.Question != nil:
		end, err = askUntil(ctx, s, c, limit, req.GetSpeed())
	case len(c.Awaits) > 0:
		end, err = runUntil(ctx, s, c, limit, req.GetSpeed())
	default:
		err = apierr.Invalid.Errorf("there is no moment at which %q comes true; advance, then check it", c.Name)
	}
	if err == nil && end.Answer != check.Held {
		err = apierr.Timeout.Errorf("not within %v: %s (%s)", limit, c.Name, end.Detail)
		if journey := explain(ctx, s, end.Verdict)[0]; journey != "" {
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

func runUntil(
	ctx context.Context,
	s *session.Session,
	c *check.Check,
	limit time.Duration,
	speed float64,
) (outcome, error) {
	return session.Await(ctx, s, func(st *session.State, done func(outcome, error)) func() {
		span, err := st.SpanToRun(limit)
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
		wait, over := c.Wait(st.SoFar()), false
		kinds := c.Awaits
		if len(kinds) > 0 {
			kinds = append(slices.Clone(kinds), event.Noted) // as the death of an app is
		}
		stop := st.Until(span, kinds, func(last bool) {
			if over || ctx.Err() != nil {
				return // it would take a message that no one gets
			}
			v, met := wait.Poll(st.SoFar())
			if dead := st.DeadApp(); dead != nil && !met && len(kinds) > 0 {
				over = true
				done(outcome{}, dead)
				return
			}
			if !met && last {
				v = wait.Unmet(st.SoFar())
			}
			over = met || last
			if !met && last && span < limit && len(c.Awaits) > 0 {
				done(outcome{}, st.ErrReplayEnded())
			} else if over {
				done(outcome{v, st.Now(), messageOf(st, v.Arrival)}, nil)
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

func askUntil(
	ctx context.Context,
	s *session.Session,
	c *check.Check,
	limit time.Duration,
	speed float64,
) (outcome, error) {
	end := s.Now() + limit
	for {
		v, err := ask(ctx, s, c)
		now := s.Now()
		if err != nil || v.Answer == check.Held || now >= end {
			return outcome{Verdict: v, at: now}, err
		}
		step := &pb.AdvanceRequest{Duration: durationpb.New(min(askEvery, end-now)), Speed: speed}
		if _, err := Advance(ctx, s, step); err != nil {
			return outcome{}, err
		}
	}
}
