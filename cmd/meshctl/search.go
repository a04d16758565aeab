package main

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/fixtures/scenarios"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func searchCommands() []*cli.Command {
	return []*cli.Command{scenariosCommand(), chaosCommand(), compareCommand(), planCommand()}
}

func scenariosCommand() *cli.Command {
	return &cli.Command{
		Name:        "scenarios",
		Usage:       "list the ready fixtures that cause what has broken real apps, or print one",
		ArgsUsage:   "[NAME]",
		Description: "A scenario's name stands wherever a fixture is named. Its times count from when the app is ready, or attaches.",
		Flags:       []cli.Flag{jsonFlag()},
		Action: func(_ context.Context, cmd *cli.Command) error {
			args, err := arguments(cmd, 0, 1)
			if err != nil {
				return err
			}
			if len(args) == 0 {
				return listScenarios(cmd)
			}
			return printScenario(cmd, args[0])
		},
	}
}

func listScenarios(cmd *cli.Command) error {
	list := &pb.ScenarioList{}
	for _, name := range scenarios.Names() {
		f, err := fixtures.Shipped(name)
		if err != nil {
			return err
		}
		s := &pb.Scenario{Name: name, Protocol: cmp.Or(f.GetProtocol(), "meshcore"), Description: f.GetDescription()}
		s.Symptom, s.Thread = scenarios.Report(name)
		list.Scenarios = append(list.Scenarios, s)
	}
	slices.SortStableFunc(
		list.Scenarios,
		func(a, b *pb.Scenario) int { return cmp.Compare(a.GetProtocol(), b.GetProtocol()) },
	)
	return show(cmd, list, func() {
		t := newTable("NAME", "SYMPTOM", "THREAD")
		for _, s := range list.GetScenarios() {
			t.row(s.GetName(), s.GetSymptom(), s.GetThread())
		}
		t.Flush()
		remark("\n`meshctl scenarios NAME` prints one, and `meshctl serve --fixture NAME` runs it.")
	})
}

func printScenario(cmd *cli.Command, name string) error {
	file, data := scenarios.Source(name)
	if data == nil {
		return apierr.NotFound.Errorf("there is no scenario %q%s", name,
			cmp.Or(apierr.Suggest(name, slices.Values(scenarios.Names())), "; `meshctl scenarios` lists them"))
	}
	if cmd.Bool("json") {
		f, err := fixtures.Parse(file, data)
		if err == nil {
			data, err = fixtures.Encode(f, true)
		}
		if err != nil {
			return err
		}
	}
	_, err := os.Stdout.Write(data)
	return err
}
