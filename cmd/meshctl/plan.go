package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/urfave/cli/v3"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/clients/go/workflows/plan"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/fixtures/importer"
	"github.com/meshbenchd/meshbench/fixtures/planner"
	"github.com/meshbenchd/meshbench/fixtures/survey"
	"github.com/meshbenchd/meshbench/internal/files"
	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func planCommand() *cli.Command {
	const goal, repeaters, trial = "What to cover", "The new repeaters", "The trial with traffic"
	return &cli.Command{
		Name:                      "plan",
		DisableSliceFlagSeparator: true,
		Usage:                     "find where new repeaters add the most coverage, and try the best plans with the fixture's traffic",
		Description: "It covers all within 15 km of a node unless told otherwise, and writes the best plan that passes " +
			"its trial. If none does, it writes nothing, and exits with 1. A fixture without traffic gets no trial.",
		Flags: slices.Concat(without(specFlags(), "seed", "speed", "lockstep"), []cli.Flag{
			&cli.Int32Flag{Name: "add", Value: 1, Usage: "add `N` repeaters; 0 only names the mesh's weak points"},
			&cli.StringFlag{
				Name: "output", Aliases: []string{"o"}, TakesFile: true,
				Usage: "write the new fixture to `FILE`, as JSON if it ends in .json",
			},
			&cli.Uint32Flag{Name: "pick", HideDefault: true, Usage: "write plan `K`, whatever its trial shows"},
			forceFlag(), jsonFlag(),

			&cli.StringFlag{Name: "bbox", Category: goal, Usage: "the area within `SOUTH,WEST,NORTH,EAST`"},
			&cli.StringFlag{Name: "near", Category: goal, Usage: "the area within --radius of `LAT,LON`"},
			&cli.StringFlag{Name: "radius", Category: goal, Usage: "the `DISTANCE` for --near, such as 30km or 20mi"},
			&cli.StringSliceFlag{
				Name: "points", Category: goal, TakesFile: true, Usage: "the places in a `FILE` that fixture import reads",
			},

			&cli.StringSliceFlag{
				Name: "sites", Category: repeaters, TakesFile: true,
				Usage: "choose among the places in such a `FILE`, and not from the high ground",
			},
			&cli.FloatFlag{
				Name: "mast", Category: repeaters, DefaultText: "the median of the mesh's repeaters",
				Usage: "put their antennas `METRES` above the ground",
			},
			&cli.FloatFlag{
				Name: "link-margin", Category: repeaters, Value: 6, Usage: "have their links to the mesh spare `DB`",
			},
			&cli.StringFlag{
				Name: "reach", Category: repeaters, DefaultText: "30km for an area over terrain, else 100km",
				Usage: "count coverage up to this `DISTANCE` from each site",
			},

			&cli.Int32Flag{Name: "plans", Category: trial, Value: 3, Usage: "try the best `N` plans"},
			&cli.StringFlag{Name: "seeds", Category: trial, Value: "1..20", Usage: "run each with the `SEEDS`"},
			&cli.StringFlag{
				Name: "for", Category: trial, DefaultText: "the fixture's duration", Usage: "run each for this `DURATION`",
			},
			&cli.IntFlag{Name: "jobs", Category: trial, DefaultText: "one for two cores", Usage: "run `N` seeds at once"},
		}, handheldFlags()),
		Action: withPrivateDaemon(planRepeaters),
	}
}

// planRepeaters searches in this process, since no request can name a directory of terrain.
func planRepeaters(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	if err := checkPlanFlags(cmd); err != nil {
		return err
	}
	trial, err := planTrialOf(ctx, cmd, wb)
	if err != nil {
		return err
	}
	f, ground := trial.Spec.GetDefinition(), survey.Terrain{Dir: trial.Spec.GetTerrain()}
	if cmd.Int32("add") == 0 {
		return showWeakPoints(ctx, cmd, f, ground)
	}
	req, err := searchRequestOf(cmd)
	if err != nil {
		return err
	}
	bar := progress{logged: time.Now()}
	defer bar.clear()
	search, err := planner.Search(ctx, f, ground, req, func(done, total int) {
		bar.update("%d of %d sites mapped", done, total)
	})
	if err != nil {
		return err
	}
	if found := len(search.GetPlans()); int(cmd.Uint32("pick")) > found {
		return apierr.Invalid.Errorf("--pick %d: the search found %s", cmd.Uint32("pick"), count(found, "plan"))
	}
	trial.Progress = func(done, total int) { bar.update("%d of %d runs", done, total) }
	result, err := trial.Run(ctx, wb, search)
	if err != nil {
		return err
	}
	bar.clear()
	printWarnings(slices.Concat(search.GetWarnings(), result.GetWarnings()))
	if err := show(cmd, result, func() { printPlans(result) }); err != nil {
		return err
	}
	return writePlan(cmd, result)
}

// checkPlanFlags finds, before minutes of work, what would keep its result from being written.
func checkPlanFlags(cmd *cli.Command) error {
	if _, err := arguments(cmd, 0, 0); err != nil {
		return err
	}
	path := cmd.String("output")
	_, noFolder := os.Stat(filepath.Dir(path))
	switch {
	case cmd.IsSet("pick") && (path == "" || cmd.Uint32("pick") == 0):
		return apierr.Invalid.Errorf("--pick takes the number of a plan, from 1, and needs --output to write it to")
	case path == "":
		return nil
	case path == "-":
		return apierr.Invalid.Errorf("the report goes to standard output, so --output needs a file")
	case cmd.Int32("add") == 0:
		return apierr.Invalid.Errorf("--add 0 changes nothing, so there is nothing to write; leave out --output")
	case noFolder != nil:
		return apierr.Invalid.Errorf("cannot write %s: %w", path, noFolder)
	}
	return mayReplace(cmd, path)
}

func planTrialOf(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) (t plan.Trial, err error) {
	t.Jobs = cmd.Int("jobs")
	t.Seeds, err = workflows.ParseSeeds(cmd.String("seeds"))
	if err != nil {
		return t, err
	}
	if len(t.Seeds) < 2 { // a comparison would say so only after the search
		return t, apierr.Invalid.Errorf("a trial needs two seeds or more for its intervals, such as 1..20")
	}
	t.For, err = durationOf(cmd, "for")
	if err != nil {
		return t, err
	}
	t.Spec, err = specOf(ctx, cmd, wb)
	return t, err
}

func searchRequestOf(cmd *cli.Command) (req *pb.PlannerSearchRequest, err error) {
	req = &pb.PlannerSearchRequest{
		Add: new(cmd.Int32("add")), Plans: new(cmd.Int32("plans")), LinkMarginDb: new(cmd.Float("link-margin")),
		Bbox: cmd.String("bbox"), Near: cmd.String("near"), Radius: cmd.String("radius"),
		MastM: floatIfSet(cmd, "mast"), Handheld: handheldOf(cmd),
	}
	req.ReachKm, err = kmOf(cmd, "reach", "km")
	if err != nil {
		return nil, err
	}
	req.Points, err = placeFiles(cmd.StringSlice("points"))
	if err != nil {
		return nil, err
	}
	req.Sites, err = placeFiles(cmd.StringSlice("sites"))
	return req, err
}

func placeFiles(paths []string) (all []*pb.FixturesImportRequest_File, err error) {
	for _, path := range paths {
		data, err := files.Read(path, importer.MaxFileBytes)
		if err != nil {
			return nil, err
		}
		all = append(all, &pb.FixturesImportRequest_File{Name: text.Valid(path), Data: data})
	}
	return all, nil
}

func showWeakPoints(ctx context.Context, cmd *cli.Command, f *pb.Fixture, ground survey.Terrain) error {
	reply, err := planner.Survey(ctx, f, ground, &pb.PlannerSurveyRequest{Strongest: 1})
	if err != nil {
		return err
	}
	printWarnings(reply.GetWarnings())
	search := &pb.SiteSearch{WeakPoints: reply.GetWeakPoints(), Warnings: reply.GetWarnings()}
	result := &pb.PlanResult{Format: plan.Format, Search: search}
	return show(cmd, result, func() { printWeakPoints(reply.GetWeakPoints()) })
}

func writePlan(cmd *cli.Command, r *pb.PlanResult) error {
	number, path := cmp.Or(cmd.Uint32("pick"), r.GetChosen()), cmd.String("output")
	switch {
	case number == 0:
		remark("no plan passed its trial, so none was written; --plans tries more, and --pick writes one all the same")
		return errCheckFailed
	case path == "":
		return nil
	}
	f := plan.Fixture(r, int(number))
	data, err := fixtures.Encode(f, fixtures.IsJSON(path))
	if err != nil {
		return err
	}
	remark("writing plan %d", number)
	return writeFixture(cmd, &pb.FixtureReply{Text: string(data), Nodes: uint32(len(f.GetNodes()))})
}
