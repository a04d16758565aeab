package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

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
		Usage:     "run your tests under seeded faults, and shrink each failure to the fewest that cause it",
		ArgsUsage: "-- COMMAND...",
		Description: "The COMMAND runs as under `meshctl test`: first with no faults, then once for each seed. " +
			"If it is a suite whose tests have meshes of their own, each test is searched. " +
			"The groups of faults are " + strings.Join(faultGroups(), ", ") + " and all.",
		Flags: slices.Concat(without(planFlags(), "wait-attach", "for"), []cli.Flag{
			&cli.StringFlag{
				Name:        "seeds",
				DefaultText: "1..50, or three for each kind if that is more",
				Usage:       "draw a schedule of faults for each of the `SEEDS`; the first have each kind alone",
			},
			&cli.StringSliceFlag{
				Name:        "survive",
				DefaultText: "timing,noise; an app that the tests start must also outlive each outage",
				Usage:       "the `KINDS` or groups of fault that the app should survive, with commas",
			},
			&cli.StringSliceFlag{Name: "except", Usage: "leave these `KINDS` or groups out"},
			&cli.StringFlag{
				Name:        "for",
				DefaultText: "from the run with no faults",
				Usage:       "count the command as hung after this `DURATION` of simulated time",
			},
			&cli.IntFlag{
				Name:        "jobs",
				DefaultText: "12 for each core, up to 32",
				Usage:       "run the command up to `N` times at once, if it passes like that",
			},
			&cli.StringFlag{
				Name:        "out",
				DefaultText: "chaos-SEED.yaml",
				TakesFile:   true,
				Usage:       "write the fixture of the first failure to `FILE`, and number the others",
			},
			&cli.BoolFlag{Name: "fail-fast", Usage: "end the search at the first failure that comes back"},
			junitFlag(),
			jsonFlag(),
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
	search.FailFast = cmd.Bool("fail-fast")
	search.Found = func(test string, failure *pb.ChaosFailure) {
		bar.clear()
		remark("found in %s: %s", cmp.Or(test, "the command"), finding(failure))
	}
	if cmd.IsSet("seeds") {
		if search.Seeds, err = workflows.ParseSeeds(cmd.String("seeds")); err != nil {
			return err
		}
	}
	search.Survive, search.Except = cmd.StringSlice("survive"), cmd.StringSlice("except")
	if search.Plan, err = planOf(ctx, cmd, wb); err != nil {
		return err
	}
	result, err := search.Run(ctx, wb)
	bar.clear()
	if err != nil {
		return err
	}
	printWarnings(slices.Concat(result.GetWarnings(), excuses(result)))
	if len(result.GetTests()) > 0 {
		err = concludeSuite(cmd, search.Plan, result)
	} else {
		err = concludeCommand(cmd, search.Plan, result)
	}
	if result.GetInterrupted() && errors.Is(err, errCheckFailed) {
		return ctx.Err()
	}
	return err
}

// concludeCommand shows the search of a command that is no suite, and writes a fixture for each failure.
func concludeCommand(cmd *cli.Command, plan workflows.Plan, result *pb.ChaosResult) error {
	var unwritten error
	for i, failure := range result.GetFailures() {
		if len(failure.GetFaults()) > 0 {
			f := chaos.Fixture(plan, failure.GetFaults())
			unwritten = cmp.Or(unwritten, writeFailure(cmd, failurePath(cmd.String("out"), i, failure), f, failure))
		}
	}
	suite := report.Suite{Name: "chaos", Cases: chaosVerdicts("the command", result)}
	return cmp.Or(unwritten, conclude(cmd, result, result.GetPassed(), func() {
		b := result.GetBaseline()
		say("%s, firmware %s, under %s\n", b.GetFixture(), b.GetFirmware(), strings.Join(result.GetKinds(), ", "))
		suite.Print(os.Stdout)
	}, suite))
}

// failurePath returns where the fixture of a search's failure goes. They are numbered from 0.
func failurePath(out string, number int, failure *pb.ChaosFailure) string {
	switch extension := filepath.Ext(out); {
	case out == "":
		return unusedName(fmt.Sprintf("chaos-%d", failure.GetSeed()), ".yaml")
	case number > 0:
		return unusedName(strings.TrimSuffix(out, extension), extension)
	}
	return out
}

// writeFailure writes a failure's fixture, and notes in the failure how to run that.
func writeFailure(cmd *cli.Command, path string, f *pb.Fixture, failure *pb.ChaosFailure) error {
	data, err := fixtures.Encode(f, fixtures.IsJSON(path))
	if err == nil {
		err = report.WriteFile(path, data)
	}
	if err != nil {
		return err
	}
	words := []string{
		"meshctl",
		"test",
		"--fixture",
		path,
		"--for",
		codec.FormatDuration(failure.GetDeadline().AsDuration()),
	}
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
