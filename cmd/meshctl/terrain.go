package main

import (
	"context"
	"os"

	"github.com/urfave/cli/v3"

	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/fixtures/importer"
	"github.com/meshbenchd/meshbench/internal/home"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/coverage"
)

// pulledTerrain is what --terrain calls the tiles in the home.
const pulledTerrain = "pulled"

func terrainFlag() cli.Flag {
	return &cli.StringFlag{
		Name:      "terrain",
		TakesFile: true,
		Usage:     "take the ground from the SRTM tiles in `DIR`; pulled is those of meshctl terrain pull",
		Action:    resolveTerrain,
	}
}

// resolveTerrain puts the home's directory in place of its name, unless there is a directory with that name here.
func resolveTerrain(_ context.Context, cmd *cli.Command, name string) error {
	if info, err := os.Stat(name); name != pulledTerrain || err == nil && info.IsDir() {
		return nil
	}
	dir, err := coverage.StoreIn(home.Default()).Pulled()
	if err != nil {
		return err
	}
	return cmd.Set("terrain", dir)
}

func terrainCommand() *cli.Command {
	return &cli.Command{
		Name:  "terrain",
		Usage: "get the heights of the ground",
		Commands: []*cli.Command{{
			Name:  "pull",
			Usage: "download the tiles that a fixture needs into the home, for --terrain pulled",
			Flags: []cli.Flag{
				mappedFixtureFlag(),
				&cli.StringFlag{Name: "radius", Value: "30km", Usage: "also take the tiles within this `DISTANCE` of a node"},
				jsonFlag(),
			},
			Action: pullTerrain,
		}},
	}
}

func mappedFixtureFlag() cli.Flag {
	return &cli.StringFlag{
		Name: "fixture", Value: fixtures.Default, TakesFile: true,
		Usage: "a fixture `FILE` whose nodes have positions, or the name of a shipped one",
	}
}

// kmOf returns a flag as a distance, or nil if it is not set. A bare number has the usual unit.
func kmOf(cmd *cli.Command, flag, usual string) (*float64, error) {
	if !cmd.IsSet(flag) {
		return nil, nil
	}
	km, ok := importer.ParseKm(cmd.String(flag), usual)
	if !ok {
		return nil, apierr.Invalid.Errorf("--%s %q is not a distance above zero, such as 30km, 20mi or 90m",
			flag, cmd.String(flag))
	}
	return &km, nil
}

func pullTerrain(ctx context.Context, cmd *cli.Command) (err error) {
	if _, err := arguments(cmd, 0, 0); err != nil {
		return err
	}
	req := &pb.PullTerrainRequest{}
	req.Source, err = sourceOf(cmd.String("fixture"))
	if err != nil {
		return err
	}
	req.RadiusKm, err = kmOf(cmd, "radius", "km")
	if err != nil {
		return err
	}
	var shown progress
	var stored []*pb.PullTerrainResponse
	store := coverage.StoreIn(home.Default())
	err = store.Pull(ctx, req, func(p *pb.PullTerrainResponse) {
		if p.GetStored() {
			stored = append(stored, p)
		} else {
			shown.update("pulling %s, %d of %d: %.1f MB", p.GetTile(), len(stored)+1, p.GetTiles(), float64(p.GetDoneBytes())/1e6)
		}
	})
	shown.clear()
	if err != nil {
		return err
	}
	return printPulledTiles(cmd, stored, store.Dir)
}

// printPulledTiles prints JSON as a stream is printed: a line for each tile.
func printPulledTiles(cmd *cli.Command, stored []*pb.PullTerrainResponse, dir string) error {
	pulled := 0
	for _, tile := range stored {
		if !tile.GetCached() {
			pulled++
		}
		if !cmd.Bool("json") {
			continue
		}
		line, err := codec.Marshal(tile)
		if err != nil {
			return err
		}
		say("%s", line)
	}
	if !cmd.Bool("json") {
		say("Pulled %s into %s, which had %d of the %d already. Use them with --terrain %s.",
			count(pulled, "tile"), dir, len(stored)-pulled, len(stored), pulledTerrain)
	}
	return nil
}
