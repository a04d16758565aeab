package coverage

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"

	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/fixtures/survey"
	"github.com/meshbenchd/meshbench/internal/download"
	"github.com/meshbenchd/meshbench/internal/home"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// publishedTiles is Mapzen's Terrain Tiles, in AWS Open Data. They cover the whole earth at 1 arc-second.
const publishedTiles = "https://elevation-tiles-prod.s3.amazonaws.com/v2/skadi"

// Store is the tiles that have been pulled. They are kept unpacked, since a map should not wait for that.
type Store struct {
	Dir string
	// URL has tiles such as N56/N56W003.hgt.gz under it. It comes from the daemon's environment alone.
	URL string
}

// StoreIn returns the store of a home. It pulls from MESHBENCH_TERRAIN_URL, or else the published tiles.
func StoreIn(dir home.Dir) Store {
	return Store{Dir: dir.Terrain(), URL: cmp.Or(os.Getenv("MESHBENCH_TERRAIN_URL"), publishedTiles)}
}

// Pulled returns the directory, or an error if nothing was ever pulled.
func (s Store) Pulled() (string, error) {
	if _, err := os.Stat(s.Dir); err != nil {
		return "", apierr.NotFound.Errorf("no terrain has been pulled into %s; use `meshctl terrain pull`", s.Dir)
	}
	return s.Dir, nil
}

// Pull downloads the tiles that a fixture needs and the store lacks. It stops at the first that cannot be had, and
// keeps those before it. A tile is there whole or not at all.
func (s Store) Pull(ctx context.Context, req *pb.PullTerrainRequest, report func(*pb.PullTerrainResponse)) error {
	f, err := fixtures.From(req.GetSource())
	if err != nil {
		return err
	}
	cells, err := survey.TilesOf(f, req.RadiusKm)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return apierr.State.Errorf("cannot keep terrain: %w", err)
	}
	for _, cell := range cells {
		step := func(done, total int) *pb.PullTerrainResponse {
			return &pb.PullTerrainResponse{
				Tile: cell.String(), DoneBytes: uint32(done), TotalBytes: uint32(total), Tiles: uint32(len(cells)), Dir: s.Dir,
			}
		}
		size, cached := 0, s.has(cell)
		if !cached {
			size, err = s.pullOne(ctx, cell, func(done, total int) { report(step(done, total)) })
		}
		if err != nil {
			return fmt.Errorf("cannot pull the terrain tile %s: %w", cell, err)
		}
		last := step(size, size)
		last.Stored, last.Cached = true, cached
		report(last)
	}
	return nil
}

// has is false for a tile that is damaged, so that a pull mends it.
func (s Store) has(cell terrain.Cell) bool {
	tiles, err := terrain.Open(s.Dir)
	return err == nil && tiles.Load(cell) == nil
}

// pullOne returns how many bytes came.
func (s Store) pullOne(ctx context.Context, cell terrain.Cell, progress func(done, total int)) (int, error) {
	name := cell.String() + ".gz"
	address, err := url.JoinPath(s.URL, name[:len("N56")], name)
	if err != nil {
		return 0, apierr.Invalid.Errorf("MESHBENCH_TERRAIN_URL is not a URL")
	}
	packed, _, err := download.Get(ctx, download.Request{
		URL: address, Limit: 2 * terrain.MaxTileBytes, Progress: progress, Refusal: s.refusal,
		// Or a server that calls the file's packing an encoding would have it unpacked on the way.
		Header: map[string]string{"Accept-Encoding": "identity"},
	})
	if err != nil {
		return 0, err
	}
	heights, err := terrain.Unpack(name, packed, cell)
	if err != nil {
		return 0, apierr.Unavailable.Errorf("what came is not a tile: %w", err)
	}
	if err := maybe.WriteFile(filepath.Join(s.Dir, cell.String()), heights, 0o644); err != nil {
		return 0, apierr.State.Errorf("%w", err)
	}
	return len(packed), nil
}

// refusal does not take a missing tile for sea: a wrong address would then make the whole earth flat.
func (s Store) refusal(resp *http.Response) error {
	if resp.StatusCode != http.StatusNotFound {
		return nil
	}
	return apierr.NotFound.Errorf("%s does not have it; if it is all sea, put an empty file of that name into %s",
		resp.Request.URL.Host, s.Dir)
}
