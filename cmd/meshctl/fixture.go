package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/google/renameio/v2/maybe"
	"github.com/urfave/cli/v3"

	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func fixtureCommands() []*cli.Command {
	return []*cli.Command{{
		Name: "fixture", Usage: "list, show, check, generate and import the files that describe a mesh",
		Commands: []*cli.Command{
			{Name: "list", Usage: "list the shipped fixtures", Flags: []cli.Flag{jsonFlag()}, Action: listFixtures},
			{
				Name: "show", ArgsUsage: "FIXTURE", Usage: "print a fixture, to start your own from or to convert it", Action: showFixture,
				Flags: append(fixtureOutputFlags(), &cli.BoolFlag{Name: "defaults", Usage: "fill in the defaults"}),
			},
			{
				Name: "check", ArgsUsage: "FIXTURE...", Usage: "report every mistake, and what will surprise", Action: checkFixtures,
				Flags: []cli.Flag{terrainFlag(), &cli.BoolFlag{Name: "strict", Usage: "fail on warnings too"}, jsonFlag()},
			},
			generateCommand(),
			importCommand(),
			{Name: "schema", Usage: "print the JSON Schema of a fixture, for editors", Action: printFixtureSchema},
		},
	}, linkCommand()}
}

func terrainFlag() cli.Flag {
	return &cli.StringFlag{Name: "terrain", TakesFile: true, Usage: "take the ground from the SRTM tiles in `DIR`"}
}

func listFixtures(_ context.Context, cmd *cli.Command) error {
	if _, err := arguments(cmd, 0, 0); err != nil {
		return err
	}
	reply, err := fixtures.List()
	if err != nil {
		return err
	}
	return show(cmd, reply, func() {
		t := newTable("NAME", "NODES", "DESCRIPTION")
		for _, f := range reply.GetFixtures() {
			t.row(f.GetName(), f.GetNodes(), f.GetDescription())
		}
		t.Flush()
	})
}

func showFixture(_ context.Context, cmd *cli.Command) error {
	args, err := arguments(cmd, 1, 1)
	if err != nil {
		return err
	}
	f, err := fixtures.Load(args[0])
	if err == nil && cmd.Bool("defaults") {
		f, err = fixtures.Resolve(f)
	}
	if err != nil {
		return err
	}
	return writeFixture(cmd, f)
}

// fixtureOutputFlags are the flags of writeFixture.
func fixtureOutputFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "output", Aliases: []string{"o"}, TakesFile: true, Usage: "write to `FILE`, as JSON if it ends in .json"},
		forceFlag(),
		jsonFlag(),
	}
}

func forceFlag() cli.Flag {
	return &cli.BoolFlag{Name: "force", Usage: "replace the file if it exists"}
}

// mayReplace reads forceFlag. A pipe, a device or an empty file has nothing to lose.
func mayReplace(cmd *cli.Command, path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 && !cmd.Bool("force") {
		return apierr.InUse.Errorf("%s exists; --force replaces it", path)
	}
	return nil
}

func writeFixture(cmd *cli.Command, f *pb.Fixture) error {
	path := cmd.String("output")
	data, err := fixtures.Encode(f, cmd.Bool("json") || fixtures.IsJSON(path))
	if err != nil {
		return err
	}
	if path == "" || path == "-" {
		_, err = os.Stdout.Write(data)
		return err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return apierr.Invalid.Errorf("%s is not a plain file; leave out --output to print the fixture", path)
	}
	if err := mayReplace(cmd, path); err != nil {
		return err
	}
	if err := maybe.WriteFile(path, data, 0o644); err != nil {
		return apierr.Invalid.Errorf("cannot write %s: %w", path, err)
	}
	remark("wrote %s to %s", count(len(f.GetNodes()), "node"), path)
	return nil
}

func checkFixtures(_ context.Context, cmd *cli.Command) error {
	args, err := arguments(cmd, 1, many)
	if err != nil {
		return err
	}
	var reports []*fixtures.Report
	var mistakes, warnings int
	for _, name := range args {
		report := &fixtures.Report{File: name, Warnings: []fixtures.Finding{}}
		if file, data, err := fixtures.Source(name); err != nil {
			report.Mistakes = []fixtures.Finding{{Text: err.Error()}}
		} else {
			report = fixtures.Review(file, data, cmd.String("terrain"))
		}
		reports, mistakes, warnings = append(reports, report), mistakes+len(report.Mistakes), warnings+len(report.Warnings)
		if !cmd.Bool("json") {
			printReview(report)
		}
	}
	if cmd.Bool("json") {
		out := json.NewEncoder(os.Stdout)
		out.SetIndent("", "  ")
		if err := out.Encode(map[string]any{"passed": mistakes == 0 && (warnings == 0 || !cmd.Bool("strict")), "fixtures": reports}); err != nil {
			return err
		}
	}
	switch {
	case mistakes > 0:
		return apierr.Invalid.Errorf("found %s", count(mistakes, "mistake"))
	case warnings > 0 && cmd.Bool("strict"):
		return errCheckFailed
	}
	return nil
}

func printReview(r *fixtures.Report) {
	for _, f := range r.Mistakes {
		say("%s: %s", fileAndLine(r.File, f.Line), f.Text)
	}
	for _, f := range r.Warnings {
		say("%s: warning: %s", fileAndLine(r.File, f.Line), f.Text)
	}
	if len(r.Mistakes) == 0 {
		say("%s: %s, no mistakes, %s", r.File, count(r.Nodes, "node"), count(len(r.Warnings), "warning"))
	}
}

func fileAndLine(file string, line int) string {
	if line == 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}

func printFixtureSchema(_ context.Context, cmd *cli.Command) error {
	if _, err := arguments(cmd, 0, 0); err != nil {
		return err
	}
	schema, err := fixtures.Schema()
	if err == nil {
		_, err = os.Stdout.Write(schema)
	}
	return err
}
