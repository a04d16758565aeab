package terrain_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
	"github.com/meshbenchd/meshbench/engine/propagation/terrain/terraintest"
	"github.com/meshbenchd/meshbench/engine/rf"
)

var fife = terrain.Cell{Lat: 56, Lon: -3}

func slope(lat, lon float64) float64 { return 1200*(lat-56) + 2400*(lon+3) }

func zipped(name string, data []byte) []byte {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	_, _ = archive.Create("README.txt")
	w, _ := archive.CreateHeader(&zip.FileHeader{Name: name})
	_, _ = w.Write(data)
	archive.Close()
	return packed.Bytes()
}

// heightIn returns the height at a place, from a directory with one file.
func heightIn(t *testing.T, file string, data []byte, lat, lon float64) (float64, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, file), data, 0o600); err != nil {
		t.Fatal(err)
	}
	return heightThrough(nil, dir, lat, lon)
}

func heightThrough(cache *terrain.Cache, dir string, lat, lon float64) (float64, error) {
	m, err := cache.Open(dir)
	if err != nil {
		return 0, err
	}
	err = m.Load(terrain.CellAt(lat, lon))
	height, _ := m.Height(rf.At(lat, lon))
	return height, err
}

func TestTilesAreReadAsTheyArePublished(t *testing.T) {
	tile := terraintest.Tile(fife, slope)
	for file, data := range map[string][]byte{
		"N56W003.hgt":             tile,
		"N56W003.hgt.gz":          terraintest.Packed(tile),
		"n56w003.hgt.zip":         zipped("n56w003.hgt", tile),
		"N56W003.SRTMGL3.hgt.zip": zipped("N30/N56W003.hgt", tile),
	} {
		got, err := heightIn(t, file, data, 56.1234, -2.4321)
		if want := slope(56.1234, -2.4321); err != nil || math.Abs(got-want) > 1e-6 {
			t.Errorf("%s gives %v, %v; want %v", file, got, err, want)
		}
	}
}

func TestAFileThatIsNoTileIsAnError(t *testing.T) {
	tile := terraintest.Tile(fife, slope)
	flipped := terraintest.Packed(tile)
	flipped[len(flipped)-6]++ // in the checksum
	for _, c := range []struct {
		file string
		data []byte
		want string
	}{
		{"N56W003.hgt.gz", terraintest.Packed(tile)[:1000], "cannot be unpacked"},
		{"N56W003.hgt.gz", flipped, "cannot be unpacked"},
		{"N56W003.hgt.gz", nil, "cannot be unpacked"},
		{"N56W003.hgt.gz", terraintest.Packed(tile[2:]), "not 1201 or 3601 rows"},
		{"N56W003.hgt.gz", terraintest.Packed(make([]byte, terrain.MaxTileBytes+2)), "more than a tile"},
		{"N56W003.hgt.zip", zipped("N57W003.hgt", tile), "does not hold N56W003.hgt"},
		{"N56W003.hgt.zip", zipped("N56W003.hgt", make([]byte, terrain.MaxTileBytes+2)), "more than a tile"},
	} {
		_, err := heightIn(t, c.file, c.data, 56.5, -2.5)
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), c.file) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestTheSeaBedIsFilledButLandBelowSeaLevelIsNot(t *testing.T) {
	for _, c := range []struct {
		name               string
		lat, lon           float64
		depth, share, want float64
	}{
		{"the Pacific", 36.5, -123, -2000, 0.5, 0},
		{"a polder", 52.5, 5, -6, 0.5, -6},
		{"a pit", 50.5, 6, -290, 0.005, -290},
		{"the Dead Sea", 31.5, 35, -415, 0.2, -415},
		{"the Caspian", 38.5, 50, -900, 0.9, -28},
	} {
		cell := terrain.CellAt(c.lat, c.lon)
		tile := terraintest.Tile(cell, func(_, lon float64) float64 {
			if lon < c.lon+c.share {
				return c.depth
			}
			return 50
		})
		if got, err := heightIn(t, cell.String(), tile, c.lat, c.lon+0.002); got != c.want {
			t.Errorf("%s is at %v m, not %v: %v", c.name, got, c.want, err)
		}
	}
}

func TestTheCacheSeesATileChange(t *testing.T) {
	dir, cache := terraintest.Dir(t, slope, fife), &terrain.Cache{}
	before, _ := heightThrough(cache, dir, 56.5, -2.5)
	if err := os.WriteFile(filepath.Join(dir, fife.String()), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if after, err := heightThrough(cache, dir, 56.5, -2.5); math.Round(before) != 1800 || after != 0 || err != nil {
		t.Errorf("the height went from %v to %v: %v", before, after, err)
	}
}

func TestTheCellsWithinADistanceHoldEveryPointWithinIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lat, lon := rapid.Float64Range(-84, 84).Draw(t, "lat"), rapid.Float64Range(-180, 180).Draw(t, "lon")
		toLat, toLon := lat+rapid.Float64Range(-2, 2).Draw(t, "north"), lon+rapid.Float64Range(-4, 4).Draw(t, "east")
		km := rf.At(lat, lon).DistanceKm(rf.At(toLat, toLon)) + 0.001
		if cell := terrain.CellAt(toLat, math.Remainder(toLon, 360)); !slices.Contains(terrain.CellsWithin(lat, lon, km), cell) {
			t.Fatalf("%v is not within %v km", cell, km)
		}
	})
	if got := terrain.CellsWithin(56.2, -2.65, 30); len(got) != 3 { // the fourth is 31 km away, at its corner
		t.Errorf("got %v", got)
	}
}

func TestAVoidPointIsUnknownHoweverItsPlaceIsRounded(t *testing.T) {
	dir := terraintest.Dir(t, func(lat, lon float64) float64 {
		if lat == 56.5 && lon == -2.5 {
			return terraintest.Void
		}
		return 100
	}, fife)
	for off, want := range map[float64]string{0: "NaN", 1e-7: "NaN", -1e-7: "NaN", 1e-4: "100"} {
		if got, err := heightThrough(nil, dir, 56.5+off, -2.5+off); err != nil || fmt.Sprintf("%.0f", got) != want {
			t.Errorf("%v degrees from the void: %v, %v; want %s", off, got, err, want)
		}
	}
}

func FuzzAFileIsATileOrAnError(f *testing.F) {
	level := terraintest.Tile(fife, terraintest.Plain(7))
	f.Add(terraintest.Packed(level), ".hgt.gz")
	f.Add(zipped("N56W003.hgt", nil), ".hgt.zip")
	f.Add([]byte{0, 1}, ".hgt")
	f.Fuzz(func(t *testing.T, data []byte, ending string) {
		heights, err := terrain.Unpack("N56W003"+ending, data, fife)
		if err == nil && !slices.Contains([]int{0, len(level), terrain.MaxTileBytes}, len(heights)) {
			t.Errorf("a tile of %d bytes was taken", len(heights))
		}
	})
}

func FuzzAHeightIsUnknownOrAmongThoseOfItsTile(f *testing.F) {
	f.Add([]byte{0x80, 0, 0x7f, 0xff, 0x80, 1}, uint16(0), uint16(math.MaxUint16))
	f.Add([]byte{0x80, 0}, uint16(9), uint16(0))
	f.Fuzz(func(t *testing.T, pattern []byte, north, east uint16) {
		const size = 2 * 1201 * 1201
		if len(pattern) == 0 || len(pattern)%2 != 0 {
			return
		}
		least, most := 0.0, 0.0 // the sea may have been filled
		for sample := range slices.Chunk(pattern, 2) {
			if h := float64(int16(binary.BigEndian.Uint16(sample))); h != terraintest.Void {
				least, most = min(least, h), max(most, h)
			}
		}
		tile := bytes.Repeat(pattern, size/len(pattern)+1)[:size]
		got, err := heightIn(t, "N56W003.hgt", tile, 56+(float64(north)+0.01)/65536, -3+(float64(east)+0.01)/65536)
		if err != nil || got < least-1e-6 || got > most+1e-6 {
			t.Errorf("got %v, %v; want a height from %v to %v", got, err, least, most)
		}
	})
}
