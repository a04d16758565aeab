package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"
	"google.golang.org/protobuf/proto"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/clients/go/workflows/chaos"
	"github.com/meshbenchd/meshbench/clients/go/workflows/report"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func chaosCommand() *cli.Command {
	return &cli.Command{
		Name:      "chaos",
		Usage:     "run your tests under seeded faults, and shrink a failure to the fewest that cause it",
		ArgsUsage: "-- COMMAND...",
		Description: "The COMMAND runs as under `meshctl test`: first with no faults, then once for each seed. " +
			"If it is a suite whose tests have meshes of their own, each test is searched. " +
			"The groups of faults are " + strings.Join(faultGroups(), ", ") + " and all.",
		Flags: slices.Concat(without(planFlags(), "wait-attach", "for"), []cli.Flag{
			&cli.StringFlag{Name: "seeds", Value: "1..50", Usage: "draw a schedule of faults for each of the `SEEDS`"},
			&cli.StringSliceFlag{Name: "survive", DefaultText: "timing,noise", Usage: "the `KINDS` or groups of fault that the app should survive, with commas"},
			&cli.StringSliceFlag{Name: "except", Usage: "leave these `KINDS` or groups out"},
			&cli.StringFlag{Name: "for", DefaultText: "from the run with no faults", Usage: "count the command as hung after this `DURATION` of simulated time"},
			&cli.IntFlag{Name: "jobs", DefaultText: "4 for each core, up to 16", Usage: "run the command `N` times at once, if it passes like that"},
			&cli.StringFlag{Name: "out", DefaultText: "chaos-SEED.yaml", TakesFile: true, Usage: "write the fixture of a failure to `FILE`"},
			junitFlag(), jsonFlag(),
		}),
		Action: withCommandDaemon(searchFaults),
	}
}

func faultGroups() (names []string) {
	for group := 1; group < len(pb.FaultGroup_name); group++ {
		names = append(names, codec.Word(pb.FaultGroup(group)))
	}
	return names
}

// without returns the flags but for the named ones.
func without(flags []cli.Flag, names ...string) []cli.Flag {
	return slices.DeleteFunc(flags, func(f cli.Flag) bool { return slices.Contains(names, f.Names()[0]) })
}

func searchFaults(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) (err error) {
	var bar progress
	search := chaos.Search{Jobs: cmd.Int("jobs"), OwnMesh: ownMeshFlag(cmd), Progress: bar.update}
	if search.Seeds, err = workflows.ParseSeeds(cmd.String("seeds")); err != nil {
		return err
	}
	search.Survive, search.Except = cmd.StringSlice("survive"), cmd.StringSlice("except")
	if search.Plan, err = planOf(ctx, cmd, wb); err != nil {
		return err
	}
	result, err := search.Run(ctx, wb)
	if bar.clear(); err != nil {
		return err
	}
	printWarnings(result.GetWarnings())
	if len(result.GetTests()) > 0 {
		return concludeSuite(cmd, search.Plan, result)
	}
	var unwritten error
	if failure := result.GetFailure(); len(failure.GetFaults()) > 0 {
		unwritten = writeFailure(cmd, chaos.Fixture(search.Plan, failure.GetFaults()), failure)
	}
	verdict := chaosVerdict(result)
	suite := report.Suite{Name: "chaos", Cases: []report.Case{verdict}}
	return cmp.Or(unwritten, conclude(cmd, result, result.GetPassed(), func() {
		b := result.GetBaseline()
		say("%s, firmware %s, under %s\n", b.GetFixture(), b.GetFirmware(), strings.Join(result.GetKinds(), ", "))
		suite.Print(os.Stdout)
	}, suite))
}

// writeFailure writes a failure's fixture, and notes in the failure how to run that.
func writeFailure(cmd *cli.Command, f *pb.Fixture, failure *pb.ChaosFailure) error {
	path := cmd.String("out")
	if path == "" {
		path = unusedName(fmt.Sprintf("chaos-%d", failure.GetSeed()), ".yaml")
	}
	data, err := fixtures.Encode(f, fixtures.IsJSON(path))
	if err == nil {
		err = report.WriteFile(path, data)
	}
	if err != nil {
		return err
	}
	words := []string{"meshctl", "test", "--fixture", path, "--for", codec.FormatDuration(failure.GetDeadline().AsDuration())}
	for _, flag := range without(specFlags(), "fixture", "seed", "pull") {
		if name := flag.Names()[0]; cmd.IsSet(name) {
			words = append(words, "--"+name, fmt.Sprint(cmd.Value(name)))
		}
	}
	for _, endpoint := range cmd.StringSlice("endpoint") {
		words = append(words, "--endpoint", endpoint)
	}
	failure.Fixture, failure.Command = path, shellLine(slices.Concat(words, []string{"--"}, cmd.Args().Slice()))
	return nil
}

// unusedName numbers a file's name if need be, so that an earlier finding is not overwritten.
func unusedName(stem, extension string) string {
	name := stem + extension
	for n := 2; ; n++ {
		if _, err := os.Lstat(name); err != nil {
			return name
		}
		name = fmt.Sprintf("%s-%d%s", stem, n, extension)
	}
}

var plainWord = regexp.MustCompile(`^[\w@%+:,./-][\w@%+=:,./-]*$`)

// shellLine returns a line that a POSIX shell splits into these words.
func shellLine(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

func chaosVerdict(r *pb.ChaosResult) report.Case {
	failure := r.GetFailure()
	c := report.Case{Name: "the command survives the faults", Passed: r.GetPassed(), Took: time.Duration(r.GetWallS() * float64(time.Second))}
	switch {
	case failure == nil && !r.GetPassed():
		c.Inconclusive = true
		c.Detail = fmt.Sprintf("none of %s tested it: no fault acted while it ran, "+
			"or an assertion could not be judged; have it stay longer and use what the faults break",
			count(len(r.GetInconclusiveSeeds()), "seed"))
		return c
	case failure == nil:
		c.Detail = fmt.Sprintf("%s passed, %d at a time, in %.1fs", count(r.GetSeedsPassed(), "seed"), r.GetJobs(), r.GetWallS())
		if n := len(r.GetInconclusiveSeeds()); n > 0 {
			c.Detail += fmt.Sprintf("; %d more tested nothing", n)
		}
		if untried := untriedKinds(r); len(untried) > 0 {
			c.Detail += "; never caused: " + strings.Join(untried, ", ")
		}
		return c
	case failure.Seed == nil && workflows.Decisive(failure.GetRun().GetAssertions()).GetInconclusive():
		c.Inconclusive, c.Detail = true, "the run with no faults is inconclusive, so none were tried"
	case failure.Seed == nil:
		c.Detail = "it fails with no faults, so none were tried"
	case len(failure.GetFaults()) == 0:
		c.Detail = fmt.Sprintf("seed %d failed, but so did %d of %d runs with no faults: the command is not steady enough to search", failure.GetSeed(), failure.GetFailures(), failure.GetRuns())
	case slices.Contains(r.GetUnrepeatedSeeds(), failure.GetSeed()):
		c.Detail = fmt.Sprintf("seed %d failed once in %d runs, too seldom to shrink; %d passed", failure.GetSeed(), failure.GetRuns(), r.GetSeedsPassed())
	default:
		c.Detail = fmt.Sprintf("seed %d fails; with %d of its %s, %d of %d runs failed", failure.GetSeed(),
			len(failure.GetFaults()), count(len(failure.GetSchedule()), "fault"), failure.GetFailures(), failure.GetRuns())
	}
	c.Explanation = explainFailure(failure)
	return c
}

// untriedKinds returns those of a search's kinds that acted in no seed that passed.
func untriedKinds(r *pb.ChaosResult) []string {
	return slices.DeleteFunc(slices.Clone(r.GetKinds()), func(kind string) bool { return r.GetCaused()[kind] > 0 })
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
