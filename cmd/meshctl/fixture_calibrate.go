package main

import (
	"context"
	"fmt"

	"github.com/urfave/cli/v3"

	"github.com/meshbenchd/meshbench/fixtures/importer"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server"
)

func calibrateCommand() *cli.Command {
	return &cli.Command{
		Name: "calibrate", ArgsUsage: "FIXTURE [MEASUREMENTS...]", Action: calibrateFixture,
		Usage: "fit the path loss to the fixture's links, packet captures and range tests, and report its error",
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "node", Usage: "the `NODE` that stood still in a range test, if that is not plain"},
			&cli.StringFlag{
				Name: "mobile", DefaultText: "the first other companion",
				Usage: "the `NODE` whose height, antenna and power the end that moved had",
			},
			terrainFlag(),
		}, fixtureOutputFlags()...),
	}
}

func calibrateFixture(ctx context.Context, cmd *cli.Command) error {
	args, err := arguments(cmd, 1, many)
	if err != nil {
		return err
	}
	source, err := sourceOf(args[0])
	if err != nil {
		return err
	}
	measurements, closeAll, err := importer.Open(args[1:]...)
	if err != nil {
		return err
	}
	defer closeAll()
	req := &pb.FixturesCalibrateRequest{
		Source: source, Node: cmd.String("node"), Mobile: cmd.String("mobile"), Form: formOf(cmd),
	}
	reply, err := server.Fixtures{Terrain: cmd.String("terrain")}.CalibrateTo(ctx, req, measurements)
	for _, warning := range reply.GetWarnings() {
		remark("%s", warning)
	}
	if err != nil {
		return err
	}
	printCalibration(reply)
	return writeFixture(cmd, reply.GetFixture())
}

func printCalibration(reply *pb.FixturesCalibrateResponse) {
	measured, fit := count(reply.GetLinks(), "link"), reply.GetAir().GetFit()
	if reply.GetSaturated() > 0 {
		measured += fmt.Sprintf(" (%d at the SNR's ceiling)", reply.GetSaturated())
	}
	remark("fitted to %s, %g to %g km long: exponent %.2f, offset %+.1f dB, shadowing %.1f dB", measured,
		fit.GetNearestKm(), fit.GetFarthestKm(), fit.GetExponent(), fit.GetOffsetDb(), reply.GetAir().GetShadowingDb())
	line := func(of string, e *pb.FixturesCalibrateResponse_Error) {
		remark("  %5.1f dB RMS, bias %+5.1f  %s", e.GetRmsDb(), e.GetBiasDb(), of)
	}
	remark("error on held-out links, each fifth after a fit to the rest; a positive bias is too much loss:")
	line("the fit's median, which also counts the links too weak to be logged", reply.GetHeldOut())
	line("the fit, given that a link was heard", reply.GetHeldOutHeard())
	line("a log-distance line", reply.GetLogDistance())
	line("the fixture as it was", reply.GetBefore())
}
