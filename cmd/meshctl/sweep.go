package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/urfave/cli/v3"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/clients/go/workflows/report"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/internal/files"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	// shownFailures is how many failed seeds a sweep spells out.
	shownFailures = 10
	maxShardFile  = 1 << 30
)

func sweepFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "seeds", Usage: "run once for each of the `SEEDS`, such as 1..1000, and report the spread"},
		&cli.StringFlag{Name: "shard", Usage: "run only the part `I/N` of the seeds, with I from 0"},
		&cli.IntFlag{Name: "jobs", DefaultText: "one for each core", Usage: "run `N` seeds at once"},
	}
}

func sweep(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench, plan workflows.Plan) error {
	if !cmd.IsSet("seeds") || cmd.IsSet("seed") {
		return apierr.Invalid.Errorf("give --seeds, such as 1..1000, and no --seed")
	}
	seeds, err := workflows.ParseSeeds(cmd.String("seeds"))
	if err == nil && cmd.IsSet("shard") {
		seeds, err = workflows.Shard(seeds, cmd.String("shard"))
	}
	if err != nil {
		return err
	}
	jobs := cmd.Int("jobs")
	if slices.ContainsFunc(plan.Endpoints, func(e *pb.ServeRequest) bool { return e.GetListen() != "" }) {
		jobs = 1 // they would share the port
	}
	if plan.Command != nil {
		plan.Command.Stdin = nil
	}
	bar, done, began := progress{logged: time.Now()}, 0, time.Now()
	runs, err := workflows.Sweep(ctx, wb, plan, seeds, jobs, func(*pb.TestResult) {
		done++
		bar.update("%d of %d seeds", done, len(seeds))
	})
	bar.clear()
	if err != nil {
		return err
	}
	result := workflows.Summarise(runs, cmd.String("seeds"), time.Since(began))
	result.Setup = plan.Setup()
	return concludeSweep(cmd, result)
}

func concludeSweep(cmd *cli.Command, result *pb.SweepResult) error {
	var suites []report.Suite
	var warnings []string
	for _, run := range result.GetRuns() {
		suite := workflows.Suite(run)
		suite.Name += fmt.Sprintf(" seed %d", run.GetSeed())
		suites, warnings = append(suites, suite), append(warnings, run.GetWarnings()...)
	}
	slices.Sort(warnings)
	printWarnings(slices.Compact(warnings))
	return conclude(cmd, result, result.GetPassed(), func() { printSweep(result) }, suites...)
}

func printSweep(r *pb.SweepResult) {
	say("%s, %s, firmware %s\n", r.GetFixture(), count(len(r.GetRuns()), "seed"), r.GetFirmware())
	t := newTable("", "MIN", "MEDIAN", "MEAN", "MAX", "STD DEV")
	for _, s := range r.GetSpread() {
		t.row(
			s.GetName(),
			figure(s.GetMin()),
			figure(s.GetMedian()),
			figure(s.GetMean()),
			figure(s.GetMax()),
			figure(s.GetStandardDeviation()),
		)
	}
	t.Flush()
	say("")
	var seeds []report.Case
	shown := 0
	for _, run := range r.GetRuns() {
		c := report.CaseOf(workflows.Decisive(run.GetAssertions()))
		c.Passed = run.GetPassed()
		seeds = append(seeds, c)
		if !c.Passed && shown < shownFailures {
			shown++
			say("%s  --seed %d  %s: %s", c.Word(), run.GetSeed(), c.Name, c.Detail)
		}
	}
	say("digest %s, in %.2fs", r.GetDigest(), r.GetWallS())
	say("%s", report.Totals(seeds))
}

// figure writes a number with the digits that matter.
func figure(v float64) string {
	if v >= 1000 || v <= -1000 {
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%.4g", v)
}

func mergeCommand() *cli.Command {
	return &cli.Command{
		Name: "merge", Usage: "put together what `test --seeds --shard --json` printed on each machine", ArgsUsage: "FILE...",
		Flags: []cli.Flag{junitFlag(), jsonFlag()},
		Action: func(_ context.Context, cmd *cli.Command) error {
			paths, err := arguments(cmd, 1, many)
			if err != nil {
				return err
			}
			shards := make([]*pb.SweepResult, len(paths))
			for i, path := range paths {
				if shards[i], err = readShard(path); err != nil {
					return err
				}
			}
			merged, err := workflows.Merge(shards)
			if err != nil {
				return err
			}
			return concludeSweep(cmd, merged)
		},
	}
}

func readShard(path string) (*pb.SweepResult, error) {
	data, err := files.Read(path, maxShardFile)
	if err != nil {
		return nil, err
	}
	shard := &pb.SweepResult{}
	data, err = fixtures.Text(data)
	if err == nil {
		err = codec.Unmarshal(data, shard)
	}
	if err != nil {
		return nil, apierr.Invalid.Errorf("%s is not what `meshctl test --seeds --json` prints: %w", path, err)
	}
	return shard, nil
}
