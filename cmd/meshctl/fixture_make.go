package main

import (
	"context"
	"strings"

	"github.com/urfave/cli/v3"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/fixtures/generate"
	"github.com/meshbenchd/meshbench/fixtures/importer"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func protocolFlag() cli.Flag {
	return &cli.StringFlag{Name: "protocol", Usage: "the mesh's `PROTOCOL`: meshcore (the default) or meshtastic"}
}

func generateCommand() *cli.Command {
	return &cli.Command{
		Name:      "generate",
		ArgsUsage: strings.Join(generate.Shapes(), "|"),
		Usage:     "make a mesh of any size",
		Action:    generateFixture,
		Flags: append([]cli.Flag{
			&cli.Int32Flag{Name: "nodes", Value: 20, Usage: "make `N` nodes in all"},
			&cli.Int32Flag{
				Name:        "companions",
				DefaultText: "2, or one in ten where there are positions",
				Usage:       "make `N` of them companions",
			},
			&cli.Uint64Flag{Name: "seed", Value: 1, Usage: "lay the mesh out by seed `N`"},
			&cli.FloatFlag{
				Name:        "spacing",
				DefaultText: "12, or 30 between clusters",
				Usage:       "put repeaters `KM` apart on average",
			},
			&cli.StringFlag{Name: "flood-every", Value: "1m", Usage: "send a channel message each `DURATION`; 0 is no traffic"},
			&cli.StringFlag{Name: "duration", Usage: "have a test run for `DURATION`"},
			protocolFlag(),
		}, fixtureOutputFlags()...),
	}
}

func generateFixture(ctx context.Context, cmd *cli.Command) error {
	args, err := arguments(cmd, 1, 1)
	if err != nil {
		return err
	}
	floodEvery, err := codec.ParseDuration(cmd.String("flood-every"))
	if err != nil {
		return apierr.Invalid.Errorf("--flood-every: %w", err)
	}
	duration, err := durationOf(cmd, "duration")
	if err != nil {
		return err
	}
	reply, err := fixtureService(cmd).Generate(ctx, &pb.FixturesGenerateRequest{
		Shape: args[0], Nodes: new(cmd.Int32("nodes")), Companions: cmd.Int32("companions"),
		Seed: new(cmd.Uint64("seed")), SpacingKm: cmd.Float("spacing"), Protocol: cmd.String("protocol"),
		FloodEvery: durationpb.New(floodEvery), Duration: durationpb.New(duration), Form: formOf(cmd),
	})
	if err != nil {
		return err
	}
	return writeFixture(cmd, reply)
}

func importCommand() *cli.Command {
	return &cli.Command{
		Name: "import", ArgsUsage: "FILE...", Action: importFixture,
		Usage: "make a fixture from node lists, an app's export, map files, other simulators' models or a packet capture",
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "bbox", Usage: "keep the nodes within `SOUTH,WEST,NORTH,EAST`"},
			&cli.StringFlag{Name: "near", Usage: "keep the nodes within --radius of `LAT,LON`"},
			&cli.StringFlag{Name: "radius", Usage: "the `DISTANCE` for --near, such as 30km or 20mi"},
			&cli.StringFlag{Name: "role", DefaultText: "repeater", Usage: "the `ROLE` of a row that states none"},
			&cli.StringSliceFlag{Name: "region", Usage: "look for the region `NAME` in a capture; may be repeated"},
			&cli.StringFlag{Name: "name", Usage: "the fixture's `NAME`; that of its file by default"},
			&cli.BoolFlag{Name: "verbose", Usage: "list every row outside the area, however many"},
			&cli.StringFlag{
				Name:  "protocol",
				Usage: "the mesh's `PROTOCOL`, meshcore or meshtastic; that of the files by default",
			},
		}, fixtureOutputFlags()...),
	}
}

// importFixture goes round the service, whose requests are too small for a long capture.
func importFixture(ctx context.Context, cmd *cli.Command) error {
	paths, err := arguments(cmd, 1, many)
	if err != nil {
		return err
	}
	req, err := importRequest(cmd)
	if err != nil {
		return err
	}
	f, reply, err := importer.ImportPaths(ctx, req, paths)
	printImportRemarks(reply)
	if err != nil {
		return err
	}
	text, err := fixtures.Encode(f, formOf(cmd) == pb.FixtureForm_FIXTURE_FORM_JSON)
	if err != nil {
		return err
	}
	made := &pb.FixtureReply{Text: string(text), Nodes: uint32(len(f.GetNodes()))}
	imported := count(made.GetNodes(), "node")
	if links := uint32(len(f.GetLinks())); links > 0 {
		imported += " with " + count(links, "link")
	}
	remark("imported %s, and left out %s", imported, count(reply.GetLeftOut(), "row"))
	return writeFixture(cmd, made)
}

func importRequest(cmd *cli.Command) (req *pb.FixturesImportRequest, err error) {
	req = &pb.FixturesImportRequest{
		Bbox: cmd.String("bbox"), Near: cmd.String("near"), Radius: cmd.String("radius"), Name: cmd.String("name"),
		Protocol: cmd.String("protocol"), Verbose: cmd.Bool("verbose"), Regions: cmd.StringSlice("region"),
	}
	if req.Role, err = codec.ParseWord[pb.Role](cmd.String("role")); err != nil {
		return nil, apierr.Invalid.Errorf("--role: %w", err)
	}
	for _, flag := range []string{"bbox", "near", "radius"} {
		if cmd.IsSet(flag) && cmd.String(flag) == "" {
			return nil, apierr.Invalid.Errorf("--%s is empty; leave it out to keep every node", flag)
		}
	}
	return req, nil
}

func printImportRemarks(reply *pb.FixturesImportResponse) {
	for _, r := range reply.GetRemarks() {
		subject := ""
		if r.GetLine() > 0 {
			subject = codec.Quote(r.GetName()) + ": "
		}
		if r.GetLeftOut() {
			subject = "left out " + subject
		}
		remark("%s: %s%s", fileAndLine(r.GetFile(), r.GetLine()), subject, r.GetReason())
	}
	if reply.GetUnlisted() > 0 {
		remark("left out %d more outside the area; --verbose lists them", reply.GetUnlisted())
	}
}
