package main

import (
	"context"
	"fmt"
	"math"

	"github.com/urfave/cli/v3"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/fixtures/survey"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/coverage"
)

func mapCommands() []*cli.Command { return []*cli.Command{coverageCommand(), terrainCommand()} }

func coverageCommand() *cli.Command {
	return &cli.Command{
		Name:                      "coverage",
		Usage:                     "map the chance that a handheld at each place both hears a repeater and is heard",
		DisableSliceFlagSeparator: true,
		Flags: append([]cli.Flag{
			mappedFixtureFlag(),
			terrainFlag(),
			&cli.StringSliceFlag{Name: "node", Usage: "map the node `NAME`, and not all that relay"},
			&cli.StringFlag{
				Name:  "radius",
				Usage: "look this `DISTANCE` from each node: by default 30km over terrain, and on flat ground as far as they reach",
			},
			&cli.StringFlag{Name: "cell", Usage: "use cells of this `SIZE`: by default the terrain's, or 90m on flat ground"},
			&cli.StringSliceFlag{Name: "at", Usage: "also print the chance at `LAT,LON`"},
			&cli.BoolFlag{Name: "count", Usage: "colour the PNG and the KMZ by how many repeaters cover each place"},
			&cli.StringSliceFlag{
				Name: "output", Aliases: []string{"o"}, TakesFile: true,
				Usage: "write the map to `FILE`, which ends in .png, .tif, .kmz or .geojson",
			},
			jsonFlag(),
		}, handheldFlags()...),
		Action: mapCoverage,
	}
}

// handheldFlags are the flags of handheldOf.
func handheldFlags() []cli.Flag {
	return []cli.Flag{
		&cli.FloatFlag{Name: "height", HideDefault: true, Usage: "hold the handheld so many `METRES` up; 2 by default"},
		&cli.FloatFlag{Name: "power", HideDefault: true, Usage: "give the handheld so many `DBM`; 22 by default"},
		&cli.FloatFlag{Name: "gain", HideDefault: true, Usage: "give its antenna so many `DBI`; 2.15 by default"},
	}
}

func handheldOf(cmd *cli.Command) *pb.Handheld {
	return &pb.Handheld{
		HeightM: floatIfSet(cmd, "height"), TxPowerDbm: floatIfSet(cmd, "power"), AntennaGainDbi: floatIfSet(cmd, "gain"),
	}
}

func mapCoverage(ctx context.Context, cmd *cli.Command) error {
	if _, err := arguments(cmd, 0, 0); err != nil {
		return err
	}
	req, err := coverageRequest(cmd)
	if err != nil {
		return err
	}
	var shown progress
	service := coverage.Service{Ground: func(context.Context, *pb.Ground) (survey.Terrain, error) {
		return survey.Terrain{Dir: cmd.String("terrain")}, nil
	}}
	made, err := service.MakeMap(ctx, req, func(done, total int) { shown.update("mapping: %d of %d steps", done, total) })
	shown.clear()
	if err != nil {
		return err
	}
	if err := meshbench.WriteMap(made, cmd.StringSlice("output")); err != nil {
		return err
	}
	made.Files = nil
	return show(cmd, made, func() { printCoverage(made) })
}

func coverageRequest(cmd *cli.Command) (req *pb.CoverageMapRequest, err error) {
	spec := &pb.CoverageSpec{Nodes: cmd.StringSlice("node"), Handheld: handheldOf(cmd)}
	req = &pb.CoverageMapRequest{Spec: spec, ShowCount: cmd.Bool("count")}
	req.Formats, err = meshbench.MapFormats(cmd.StringSlice("output"))
	if err != nil {
		return nil, err
	}
	spec.RadiusKm, err = kmOf(cmd, "radius", "km")
	if err != nil {
		return nil, err
	}
	cellKm, err := kmOf(cmd, "cell", "m")
	if err != nil {
		return nil, err
	}
	if cellKm != nil {
		req.CellM = new(math.Round(*cellKm*1e6) / 1e3)
	}
	for _, text := range cmd.StringSlice("at") {
		place := &pb.CoverageMapRequest_Place{}
		var rest string
		if read, _ := fmt.Sscanf(text, "%g,%g%s", &place.Lat, &place.Lon, &rest); read != 2 {
			return nil, apierr.Invalid.Errorf("--at %q is not LAT,LON in degrees, such as 56.2,-3.1", text)
		}
		req.Places = append(req.Places, place)
	}
	spec.Source, err = sourceOf(cmd.String("fixture"))
	return req, err
}

func floatIfSet(cmd *cli.Command, flag string) *float64 {
	if !cmd.IsSet(flag) {
		return nil
	}
	return new(cmd.Float(flag))
}

func printCoverage(m *pb.CoverageMap) {
	const mostSites = 20
	say("%s\n%s", coverage.Areas(m), m.GetBasis())
	if sites := m.GetSites(); len(sites) > 1 && len(sites) <= mostSites {
		say("")
		t := newTable("NODE", "COVERS")
		for _, site := range sites {
			t.row(site.GetName(), coverage.Km2(site.GetCoveredKm2()))
		}
		t.Flush()
	}
	if len(m.GetPlaces()) > 0 {
		say("")
		printPlaces(m.GetPlaces())
	}
	printWarnings(m.GetWarnings())
}

func printPlaces(places []*pb.CoverageMap_Place) {
	t := newTable("PLACE", "CHANCE", "REPEATERS", "MARGIN")
	for _, p := range places {
		at := fmt.Sprintf("%.6f,%.6f", p.GetLat(), p.GetLon())
		if p.MarginDb == nil {
			t.row(at, "not worked out", "", "")
			continue
		}
		t.row(at, fmt.Sprintf("%.0f%%", 100*p.GetChance()), p.GetRepeaters(), fmt.Sprintf("%.1f dB", p.GetMarginDb()))
	}
	t.Flush()
}
