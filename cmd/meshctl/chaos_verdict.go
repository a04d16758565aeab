package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/clients/go/workflows/chaos"
	"github.com/meshbenchd/meshbench/clients/go/workflows/report"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// chaosVerdicts returns a case for each failure of a command or a test, or else one for the whole search.
func chaosVerdicts(subject string, r *pb.ChaosResult) (cases []report.Case) {
	name, failures := subject+" survives the faults", r.GetFailures()
	if len(failures) < 2 {
		return []report.Case{chaosVerdict(name, r, r.GetFailure())}
	}
	for i, failure := range failures {
		c := chaosVerdict(fmt.Sprintf("%s (failure %d of %d)", name, i+1, len(failures)), r, failure)
		c.Took /= time.Duration(len(failures))
		cases = append(cases, c)
	}
	return cases
}

func chaosVerdict(name string, r *pb.ChaosResult, failure *pb.ChaosFailure) report.Case {
	c := report.Case{Name: name, Passed: r.GetPassed(), Took: time.Duration(r.GetWallS() * float64(time.Second))}
	unrepeated := slices.Contains(r.GetUnrepeatedSeeds(), failure.GetSeed())
	excused := 0
	for _, n := range r.GetExcused() {
		excused += int(n)
	}
	switch {
	case failure == nil && r.GetInterrupted():
		c.Inconclusive, c.Detail = true, "the search was interrupted; "+count(r.GetSeedsPassed(), "seed")+" had passed"
		return c
	case failure == nil && r.GetStillAway() != "":
		c.Inconclusive = true
		c.Detail = fmt.Sprintf("%s, and its test then failed; let the test wait over %v, to tell a slow app from one that is gone",
			r.GetStillAway(), chaos.LongAbsence)
		return c
	case failure == nil && !r.GetPassed():
		c.Inconclusive = true
		c.Detail = fmt.Sprintf("none of %s tested it: no fault acted while it ran, it was skipped, "+
			"or an assertion could not be judged; have it stay longer and use what the faults break",
			count(len(r.GetInconclusiveSeeds())+excused, "seed"))
		return c
	case failure == nil:
		c.Detail = fmt.Sprintf("%s passed, %s, in %.1fs",
			count(r.GetSeedsPassed(), "seed"), chaos.AtATime(int(r.GetJobs())), r.GetWallS())
		if n := len(r.GetInconclusiveSeeds()); n > 0 {
			c.Detail += fmt.Sprintf("; %d more tested nothing", n)
		}
		if excused > 0 {
			c.Detail += fmt.Sprintf("; %d more failed under an outage, and count only with --survive outage", excused)
		}
		if untried := untriedKinds(r); len(untried) > 0 {
			c.Detail += "; never caused: " + strings.Join(untried, ", ")
		}
		if r.GetReadyAfter() == nil && len(r.GetTests()) == 0 {
			c.Detail += "; the app left before it was ready, so every fault counted from its attachment"
		}
		return c
	case failure.Seed == nil && workflows.Decisive(failure.GetRun().GetAssertions()).GetInconclusive():
		c.Inconclusive, c.Detail = true, "the run with no faults is inconclusive, so none were tried"
	case failure.Seed == nil:
		c.Detail = "it fails with no faults, so none were tried"
	case len(failure.GetFaults()) == 0:
		c.Inconclusive = true
		c.Detail = fmt.Sprintf("seed %d failed, but so did %d of %d runs with no faults: "+
			"the command is not steady enough to search", failure.GetSeed(), failure.GetFailures(), failure.GetRuns())
	case unrepeated && r.GetInterrupted():
		c.Inconclusive = true
		c.Detail = fmt.Sprintf("%s; seed %d failed in %d of %s, and the search was interrupted before it could tell why",
			finding(failure), failure.GetSeed(), failure.GetFailures(), count(failure.GetRuns(), "run"))
	case unrepeated:
		c.Inconclusive = true
		c.Detail = fmt.Sprintf("seed %d failed once in %d runs, too seldom to shrink; %d passed",
			failure.GetSeed(), failure.GetRuns(), r.GetSeedsPassed())
	default:
		c.Detail = fmt.Sprintf("%s; seed %d, %d of %d runs",
			finding(failure), failure.GetSeed(), failure.GetFailures(), failure.GetRuns())
	}
	c.Explanation = explainFailure(failure)
	return c
}

// finding says in a line what went wrong, and under what.
func finding(failure *pb.ChaosFailure) string {
	return fmt.Sprintf("under %s: %s", chaos.Causes(failure.GetFaults()), failure.GetSymptom())
}

// untriedKinds returns those of a search's kinds that acted in no seed that passed.
func untriedKinds(r *pb.ChaosResult) []string {
	tried := func(kind string) bool { return r.GetCaused()[kind]+r.GetExcused()[kind] > 0 }
	return slices.DeleteFunc(slices.Clone(r.GetKinds()), tried)
}

// excuses tells of the outages under which tests failed, and which were not counted.
func excuses(r *pb.ChaosResult) []string {
	if len(r.GetExcused()) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("tests failed under %s, though the app neither exited nor was away for %v; "+
		"an outage can lose a message, so that counts only with --survive outage",
		strings.Join(slices.Sorted(maps.Keys(r.GetExcused())), ", "), chaos.LongAbsence)}
}

func explainFailure(failure *pb.ChaosFailure) string {
	var out strings.Builder
	if output := strings.TrimSpace(failure.GetOutput()); output != "" {
		fmt.Fprintf(&out, "The end of its output:\n  %s\n\n", strings.ReplaceAll(output, "\n", "\n  "))
	}
	suite := workflows.Suite(failure.GetRun())
	suite.Cases = slices.DeleteFunc(suite.Cases, func(c report.Case) bool { return c.Passed })
	suite.Print(&out)
	if recording := failure.GetRun().GetRecording(); recording != "" {
		fmt.Fprintf(&out, "recording %s\n", recording)
	}
	if len(failure.GetFaults()) > 0 {
		out.WriteString("\nUnder:\n")
	}
	for _, f := range failure.GetFaults() {
		f = proto.CloneOf(f)
		f.Id = ""
		about, _ := codec.MarshalBrief(f) // it has been through the wire
		fmt.Fprintf(&out, "  %s\n", about)
	}
	if failure.GetCommand() != "" {
		fmt.Fprintf(&out, "\nTo see it again:\n  %s\n", failure.GetCommand())
	}
	return out.String()
}
