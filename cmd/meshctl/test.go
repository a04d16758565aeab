package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"
	"google.golang.org/protobuf/proto"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/clients/go/workflows/report"
	"github.com/meshbenchd/meshbench/internal/heap"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func testCommand() *cli.Command {
	return &cli.Command{
		Name:      "test",
		Usage:     "run a fixture's traffic and check its assertions, alone or with your own tests",
		ArgsUsage: "[-- COMMAND...]",
		Description: "A COMMAND gets the addresses in MESHBENCH_ENDPOINT and MESHBENCH_ENDPOINT_<NODE>, " +
			"and REST by MESHBENCH_HTTP and MESHBENCH_TOKEN. " +
			"The run ends with it, and its exit status counts.",
		Flags:  slices.Concat(planFlags(), sweepFlags(), []cli.Flag{junitFlag(), jsonFlag()}),
		Before: reserveMemory,
		Action: withCommandDaemon(test),
	}
}

func reserveMemory(ctx context.Context, cmd *cli.Command) (context.Context, error) {
	const forEachByte = 256 // of a fixture's file that lists only nodes; links take half as much
	var expected int64
	if info, err := os.Stat(cmd.String("fixture")); err == nil {
		expected = forEachByte * info.Size()
	}
	heap.Reserve(expected)
	return ctx, nil
}

func junitFlag() cli.Flag {
	return &cli.StringFlag{Name: "junit", TakesFile: true, Usage: "write a JUnit report to `FILE`"}
}

// planFlags are the flags that say what one run is, for planOf.
func planFlags() []cli.Flag {
	return append(
		specFlags(),
		&cli.StringFlag{
			Name:        "for",
			DefaultText: "the fixture's duration",
			Usage:       "run for this `DURATION` of simulated time; with a command, the most that it may take",
		},
		&cli.StringSliceFlag{
			Name: "endpoint",
			Usage: "hold `KIND:NODE[@HOST:PORT]` open, where KIND is tcp, serial, ble, ws or http, and run in real time; " +
				"give it again for more",
		},
		&cli.BoolFlag{Name: "wait-attach", Usage: "hold the traffic until an app is at every endpoint"},
	)
}

// planOf reads planFlags, and takes the arguments as the user's command.
func planOf(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) (plan workflows.Plan, err error) {
	if plan.For, err = durationOf(cmd, "for"); err != nil {
		return plan, err
	}
	for _, text := range cmd.StringSlice("endpoint") {
		req, err := parseEndpoint(text)
		if err != nil {
			return plan, err
		}
		plan.Endpoints = append(plan.Endpoints, req)
	}
	if cmd.Args().Present() {
		if !slices.Contains(os.Args, "--") {
			return plan, apierr.Invalid.Errorf(
				"%q is no flag; name a fixture with --fixture, and put -- before a command",
				cmd.Args().First(),
			)
		}
		plan.Command = &workflows.Command{Args: cmd.Args().Slice(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
		if cmd.Bool("json") {
			plan.Command.Stdout = os.Stderr // standard output is the result's alone
		}
	}
	plan.Spec, err = specOf(ctx, cmd, wb)
	if err == nil {
		plan.Spec.WaitAttach = cmd.Bool("wait-attach")
	}
	return plan, err
}

// parseEndpoint reads KIND:NODE[@HOST:PORT]. A name may have an @ of its own.
func parseEndpoint(text string) (*pb.ServeRequest, error) {
	word, node, _ := strings.Cut(text, ":")
	kind, err := codec.ParseWord[pb.EndpointKind](word)
	if err != nil {
		return nil, apierr.Invalid.Errorf(
			"--endpoint %q is none of tcp:NODE, tcp:NODE@HOST:PORT, serial:NODE, ble:NODE, ws:NODE and http:NODE", text)
	}
	req := &pb.ServeRequest{Kind: kind, Node: node}
	if at := strings.LastIndex(node, "@"); at >= 0 {
		if _, _, err := net.SplitHostPort(node[at+1:]); err == nil {
			req.Node, req.Listen = node[:at], node[at+1:]
		}
	}
	return req, nil
}

func test(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	plan, err := planOf(ctx, cmd, wb)
	if err != nil {
		return err
	}
	if cmd.IsSet("seeds") || cmd.IsSet("shard") {
		return sweep(ctx, cmd, wb, plan)
	}
	tell := say
	if cmd.Bool("json") {
		tell = remark
	}
	var bar progress
	plan.Served = func(e *pb.Endpoint) {
		tell("%s  %s\nnode %s", codec.Word(e.GetKind()), e.GetAddr(), e.GetNode())
		if plan.WaitsForApp() && plan.Command == nil {
			remark("Waiting for an app there.")
		}
	}
	plan.Progress = func(now, end time.Duration) { bar.update("%v of %v simulated", now.Round(time.Second), end) }
	result, err := workflows.Run(ctx, wb, plan)
	bar.clear()
	if err != nil {
		return err
	}
	printWarnings(result.GetWarnings())
	suite := workflows.Suite(result)
	return conclude(cmd, result, result.GetPassed(), func() { printResult(result, suite) }, suite)
}

// conclude shows a result, writes --junit, and returns the error for the exit status.
func conclude(cmd *cli.Command, result proto.Message, passed bool, forPeople func(), suites ...report.Suite) error {
	err := show(cmd, result, forPeople)
	if path := cmd.String("junit"); err == nil && path != "" {
		err = report.WriteJUnit(path, suites...)
	}
	if err == nil && !passed {
		return errCheckFailed
	}
	return err
}

func printResult(r *pb.TestResult, suite report.Suite) {
	say("%s, seed %d, firmware %s\n", r.GetFixture(), r.GetSeed(), r.GetFirmware())
	suite.Print(os.Stdout)
	simulated := time.Duration(r.GetSimulatedS() * float64(time.Second)).Round(time.Second / 10)
	say("\n%v simulated in %s: %s, %s, %d lost in collisions", simulated, fmt.Sprintf("%.2fs", r.GetWallS()),
		count(r.GetTransmissions(), "transmission"), count(r.GetReceptions(), "reception"), r.GetCounts().GetCollided())
	say("digest %s, recording %s", r.GetDigest(), r.GetRecording())
	say("%s", report.Totals(suite.Cases))
}
