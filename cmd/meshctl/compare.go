package main

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"
	"google.golang.org/protobuf/proto"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/clients/go/workflows/compare"
	"github.com/meshbenchd/meshbench/clients/go/workflows/report"
	"github.com/meshbenchd/meshbench/fixtures"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func compareCommand() *cli.Command {
	return &cli.Command{
		Name:        "compare",
		Usage:       "run two builds, settings or fixtures on the same seeds, and report the differences",
		Description: "--fixture and --firmware are for both arms. An arm's own flags win.",
		Flags: slices.Concat(without(specFlags(), "seed"), armFlags("a"), armFlags("b"), []cli.Flag{
			&cli.StringFlag{Name: "seeds", Value: "1..30", Usage: "run both arms with each of the `SEEDS`"},
			&cli.StringFlag{
				Name:        "for",
				DefaultText: "the fixture's duration",
				Usage:       "run each for this `DURATION` of simulated time",
			},
			&cli.IntFlag{Name: "jobs", DefaultText: "one for two cores", Usage: "run `N` seeds at once, each in both arms"},
			&cli.StringFlag{Name: "html", TakesFile: true, Usage: "write a report with plots to `FILE`"},
			jsonFlag(),
		}),
		Action: withPrivateDaemon(compareArms),
	}
}

const settingUsage = "give every repeater the console `LINE`, or every node if it tunes the radio; " +
	"or others with NODE: LINE, ROLE: LINE or all: LINE; give it again for more"

func armFlags(arm string) []cli.Flag {
	category := "Arm " + strings.ToUpper(arm)
	return []cli.Flag{
		&cli.StringFlag{
			Name:      arm + "-fixture",
			Category:  category,
			TakesFile: true,
			Usage:     "this arm's fixture `FILE` or name",
		},
		&cli.StringFlag{Name: arm + "-firmware", Category: category, Usage: "this arm's firmware `NAME` or directory"},
		&cli.StringSliceFlag{Name: arm + "-setting", Category: category, Usage: settingUsage},
	}
}

func armOf(
	ctx context.Context,
	cmd *cli.Command,
	wb *meshbench.Workbench,
	both *pb.SessionSpec,
	name string,
) (arm compare.Arm, err error) {
	arm = compare.Arm{Spec: proto.CloneOf(both), Settings: cmd.StringSlice(name + "-setting")}
	spec := arm.Spec
	spec.Firmware = cmp.Or(meshbench.FirmwareName(cmd.String(name+"-firmware")), spec.GetFirmware())
	if fixture := cmd.String(name + "-fixture"); fixture != "" {
		spec.Definition, err = fixtures.Load(fixture)
	}
	if err == nil && cmd.Bool("pull") {
		err = pullIfMissing(ctx, wb, cmp.Or(spec.GetFirmware(), spec.GetDefinition().GetFirmware()))
	}
	return arm, err
}

func comparisonOf(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) (c compare.Comparison, err error) {
	c.Jobs = cmd.Int("jobs")
	if _, err := arguments(cmd, 0, 0); err != nil {
		return c, err
	}
	if c.Seeds, err = workflows.ParseSeeds(cmd.String("seeds")); err != nil {
		return c, err
	}
	if c.For, err = durationOf(cmd, "for"); err != nil {
		return c, err
	}
	both, err := specOf(ctx, cmd, wb)
	if err != nil {
		return c, err
	}
	c.A, err = armOf(ctx, cmd, wb, both, "a")
	if err == nil {
		c.B, err = armOf(ctx, cmd, wb, both, "b")
	}
	return c, err
}

func compareArms(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	c, err := comparisonOf(ctx, cmd, wb)
	if err != nil {
		return err
	}
	if os.Getenv("MESHBENCH_ADDR") == "" {
		remark("To reach the arms' sessions while they run: export MESHBENCH_ADDR=%s", shellLine([]string{wb.Addr()}))
	}
	bar := progress{logged: time.Now()}
	c.Progress = func(done, total int) { bar.update("%d of %d runs", done, total) }
	result, err := c.Run(ctx, wb)
	bar.clear()
	if err != nil {
		return err
	}
	printWarnings(result.GetWarnings())
	if err := show(cmd, result, func() { printComparison(result) }); err != nil || cmd.String("html") == "" {
		return err
	}
	page, err := compare.HTML(result)
	if err != nil {
		return err
	}
	return report.WriteFile(cmd.String("html"), page)
}

func printComparison(r *pb.CompareResult) {
	for i, arm := range []*pb.CompareArm{r.GetA(), r.GetB()} {
		say(
			"%c  %s",
			'A'+i,
			strings.Join(slices.Concat([]string{arm.GetFixture(), "firmware " + arm.GetFirmware()}, arm.GetSettings()), ", "),
		)
		if failed := arm.GetFailedSeeds(); len(failed) > 0 {
			say("   %d of its runs failed a check, the first with seed %d", len(failed), failed[0])
		}
	}
	say("")
	printDifferences(r)
	say("\n%s in %.2fs", count(len(r.GetA().GetRuns()), "seed"), r.GetWallS())
	if r.GetIdentical() {
		say("\nBoth arms gave identical runs. %s", r.GetLikelyCause())
	}
}

func printDifferences(r *pb.CompareResult) {
	t := newTable("", "A", "B", "B - A", "95% INTERVAL", "")
	for _, row := range compare.Rows(r) {
		t.row(row.Title, row.A, row.B, row.Change, row.Interval, row.Verdict)
	}
	t.Flush()
	for i, note := range compare.Notes(r) {
		if i == 0 {
			say("")
		}
		say("[%d] %s", i+1, note)
	}
}
