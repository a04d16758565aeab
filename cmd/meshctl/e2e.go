package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/workflows/e2e"
	"github.com/meshbenchd/meshbench/clients/go/workflows/e2e/android"
	"github.com/meshbenchd/meshbench/clients/go/workflows/e2e/web"
	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func loopCommands() []*cli.Command {
	return []*cli.Command{{
		Name:      "e2e",
		Usage:     "test an app and its radio against each other, in closed loops",
		ArgsUsage: "--android | --web URL | -- DRIVER...",
		Description: "A DRIVER is a program of yours that works the app. It is run with one more argument or two: " +
			"start ADDR, send TEXT, rename NAME, tak-connect ADDR, tak-send CALLSIGN, messages, nodes, tak, capture DIR or stop. " +
			"It exits with 77 for those that it lacks.",
		Flags: slices.Concat([]cli.Flag{
			&cli.StringSliceFlag{
				Name:        "loop",
				DefaultText: "all that apply",
				Usage:       "run only these `LOOPS`: " + strings.Join(e2e.Names(), ", "),
			},
			&cli.StringFlag{Name: "node", DefaultText: "the served or the first companion", Usage: "the app's `NODE`"},
			&cli.StringFlag{Name: "peer", DefaultText: "the nearest companion", Usage: "the `NODE` at the other end"},
			&cli.BoolFlag{
				Name:  "direct",
				Usage: "exchange direct messages with the peer, in place of those on the first channel",
			},
			&cli.StringFlag{
				Name: "kind", DefaultText: "tcp, or as it is served; serial for --web",
				Usage: "the `TRANSPORT`: tcp, serial, ble, ws or http",
			},
			&cli.StringFlag{
				Name:        "listen",
				DefaultText: "a free port on loopback",
				Usage:       "for tcp, ws and http: listen at `ADDR`",
			},
			&cli.StringFlag{Name: "deadline", DefaultText: "20s, 30s or 45s", Usage: "use this `DURATION` for every deadline"},
			&cli.StringFlag{
				Name:        "patience",
				DefaultText: codec.FormatDuration(e2e.DefaultPatience),
				Usage:       "give the app this `DURATION` to connect at first, and the driver for each call",
			},
			&cli.StringFlag{
				Name:      "out",
				Value:     e2e.DefaultOut,
				TakesFile: true,
				Usage:     "leave a folder for each failure in `DIR`",
			},
			&cli.BoolFlag{Name: "android", Usage: "work the Meshtastic app on an emulator or a phone, through adb"},
			&cli.StringFlag{
				Name:    "serial",
				Sources: cli.EnvVars("ANDROID_SERIAL"),
				Usage:   "for --android: the `DEVICE`, where adb has several",
			},
			&cli.StringFlag{Name: "package", Usage: "for --android: the app's `ID`, where several builds are installed"},
			&cli.StringFlag{Name: "adb", Value: "adb", TakesFile: true, Usage: "for --android: the adb `PROGRAM`"},
			&cli.StringFlag{Name: "web", Usage: "work the web app at `URL` in Chromium"},
			&cli.StringFlag{
				Name: "steps", DefaultText: "those for Meshtastic's client", TakesFile: true,
				Usage: "for --web: the `FILE` that says how the app is worked",
			},
			&cli.StringFlag{
				Name: "chromium", DefaultText: "Chromium or Chrome on PATH", TakesFile: true,
				Usage: "for --web: the browser's `PROGRAM`",
			},
			&cli.BoolFlag{
				Name:  "running",
				Usage: "use the session that is running, with any real radios, in place of a fixture",
			},
			sessionFlag(),
		}, specFlags(), []cli.Flag{junitFlag(), jsonFlag()}),
		Action: runLoops,
	}}
}

func runLoops(ctx context.Context, cmd *cli.Command) error {
	plan, err := loopPlanOf(cmd)
	if err != nil {
		return err
	}
	own := slices.IndexFunc(specFlags(), func(f cli.Flag) bool { return cmd.IsSet(f.Names()[0]) })
	if own >= 0 && cmd.Bool("running") {
		return apierr.Invalid.Errorf(
			"--%s is for a session of its own, and cannot go with --running",
			specFlags()[own].Names()[0],
		)
	}
	var result *pb.LoopsResult
	do := withCommandDaemon(func(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
		spec, err := specOf(ctx, cmd, wb)
		if err == nil {
			result, err = e2e.Run(ctx, wb, spec, plan)
		}
		return err
	})
	if cmd.Bool("running") || own < 0 && cmd.String("session") != "" {
		do = withDaemon(func(ctx context.Context, _ *cli.Command, wb *meshbench.Workbench) (err error) {
			result, err = e2e.RunIn(ctx, wb, plan)
			return err
		})
	}
	if err := do(ctx, cmd); err != nil {
		return err
	}
	return conclude(cmd, result, result.GetPassed(), func() { printLoops(result) }, e2e.Suite(result))
}

func loopPlanOf(cmd *cli.Command) (plan e2e.Plan, err error) {
	plan = e2e.Plan{
		Endpoint: &pb.ServeRequest{Node: cmd.String("node"), Listen: cmd.String("listen")},
		Peer:     cmd.String("peer"), Direct: cmd.Bool("direct"), Out: cmd.String("out"),
	}
	for _, list := range cmd.StringSlice("loop") {
		for name := range strings.SplitSeq(list, ",") {
			plan.Loops = append(plan.Loops, strings.TrimSpace(name))
		}
	}
	if cmd.IsSet("kind") {
		if plan.Endpoint.Kind, err = codec.ParseWord[pb.EndpointKind](cmd.String("kind")); err != nil {
			return plan, fmt.Errorf("--kind: %w", err)
		}
	}
	if plan.Deadline, err = durationOf(cmd, "deadline"); err != nil {
		return plan, err
	}
	if plan.Patience, err = durationOf(cmd, "patience"); err != nil {
		return plan, err
	}
	tell := say
	if cmd.Bool("json") {
		tell = remark
	}
	plan.Judged = func(l *pb.LoopResult) {
		tell("%s", text.Printable(e2e.Line(l)))
		if l.GetVerdict() == pb.LoopVerdict_LOOP_VERDICT_FAIL {
			tell("  %s", text.Printable(l.GetDetail()))
		}
		if l.GetFolder() != "" {
			tell("  see %s", l.GetFolder())
		}
	}
	plan.Warned = func(warning string) { printWarnings([]string{warning}) }
	plan.Driver, err = driverOf(cmd, plan.Endpoint)
	return plan, err
}

// driverOf returns the app's driver, and has the endpoint suit it.
func driverOf(cmd *cli.Command, endpoint *pb.ServeRequest) (e2e.Driver, error) {
	given := []bool{cmd.Args().Present(), cmd.Bool("android"), cmd.IsSet("web")}
	given = slices.DeleteFunc(given, func(is bool) bool { return !is })
	switch {
	case cmd.Args().Present() && !slices.Contains(os.Args, "--"):
		return nil, apierr.Invalid.Errorf(
			"%q is no flag; name a loop with --loop, and put -- before a driver",
			cmd.Args().First(),
		)
	case len(given) != 1:
		return nil, apierr.Invalid.Errorf("give either --android, or --web and a URL, or -- and a driver of your own")
	case cmd.IsSet("web"):
		return webDriverOf(cmd, endpoint)
	case cmd.IsSet("steps") || cmd.IsSet("chromium"):
		return nil, apierr.Invalid.Errorf("--steps and --chromium go with --web")
	case cmd.Bool("android"):
		return &android.Meshtastic{
			Device:  android.Device{ADB: cmd.String("adb"), Serial: cmd.String("serial")},
			Package: cmd.String("package"),
		}, nil
	}
	return &e2e.Command{Args: cmd.Args().Slice()}, nil
}

func webDriverOf(cmd *cli.Command, endpoint *pb.ServeRequest) (e2e.Driver, error) {
	steps, err := web.LoadSteps(cmd.String("steps"))
	if err != nil {
		return nil, err
	}
	way := web.Serial
	if cmd.IsSet("kind") {
		way = web.Way(codec.Word(endpoint.GetKind()))
	}
	app, err := web.New(cmd.String("web"), steps, way)
	if err != nil {
		return nil, err
	}
	app.Chromium = cmd.String("chromium")
	app.Ask(endpoint)
	return app, nil
}

func printLoops(r *pb.LoopsResult) {
	counts := map[pb.LoopVerdict]int{}
	for _, l := range r.GetLoops() {
		counts[l.GetVerdict()]++
	}
	for _, problem := range r.GetProblems() {
		say("FAIL %s", problem)
	}
	say(
		"\n%s at %s, seed %d, firmware %s, recording %s",
		r.GetFixture(),
		r.GetNode(),
		r.GetSeed(),
		r.GetFirmware(),
		r.GetRecording(),
	)
	say(
		"%d passed, %d failed, %d skipped",
		counts[pb.LoopVerdict_LOOP_VERDICT_PASS],
		counts[pb.LoopVerdict_LOOP_VERDICT_FAIL],
		counts[pb.LoopVerdict_LOOP_VERDICT_SKIP],
	)
}
