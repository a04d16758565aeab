package propagation_test

import (
	"encoding/binary"
	"maps"
	"math"
	"os"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/engine/propagation"
	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
	"github.com/meshbenchd/meshbench/engine/rf"
)

// hills returns the terrain of N56W003, with summits some 10 km apart.
func hills(t *testing.T) *terrain.Map {
	t.Helper()
	dir, data := t.TempDir(), make([]byte, 0, 2*1201*1201)
	for i := range 1201 * 1201 {
		height := 300 + 280*math.Sin(float64(i/1201)/17)*math.Cos(float64(i%1201)/29)
		data = binary.BigEndian.AppendUint16(data, uint16(height))
	}
	if err := os.WriteFile(filepath.Join(dir, "N56W003.hgt"), data, 0o600); err != nil {
		t.Fatal(err)
	}
	ground, err := terrain.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	return ground
}

// The engine keeps the other paths, and asks Loss for those to the site that has moved.
func TestAMoveChangesNoPathBetweenOthersUnlessTheRevisionDoes(t *testing.T) {
	const count, limit = 6, 160
	grounds := []*terrain.Map{nil, hills(t)}
	site := rapid.Custom(func(t *rapid.T) propagation.Site {
		share := func(what string) float64 { return float64(rapid.IntRange(5, 95).Draw(t, what)) / 100 }
		return propagation.Site{
			Lat: 56 + share("north")/2, Lon: -3 + share("east"), HeightM: 80 * share("height"), Freq: rf.MHz(869),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		sites := rapid.SliceOfN(site, count, count).Draw(t, "sites")
		land, err := propagation.NewLandscape(sites, anyModel(t), 1, grounds[rapid.IntRange(0, 1).Draw(t, "ground")])
		if err != nil {
			t.Fatal(err)
		}
		const sender, mover = 0, 1
		mended, revision := maps.Collect(land.Paths(sender, limit)), land.Revision()
		if err := land.Move(mover, site.Draw(t, "moved")); err != nil {
			t.Fatal(err)
		}
		delete(mended, mover)
		if loss, ok := land.Loss(sender, mover, limit); ok {
			mended[mover] = loss
		}
		fresh := maps.Collect(land.Paths(sender, limit))
		if fresh[mover] != mended[mover] || land.Revision() == revision && !maps.Equal(fresh, mended) {
			t.Fatalf("mended to %v, and afresh %v", mended, fresh)
		}
	})
}
