package main

import (
	"context"

	"github.com/urfave/cli/v3"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/fixtures/importer"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func observerFlag() cli.Flag {
	return &cli.StringFlag{
		Name: "observer", DefaultText: "the one that heard the most",
		Usage: "play what the capture's observer `NAME` heard; the start of its key will do",
	}
}

// servedCaptureFlags are those of servedCapture.
func servedCaptureFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{
			Name: "play", TakesFile: true,
			Usage: "play the MeshCore packet capture in `FILE` to the first served node, once its app is ready",
		},
		observerFlag(),
	}
}

// servedCapture returns nil if there is none to play.
func servedCapture(ctx context.Context, cmd *cli.Command, node string) (*pb.PlayCaptureRequest, error) {
	switch {
	case cmd.IsSet("play"):
		return captureRequest(ctx, cmd, cmd.String("play"), node)
	case cmd.IsSet("observer"):
		return nil, apierr.Invalid.Errorf("--observer needs a capture; name one with --play")
	}
	return nil, nil
}

// captureRequest reads the file here, since it may be larger than a request.
func captureRequest(ctx context.Context, cmd *cli.Command, path, node string) (*pb.PlayCaptureRequest, error) {
	sources, closeAll, err := importer.Open(path)
	if err != nil {
		return nil, err
	}
	defer closeAll()
	packets, remarks, err := importer.ReadHeard(ctx, sources[0], cmd.String("observer"))
	for _, text := range remarks {
		remark("%s: %s", path, text)
	}
	return &pb.PlayCaptureRequest{Node: node, Packets: packets}, err
}

func playCaptureCommand() *cli.Command {
	flags := append(requestFlags(&pb.StopRequest{}), observerFlag(),
		&cli.FloatFlag{Name: "speed", Value: 1, Usage: "divide the gaps between packets by `N`"},
		&cli.BoolFlag{Name: "at-once", Usage: "start now, and do not wait for an app"},
		&cli.BoolFlag{Name: "wait", Usage: "wait until the capture has ended"},
	)
	return inSession("capture", "FILE", "play a packet capture to a MeshCore node", 1, 1, playCapture, flags...)
}

func playCapture(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	if cmd.Float("speed") == 0 {
		return apierr.Invalid.Errorf("--speed must be more than 0")
	}
	req, err := captureRequest(ctx, cmd, cmd.Args().First(), cmd.String("node"))
	if err != nil {
		return err
	}
	req.Speed, req.AtOnce = cmd.Float("speed"), cmd.Bool("at-once")
	state, err := wb.Load.PlayCapture(ctx, req)
	if err != nil {
		return err
	}
	printWarnings(state.GetWarnings())
	return followStream(ctx, cmd, wb, state)
}
