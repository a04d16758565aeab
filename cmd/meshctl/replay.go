package main

import (
	"context"
	"slices"

	"github.com/urfave/cli/v3"
	"google.golang.org/protobuf/types/known/durationpb"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/workflows"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server"
)

func replayCommand() *cli.Command {
	return &cli.Command{
		Name:        "replay",
		Usage:       "run a recorded session again from its journal, without the app",
		ArgsUsage:   "RECORDING",
		Description: "RECORDING is an id from `meshctl recordings`, or a recording's directory. It fails if the run comes out otherwise.",
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "until", Usage: "stop at this simulated `TIME`"},
			&cli.BoolFlag{Name: "serve", Usage: "then hand the world to a live app"},
			&cli.StringFlag{
				Name:  "firmware",
				Usage: "run `NAME` in place of the recorded builds, to see where it first differs",
			},
			jsonFlag(),
		}, endpointFlags()),
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if cmd.Bool("serve") {
				return withUsualDaemon(&server.Config{}, replay)(ctx, cmd)
			}
			return withPrivateDaemon(replay)(ctx, cmd)
		},
	}
}

func replay(ctx context.Context, cmd *cli.Command, daemon *meshbench.Workbench) error {
	args, err := arguments(cmd, 1, 1)
	if err != nil {
		return err
	}
	requests, err := endpointsOf(cmd)
	if err != nil {
		return err
	}
	until, err := durationOf(cmd, "until")
	if err != nil {
		return err
	}
	spec := &pb.SessionSpec{
		Replay:   &pb.Replay{Recording: meshbench.Locate(args[0])},
		Firmware: meshbench.FirmwareName(cmd.String("firmware")),
	}
	if cmd.IsSet("until") {
		spec.Replay.Until = durationpb.New(until)
	}
	wb, verdict, err := workflows.Replay(ctx, daemon, spec)
	if err != nil {
		return err
	}
	defer wb.Close()
	if !cmd.Bool("serve") { // serving prints them
		printWarnings(wb.Started().GetWarnings())
	}
	if err := conclude(
		cmd,
		verdict,
		verdict.GetSame() || cmd.Bool("serve"),
		func() { printReplay(verdict) },
	); err != nil ||
		!cmd.Bool("serve") {
		return err
	}
	return holdOpen(ctx, wb, requests)
}

func printReplay(v *pb.VerifyResponse) {
	say(
		"Replayed %v of %s on firmware %s, as recording %s.",
		v.GetNow().AsDuration(),
		v.GetOriginal(),
		v.GetFirmware(),
		v.GetRecording(),
	)
	say("digest %s, app digest %s", v.GetDigest(), v.GetAppDigest())
	printVerdicts(v.GetVerdicts())
	switch {
	case v.GetSame():
		say("The same on air, and the same bytes toward the app.")
	case v.GetDifference() == "":
		say("Nothing could be compared: the records up to there were trimmed or are lost.")
	default:
		say("It differs from the recording, first here:\n%s", v.GetDifference())
	}
}
