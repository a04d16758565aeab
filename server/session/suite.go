package session

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/check"
	"github.com/meshbenchd/meshbench/server/event"
)

// This file is what a session knows of the test that it is for.

// appExit is an app that died.
type appExit struct {
	node int32
	// attachments is how many its node had had by then.
	attachments int
	verdict     *pb.AssertionResult
}

// readSuitePlan gives the spec and the fixture what `meshctl chaos` has planned for this test.
func (st *State) readSuitePlan() error {
	if st.spec.GetSuitePlan() == "" {
		return nil
	}
	plan := &pb.SuitePlan{}
	if err := codec.Unmarshal([]byte(st.spec.GetSuitePlan()), plan); err != nil {
		return apierr.Invalid.Errorf("MESHBENCH_CHAOS is not as `meshctl chaos` prints it: %w", err)
	}
	st.spec.SuitePlan = ""
	st.spec.Firmware = cmp.Or(plan.GetFirmware(), st.spec.GetFirmware())
	st.spec.Seed = cmp.Or(plan.Seed, st.spec.Seed)
	st.spec.Spare = st.spec.GetSpare() || plan.GetSpare()
	if plan.GetSpeed() != 0 {
		st.spec.Pacing = &pb.Pacing{Clock: pb.Clock_CLOCK_PACED, Speed: plan.GetSpeed()}
	}
	for _, test := range plan.GetTests() {
		if test.GetName() != st.spec.GetTest() {
			continue
		}
		for _, f := range test.GetFaults() {
			f.Id = cmp.Or(f.GetId(), fmt.Sprint("chaos-", len(st.drawn)+1))
			st.drawn = append(st.drawn, f.GetId())
			st.fixture.Faults = append(st.fixture.Faults, f)
		}
	}
	return nil
}

// Test returns the name of the test that the session is for, or "".
func (st *State) Test() string { return st.spec.GetTest() }

// Acted returns the ids of those of the suite plan's faults that have acted.
func (st *State) Acted() []string {
	unmet := st.timeline.Unmet(st.SoFar(), st.held)
	return slices.DeleteFunc(slices.Clone(st.drawn), func(id string) bool {
		return slices.ContainsFunc(unmet, func(a *pb.AssertionResult) bool { return a.GetTimelineEntry() == id })
	})
}

// Unmet returns a result for each app that died, and for each entry of the timeline that has not happened as written.
// Under a suite plan's faults the timeline is left out: they need not act, and may well get in the way of the rest.
func (st *State) Unmet() (unmet []*pb.AssertionResult) {
	for _, exit := range st.exits {
		unmet = append(unmet, exit.verdict)
	}
	if len(st.drawn) > 0 {
		return unmet
	}
	return append(unmet, st.timeline.Unmet(st.SoFar(), st.held)...)
}

// ReportStart takes note of an app that must keep running. That changes nothing in the world, so it is not journaled.
func (st *State) ReportStart(req *pb.ReportStartRequest) (*pb.ReportStartResponse, error) {
	n, err := st.Roster.Find(req.GetNode())
	if err != nil {
		return nil, err
	}
	if !st.Supervised(n.ID()) {
		st.supervised = append(st.supervised, n.ID())
	}
	return &pb.ReportStartResponse{}, nil
}

// Supervised reports whether ReportStart has named the node.
func (st *State) Supervised(node int32) bool { return slices.Contains(st.supervised, node) }

// ReportExit takes note that an app has died. That changes nothing in the world, so it is not journaled.
func (st *State) ReportExit(req *pb.ReportExitRequest) (*pb.ReportExitResponse, error) {
	n, err := st.Roster.Find(req.GetNode())
	if err != nil {
		return nil, err
	}
	status := fmt.Sprintf("%.200s", cmp.Or(req.GetStatus(), "no status was given"))
	death := fmt.Sprintf("the app at %s exited by itself (%s)", n.Name(), status)
	if req.GetStarting() {
		st.firstDeath = cmp.Or(st.firstDeath, death+" before it was ready")
		return &pb.ReportExitResponse{}, nil
	}
	st.firstDeath = cmp.Or(st.firstDeath, death)
	if len(st.exits) >= event.MaxWarnings {
		return nil, apierr.Limit.Errorf("%d apps have died in this session already", len(st.exits))
	}
	verdict := &pb.AssertionResult{
		Name:   fmt.Sprintf("the app at %s keeps running", n.Name()),
		Detail: fmt.Sprintf("it exited by itself (%s)", status),
	}
	st.exits = append(st.exits, appExit{n.ID(), int(st.Tally.Nodes[n.ID()].Attachments), verdict})
	st.Events.Warn(n.ID(), "the app at %s has died: %s", n.Name(), verdict.GetDetail())
	return &pb.ReportExitResponse{}, nil
}

// FirstDeath says how the first app to die did so, or returns "".
func (st *State) FirstDeath() string { return st.firstDeath }

// DeadApp returns an error if an app has died, and no other has attached in its place.
func (st *State) DeadApp() error {
	for _, exit := range st.exits {
		if node := st.Tally.Nodes[exit.node]; int(node.Attachments) == exit.attachments {
			return apierr.State.Errorf("the app at %s has died: %s", node.Name, exit.verdict.GetDetail())
		}
	}
	return nil
}

// Timeline returns what has become of the fixture's faults and traffic.
func (st *State) Timeline() *check.Timeline { return &st.timeline }
