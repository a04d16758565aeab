package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/clients/go/workflows/chaos"
	"github.com/meshbenchd/meshbench/clients/go/workflows/report"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// ownMeshFlag returns a flag that was given and that means nothing to tests with meshes of their own, or "".
func ownMeshFlag(cmd *cli.Command) string {
	flags := []string{"fixture", "endpoint", "epoch", "terrain", "lockstep", "out"}
	if i := slices.IndexFunc(flags, cmd.IsSet); i >= 0 {
		return "--" + flags[i]
	}
	return ""
}

// concludeSuite shows the search of a suite, with a verdict for each test.
func concludeSuite(cmd *cli.Command, plan workflows.Plan, result *pb.ChaosResult) error {
	suite := report.Suite{Name: "chaos"}
	for _, test := range result.GetTests() {
		for _, failure := range test.GetFailures() {
			if err := noteHowToRepeat(plan, test.GetTest(), failure); err != nil {
				return err
			}
		}
		suite.Cases = append(suite.Cases, chaosVerdicts(test.GetTest(), test)...)
	}
	return conclude(cmd, result, result.GetPassed(), func() {
		say("%s, firmware %s, under %s\n", count(len(result.GetTests()), "test"), result.GetBaseline().GetFirmware(),
			strings.Join(result.GetKinds(), ", "))
		suite.Print(os.Stdout)
	}, suite)
}

// noteHowToRepeat gives a failure the shell command that runs its test alone, under its faults.
func noteHowToRepeat(plan workflows.Plan, test string, failure *pb.ChaosFailure) error {
	text, err := codec.MarshalBrief(chaos.SuitePlan(plan, &pb.SuitePlan_Test{Name: test, Faults: failure.GetFaults()}))
	failure.Deadline = nil // the test's own timeouts end it
	failure.Command = fmt.Sprintf(
		"%s=%s %s",
		chaos.PlanVariable,
		shellLine([]string{string(text)}),
		shellLine(plan.Command.Args),
	)
	return err
}
