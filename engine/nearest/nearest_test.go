package nearest

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/engine/rf"
)

func TestTheSearchFindsWhatTryingEveryPointDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Whole degrees put some points on one spot, on the poles and on the date line.
		degrees := func(most int) float64 { return float64(rapid.IntRange(-most, most).Draw(t, "degrees")) }
		var points []Point
		var places []rf.Position
		for id := range rapid.IntRange(1, 60).Draw(t, "points") {
			lat, lon := degrees(90), degrees(180)
			points, places = append(points, At(id, lat, lon)), append(places, rf.At(lat, lon))
		}
		count := rapid.IntRange(0, 70).Draw(t, "count")
		found := New(slices.Clone(points)).Nearest(points[0], count)

		var kms []float64
		for _, place := range places[1:] {
			kms = append(kms, places[0].ChordKm(place))
		}
		slices.Sort(kms)
		if len(found) != min(count, len(kms)) || !slices.IsSortedFunc(found, Compare) {
			t.Fatalf("found %v", found)
		}
		for i, f := range found {
			if km := places[0].ChordKm(places[f.ID]); f.ID == 0 || km > kms[i]+1e-6 {
				t.Fatalf("number %d is point %d at %g km, and should be at %g", i, f.ID, km, kms[i])
			}
		}
	})
}

func TestOfPointsOnOneSpotTheLowestNumbersAreFound(t *testing.T) {
	var points []Point
	for id := range 100 {
		points = append(points, At(99-id, 56, -3))
	}
	if found := New(points).Nearest(At(1, 56, -3), 3); !slices.Equal(found, []Found{{0, 0}, {2, 0}, {3, 0}}) {
		t.Errorf("found %v", found)
	}
}
