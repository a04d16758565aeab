package main

import (
	"context"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/fixtures/generate"
	"github.com/meshbenchd/meshbench/fixtures/importer"
	"github.com/meshbenchd/meshbench/nodes/protocols"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func protocolFlag() cli.Flag {
	return &cli.StringFlag{Name: "protocol", Usage: "the mesh's `PROTOCOL`: meshcore (the default) or meshtastic"}
}

func generateCommand() *cli.Command {
	return &cli.Command{
		Name: "generate", ArgsUsage: strings.Join(generate.Shapes(), "|"), Usage: "make a mesh of any size", Action: generateFixture,
		Flags: append([]cli.Flag{
			&cli.IntFlag{Name: "nodes", Value: 20, Usage: "make `N` nodes in all"},
			&cli.IntFlag{Name: "companions", DefaultText: "2, or one in ten where there are positions", Usage: "make `N` of them companions"},
			&cli.Uint64Flag{Name: "seed", Value: 1, Usage: "lay the mesh out by seed `N`"},
			&cli.FloatFlag{Name: "spacing", DefaultText: "12, or 30 between clusters", Usage: "put repeaters `KM` apart on average"},
			&cli.StringFlag{Name: "flood-every", Value: "1m", Usage: "send a channel message each `DURATION`; 0 is no traffic"},
			&cli.StringFlag{Name: "duration", Usage: "have a test run for `DURATION`"},
			protocolFlag(),
		}, fixtureOutputFlags()...),
	}
}

func generateFixture(_ context.Context, cmd *cli.Command) error {
	args, err := arguments(cmd, 1, 1)
	if err != nil {
		return err
	}
	options := generate.Options{
		Shape: args[0], Nodes: cmd.Int("nodes"), Companions: cmd.Int("companions"), Seed: cmd.Uint64("seed"),
		SpacingKm: cmd.Float("spacing"), Protocol: cmd.String("protocol"),
	}
	if options.FloodEvery, err = codec.ParseDuration(cmd.String("flood-every")); err != nil {
		return apierr.Invalid.Errorf("--flood-every: %w", err)
	}
	if options.Duration, err = durationOf(cmd, "duration"); err != nil {
		return err
	}
	f, err := generate.Fixture(options)
	if err != nil {
		return err
	}
	return writeFixture(cmd, f)
}

func importCommand() *cli.Command {
	return &cli.Command{
		Name: "import", ArgsUsage: "FILE...", Action: importFixture,
		Usage: "make a fixture from a saved node list (MeshCore map, CoreScope, Beacon), GeoJSON or CSV",
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "bbox", Usage: "keep the nodes within `SOUTH,WEST,NORTH,EAST`"},
			&cli.StringFlag{Name: "near", Usage: "keep the nodes within --radius of `LAT,LON`"},
			&cli.StringFlag{Name: "radius", Usage: "the `DISTANCE` for --near, such as 30km or 20mi"},
			&cli.StringFlag{Name: "role", Value: "repeater", Usage: "the `ROLE` of a row that states none"},
			&cli.StringFlag{Name: "name", Usage: "the fixture's `NAME`; that of its file by default"},
			&cli.BoolFlag{Name: "verbose", Usage: "list every row outside the area, however many"},
			protocolFlag(),
		}, fixtureOutputFlags()...),
	}
}

func importFixture(_ context.Context, cmd *cli.Command) error {
	files, err := arguments(cmd, 1, many)
	if err != nil {
		return err
	}
	im, err := newImporter(cmd)
	if err != nil {
		return err
	}
	for _, file := range files {
		data, err := fixtures.ReadFile(file, importer.MaxFileBytes)
		if err == nil {
			err = im.Read(file, data)
		}
		if err != nil {
			return err
		}
	}
	leftOut := printImportRemarks(im.Remarks, cmd.Bool("verbose"))
	f, err := im.Fixture(cmd.String("name"))
	if err != nil {
		return err
	}
	remark("imported %s, and left out %s", count(len(f.GetNodes()), "node"), count(leftOut, "row"))
	return writeFixture(cmd, f)
}

func newImporter(cmd *cli.Command) (im *importer.Importer, err error) {
	im = &importer.Importer{Protocol: cmd.String("protocol")}
	if _, err := protocols.Lookup(im.Protocol); err != nil {
		return nil, err
	}
	if im.Role, err = codec.ParseWord[pb.Role](cmd.String("role")); err != nil {
		return nil, apierr.Invalid.Errorf("--role: %w", err)
	}
	switch box, near := cmd.IsSet("bbox"), cmd.IsSet("near"); {
	case near != cmd.IsSet("radius") || box && near:
		err = apierr.Invalid.Errorf("give the area as --bbox, or as --near with --radius")
	case box:
		im.Area, err = importer.Box(cmd.String("bbox"))
	case near:
		im.Area, err = importer.Circle(cmd.String("near"), cmd.String("radius"))
	}
	return im, err
}

// printImportRemarks returns the number of rows left out. A world map has too many outside the area to list.
func printImportRemarks(remarks []importer.Remark, all bool) (leftOut int) {
	const mostOutside = 20
	outside := 0
	for _, r := range remarks {
		subject := ""
		if r.Line > 0 {
			subject = codec.Quote(r.Name) + ": "
		}
		if r.LeftOut {
			leftOut, subject = leftOut+1, "left out "+subject
		}
		if r.Reason == importer.Outside {
			if outside++; outside > mostOutside && !all {
				continue
			}
		}
		remark("%s: %s%s", fileAndLine(r.File, r.Line), subject, r.Reason)
	}
	if outside > mostOutside && !all {
		remark("left out %d more outside the area; --verbose lists them", outside-mostOutside)
	}
	return leftOut
}
