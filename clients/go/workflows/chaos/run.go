package chaos

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/clients/go/workflows"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	// A run has hung once it has taken slowdown times as long as one with no faults, and patience more by the
	// wall clock. Each fault that loses something adds recovery, in which an app's own timeouts can pass.
	slowdown = 3
	patience = 5 * time.Second
	recovery = 15 * time.Second
	// keptOutput is how much of the end of a command's output is kept.
	keptOutput = 8 << 10
)

// Fixture returns the plan's fixture with more faults, and with its timeline held for the app.
func Fixture(plan workflows.Plan, faults []*pb.Fault) *pb.Fixture {
	f := proto.CloneOf(plan.Spec.GetDefinition())
	f.Faults, f.WaitAttach = append(f.Faults, faults...), true
	if plan.Spec.Seed != nil {
		f.Seed = plan.Spec.GetSeed()
	}
	return f
}

// trial is the searcher's trial.
func (s *searcher) trial(ctx context.Context, faults []*pb.Fault) (o outcome, err error) {
	if s.testTrial != nil {
		s.runs.Add(1)
		o, err = s.testTrial(ctx, faults)
	} else {
		o, err = s.run(ctx, s.Plan, faults)
	}
	unasked := func(f *pb.Fault) bool { return slices.Contains(s.space.OnlyAlone, kindOf(f)) }
	o.excused = o.failed() && !o.gone() && slices.ContainsFunc(faults, unasked)
	return o, err
}

// run runs a plan under more faults, once it is its turn.
func (s *searcher) run(ctx context.Context, plan workflows.Plan, faults []*pb.Fault) (o outcome, err error) {
	if err := s.gate.enter(ctx); err != nil {
		return o, err
	}
	defer func() { s.gate.leave(o.cpu) }()
	f, output := Fixture(plan, faults), &tail{}
	plan = plan.WithSeed(f.GetSeed())
	plan.Spec.Definition, plan.For = f, s.deadline(faults)
	plan.Command = new(*plan.Command)
	plan.Command.Stdin, plan.Command.Stdout, plan.Command.Stderr = nil, output, output
	plan.Command.Ended = func(exit *pb.AssertionResult, cpu time.Duration) { o.exit, o.cpu = exit, cpu }
	session, started := "", plan.Started
	plan.Started = func(about *pb.Session) {
		session = about.GetId()
		if started != nil {
			started(about)
		}
	}
	var unreported error
	plan.Exited = func(now time.Duration, unmet []*pb.AssertionResult) {
		o.report, unreported = s.daemon.Bench.ReportTest(ctx, &pb.ReportTestRequest{Session: session})
		o.took, o.acted = now, slices.DeleteFunc(slices.Clone(faults), func(f *pb.Fault) bool {
			isAbout := func(a *pb.AssertionResult) bool { return a.GetTimelineEntry() == f.GetId() }
			return slices.ContainsFunc(unmet, isAbout)
		})
	}
	s.runs.Add(1)
	o.TestResult, err = workflows.Run(ctx, s.daemon, plan)
	if err := cmp.Or(err, unreported); err != nil {
		return o, err
	}
	o.output, err = s.conceal(ctx, string(*output))
	return o, err
}

// colour matches the codes by which a program colours its output.
var colour = regexp.MustCompile("\x1b\\[[0-9;]*m")

// conceal returns what a command has printed as plain, valid text, without the daemon's token.
func (s *searcher) conceal(ctx context.Context, output string) (string, error) {
	env, err := workflows.Environment(ctx, s.daemon, nil)
	return strings.ToValidUTF8(workflows.Conceal(colour.ReplaceAllString(output, ""), env), "\uFFFD"), err
}

// deadline returns the simulated time that a run may take, or 0 for no limit.
func (s *searcher) deadline(faults []*pb.Fault) time.Duration {
	if s.Plan.For > 0 || s.speed == 0 {
		return s.Plan.For
	}
	simulated, wall := time.Duration(0), time.Duration(slowdown*s.slowestS*float64(time.Second))+patience
	for _, f := range faults {
		simulated += f.GetDuration().AsDuration()
		if s.space.loses(f) {
			wall += recovery
		}
	}
	return max(simulated+time.Duration(float64(wall)*s.speed), time.Second).Round(time.Second)
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = slices.Delete(*t, 0, max(len(*t)-keptOutput, 0))
	return len(p), nil
}
