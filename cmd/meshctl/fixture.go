package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/google/renameio/v2/maybe"
	"github.com/urfave/cli/v3"

	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server"
)

func fixtureCommands() []*cli.Command {
	return []*cli.Command{{
		Name: "fixture", Usage: "list, show, check, generate, import and calibrate the files that describe a mesh",
		Commands: []*cli.Command{
			{Name: "list", Usage: "list the shipped fixtures", Flags: []cli.Flag{jsonFlag()}, Action: listFixtures},
			{
				Name:      "show",
				ArgsUsage: "FIXTURE",
				Usage:     "print a fixture, to start your own from or to convert it",
				Action:    showFixture,
				Flags:     append(fixtureOutputFlags(), &cli.BoolFlag{Name: "defaults", Usage: "fill in the defaults"}),
			},
			{
				Name:      "check",
				ArgsUsage: "FIXTURE...",
				Usage:     "report every mistake, and what will surprise",
				Action:    checkFixtures,
				Flags:     []cli.Flag{terrainFlag(), &cli.BoolFlag{Name: "strict", Usage: "fail on warnings too"}, jsonFlag()},
			},
			generateCommand(),
			importCommand(),
			calibrateCommand(),
			{Name: "schema", Usage: "print the JSON Schema of a fixture, for editors", Action: printFixtureSchema},
		},
	}, linkCommand()}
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

// fixtureService is called in this process, so that the commands need no daemon and no home,
// and their files need not fit in a request.
func fixtureService(cmd *cli.Command) pb.FixturesServer {
	return server.Fixtures{Terrain: cmd.String("terrain")}
}

// sourceOf reads a file or, if there is none, the shipped fixture with that name.
func sourceOf(pathOrName string) (*pb.FixtureSource, error) {
	file, data, err := fixtures.Source(pathOrName)
	return &pb.FixtureSource{Fixture: file, Data: data}, err
}

func showFixture(ctx context.Context, cmd *cli.Command) error {
	args, err := arguments(cmd, 1, 1)
	if err != nil {
		return err
	}
	source, err := sourceOf(args[0])
	if err != nil {
		return err
	}
	req := &pb.FixturesReadRequest{Source: source, Defaults: cmd.Bool("defaults"), Form: formOf(cmd)}
	reply, err := fixtureService(cmd).Read(ctx, req)
	if err != nil {
		return err
	}
	return writeFixture(cmd, reply)
}

// fixtureOutputFlags are the flags of writeFixture.
func fixtureOutputFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{
			Name:      "output",
			Aliases:   []string{"o"},
			TakesFile: true,
			Usage:     "write to `FILE`, as JSON if it ends in .json",
		},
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

// formOf reads fixtureOutputFlags.
func formOf(cmd *cli.Command) pb.FixtureForm {
	if cmd.Bool("json") || fixtures.IsJSON(cmd.String("output")) {
		return pb.FixtureForm_FIXTURE_FORM_JSON
	}
	return pb.FixtureForm_FIXTURE_FORM_YAML
}

func writeFixture(cmd *cli.Command, f *pb.FixtureReply) error {
	path, data := cmd.String("output"), []byte(f.GetText())
	if path == "" || path == "-" {
		_, err := os.Stdout.Write(data)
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
	remark("wrote %s to %s", count(f.GetNodes(), "node"), path)
	return nil
}

func checkFixtures(ctx context.Context, cmd *cli.Command) error {
	args, err := arguments(cmd, 1, many)
	if err != nil {
		return err
	}
	var reports []*pb.FixtureReport
	var mistakes, warnings int
	for _, name := range args {
		report := checkFixture(ctx, cmd, name)
		reports = append(reports, report)
		mistakes += len(report.GetMistakes())
		warnings += len(report.GetWarnings())
		if !cmd.Bool("json") {
			printReview(report)
		}
	}
	switch {
	case mistakes > 0:
		err = apierr.Invalid.Errorf("found %s", count(mistakes, "mistake"))
	case warnings > 0 && cmd.Bool("strict"):
		err = errCheckFailed
	}
	if cmd.Bool("json") {
		return cmp.Or(printReviewsAsJSON(reports, err == nil), err)
	}
	return err
}

// checkFixture takes a file that cannot be read for one more mistake, so that the others are still checked.
func checkFixture(ctx context.Context, cmd *cli.Command, name string) (report *pb.FixtureReport) {
	source, err := sourceOf(name)
	if err == nil {
		report, err = fixtureService(cmd).Check(ctx, &pb.FixturesCheckRequest{Source: source})
	}
	if err != nil {
		return &pb.FixtureReport{File: name, Mistakes: []*pb.FixtureReport_Finding{{Text: err.Error()}}}
	}
	return report
}

func printReviewsAsJSON(reports []*pb.FixtureReport, passed bool) (err error) {
	encoded := make([]json.RawMessage, len(reports))
	for i, report := range reports {
		if encoded[i], err = codec.Marshal(report); err != nil {
			return err
		}
	}
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	return out.Encode(map[string]any{"passed": passed, "fixtures": encoded})
}

func printReview(r *pb.FixtureReport) {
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

func fileAndLine(file string, line uint32) string {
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
