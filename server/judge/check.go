// Package judge answers the calls that judge a session, or wait for something in it. It runs the mesh as far as
// they need, and package check gives the verdicts.
package judge

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/check"
	"github.com/meshbenchd/meshbench/server/session"
)

const (
	// askEvery is how often a verdict that no event announces is asked for again.
	askEvery = time.Second
	// longestRunOn bounds how long Check runs the mesh for messages to come to rest.
	longestRunOn = 10 * time.Minute
	// untestedAdvice is for the test fixtures, which check the timeline as a test ends.
	untestedAdvice = "The fixture has it, but the test has not been through it, so a pass would say nothing of it. " +
		"Run the mesh until it has acted, with the app attached, or take it out of this test's fixture."
)

func prepare(ctx context.Context, s *session.Session, assertions ...*pb.Assertion) ([]*check.Check, error) {
	return session.Read(ctx, s, func(st *session.State) (checks []*check.Check, _ error) {
		for _, a := range assertions {
			c, err := st.Prepare(a)
			if err != nil {
				return nil, err
			}
			checks = append(checks, c)
		}
		return checks, nil
	})
}

// Check judges the assertions given, or else the fixture's and its timeline.
func Check(ctx context.Context, s *session.Session, req *pb.CheckRequest) (*pb.CheckResponse, error) {
	checks, err := prepare(ctx, s, req.GetAssertions()...)
	if err != nil {
		return nil, err
	}
	ofFixture := len(checks) == 0
	if req.GetTimelineOnly() && !ofFixture {
		return nil, apierr.Invalid.Errorf("timeline_only judges no assertions; give one or the other")
	}
	var unmet []*pb.AssertionResult
	verdicts, err := session.Call(ctx, s, func(st *session.State) ([]check.Verdict, error) {
		if ofFixture && !req.GetTimelineOnly() {
			checks = st.Checks()
		}
		verdicts := check.JudgeAll(checks, st.SoFar())
		if ofFixture {
			unmet = st.Unmet()
			st.Timeline().DoubtWithoutUnsent(checks, verdicts, st.SoFar())
		}
		return verdicts, nil
	})
	if err != nil {
		return nil, err
	}
	for i, c := range checks {
		if err == nil && c.Question != nil {
			verdicts[i], err = ask(ctx, s, c)
		}
	}
	if err == nil && req.GetRunOn() {
		err = runOn(ctx, s, verdicts)
	}
	if err != nil {
		return nil, err
	}
	reply := &pb.CheckResponse{}
	for i, explanation := range explain(ctx, s, verdicts...) {
		result := verdicts[i].Result(checks[i].Name)
		result.Explanation = explanation
		reply.Assertions = append(reply.Assertions, result)
	}
	for _, result := range unmet {
		if result.GetInconclusive() && req.GetTimelineOnly() {
			result.Explanation = untestedAdvice
		}
	}
	reply.Assertions = append(reply.Assertions, unmet...)
	allHeld := !slices.ContainsFunc(reply.Assertions, func(a *pb.AssertionResult) bool { return !a.GetPassed() })
	reply.Passed = allHeld && len(checks) > 0
	if !req.GetTimelineOnly() {
		s.Recording().AddVerdicts(s.Now(), reply.Assertions)
	}
	return reply, nil
}

// ask asks a check's question, and gives its verdict on the reply.
func ask(ctx context.Context, s *session.Session, c *check.Check) (check.Verdict, error) {
	reply, err := session.Submit[*pb.TypeResponse](ctx, s, &pb.Input{Input: &pb.Input_Type{Type: c.Question}})
	if err != nil {
		return check.Verdict{Answer: check.Inconclusive, Detail: "there was no reply: " + err.Error()}, ctx.Err()
	}
	return c.Judge(check.Run{Reply: reply.GetReply()}), nil
}

// runOn runs the mesh until the verdicts that time alone will settle are settled, and replaces them.
func runOn(ctx context.Context, s *session.Session, verdicts []check.Verdict) error {
	open := func(v check.Verdict) bool { return v.Again != nil }
	for ran := time.Duration(0); ran < longestRunOn && slices.ContainsFunc(verdicts, open); ran += askEvery {
		if _, err := Advance(ctx, s, &pb.AdvanceRequest{Duration: durationpb.New(askEvery)}); err != nil {
			return err
		}
		_, err := session.Call(ctx, s, func(st *session.State) (any, error) {
			for i, v := range verdicts {
				if open(v) {
					verdicts[i] = v.Again(st.SoFar())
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
func explain(ctx context.Context, s *session.Session, verdicts ...check.Verdict) []string {
	explanations := make([]string, len(verdicts))
	explainer := s.Recording().Explainer(ctx)
	for i, v := range verdicts {
		if v.Answer == check.Failed && v.Message != nil {
			explanations[i] = explainer.Explain(v.Message.ID, v.MessageTo)
		}
	}
	return explanations
}
