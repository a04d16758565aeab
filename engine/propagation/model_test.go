package propagation_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/engine/propagation"
	"github.com/meshbenchd/meshbench/engine/rf"
)

var environments = []propagation.Environment{
	propagation.Open, propagation.Rural, propagation.Suburban, propagation.Urban, propagation.Forest,
}

func anyModel(t *rapid.T) propagation.Model {
	m := propagation.Model{Excess: rf.DB(rapid.IntRange(0, 30).Draw(t, "excess"))}
	if rapid.Bool().Draw(t, "in an environment") {
		m.Environment = rapid.SampledFrom(environments).Draw(t, "environment")
	}
	m.Shadowing = rf.DB(rapid.IntRange(0, 12).Draw(t, "shadowing"))
	if rapid.Bool().Draw(t, "fitted") {
		m.Fit = propagation.Fit{
			Offset: rf.DB(rapid.IntRange(-20, 30).Draw(t, "offset")), Exponent: rapid.Float64Range(1, 5).Draw(t, "exponent"),
			ObstacleWeight: rapid.Float64Range(0, 1).Draw(t, "weight"), EndWeight: rapid.Float64Range(0, 1).Draw(t, "ends"),
			NearestKm: 0.5, FarthestKm: 8,
		}
	}
	return m
}

func anyPath(t *rapid.T) rf.Path {
	height := func(what string) float64 { return float64(rapid.IntRange(0, 400).Draw(t, what)) / 10 }
	km := math.Pow(10, float64(rapid.IntRange(-30, 20).Draw(t, "distance"))/10)
	return rf.Path{Freq: rf.MHz(869), DistanceKm: km, FromM: height("from"), ToM: height("to")}
}

// ring returns sites at all distances up to some 100 km from the first.
func ring(count int, heightM func(i int) float64) (sites []propagation.Site) {
	for i := range count {
		sin, cos := math.Sincos(float64(i))
		reach := math.Pow(float64(i)/float64(count), 3)
		sites = append(sites, propagation.Site{
			Name: fmt.Sprint("N", i), Lat: 50 + reach*cos, Lon: reach * sin, HeightM: heightM(i), Freq: rf.MHz(869),
		})
	}
	return sites
}

func landscape(t rapid.TB, sites []propagation.Site, m propagation.Model, seed uint64) *propagation.Landscape {
	land, err := propagation.NewLandscape(sites, m, seed, nil)
	if err != nil {
		t.Fatal(err)
	}
	return land
}

// The figures are worked out from the Recommendation's equations 2a to 2g, for 1.5 m at 900 MHz.
func TestALowAntennaPaysTheCorrectionOfP2108(t *testing.T) {
	for e, want := range map[propagation.Environment]float64{
		propagation.Open: 17.73, propagation.Suburban: 18.75, propagation.Urban: 22.58,
	} {
		fromAloft := rf.Path{Freq: rf.MHz(900), DistanceKm: 2, FromM: 300, ToM: 1.5}
		if got := float64(e.Outline(fromAloft).Ends); math.Abs(got-want) > 0.02 {
			t.Errorf("%s: got %.2f dB, want %.2f", e.Name, got, want)
		}
	}
}

func TestStreetLevelPathsAreNearP1411(t *testing.T) {
	for e, extra := range map[propagation.Environment]float64{propagation.Suburban: 0, propagation.Urban: 6.8} {
		for _, km := range []float64{1, 2, 3} {
			got := propagation.Model{Environment: e}.Median(rf.Path{Freq: rf.MHz(869), DistanceKm: km, FromM: 2, ToM: 2})
			if want := 9.5 + 45*math.Log10(869) + 40*math.Log10(km) + extra; math.Abs(float64(got)-want) > 4 {
				t.Errorf("%s, %v km: got %.1f dB, want about %.1f", e.Name, km, got, want)
			}
		}
	}
}

func TestLossIsReciprocalAndGrowsWithDistance(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, p := anyModel(t), anyPath(t)
		back, farther := p, p
		back.FromM, back.ToM, farther.DistanceKm = p.ToM, p.FromM, 1.3*p.DistanceKm+0.2
		if !(math.Abs(float64(m.Median(p)-m.Median(back))) < 1e-6) || m.Deviation(p) != m.Deviation(back) {
			t.Fatalf("%v dB one way, and %v back", m.Median(p), m.Median(back))
		}
		if m.Median(farther) < m.Median(p) || m.Deviation(p) > m.Shadowing {
			t.Fatalf("%v dB give or take %v, and %v farther off", m.Median(p), m.Deviation(p), m.Median(farther))
		}
	})
}

func TestThickerClutterLosesNoLess(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := anyPath(t)
		p.DistanceKm, p.FromM, p.ToM = min(p.DistanceKm, 10), min(p.FromM, 8), min(p.ToM, 8)
		var losses []rf.DB
		for _, e := range environments {
			losses = append(losses, propagation.Model{Environment: e}.Median(p))
		}
		if !slices.IsSorted(losses) {
			t.Fatal(losses)
		}
	})
}

func TestTheSearchMissesNoPath(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		heights := rapid.SliceOfN(rapid.SampledFrom([]float64{0, 1, 2, 9, 14, 20, 90}), 7, 7).Draw(t, "heights")
		sites := ring(150, func(i int) float64 { return heights[i%len(heights)] })
		land := landscape(t, sites, anyModel(t), rapid.Uint64().Draw(t, "seed"))
		limit := rf.DB(rapid.IntRange(100, 180).Draw(t, "limit"))
		found := maps.Collect(land.Paths(0, limit))
		for to := int32(1); int(to) < len(sites); to++ {
			want := land.Explain(0, to).Loss
			if got, ok := found[to]; ok != (want <= limit) || ok && math.Abs(float64(got-want)) > 1e-9 {
				t.Fatalf("to %d: found %v (%v), and explained %v", to, got, ok, want)
			}
		}
	})
}

func TestShadowingIsNormalAndGoesBySeedAndNames(t *testing.T) {
	m := propagation.Model{Environment: propagation.Urban, Shadowing: 9}
	sites := ring(120, func(int) float64 { return 2 })
	land, reseeded, withoutFirst := landscape(t, sites, m, 1), landscape(t, sites, m, 2), landscape(t, sites[1:], m, 1)
	var count, sum, squares, withinOne, products float64
	for a := int32(1); int(a) < len(sites); a++ {
		for b := a + 1; int(b) < len(sites); b++ {
			link := land.Explain(a, b)
			if math.Abs(float64(link.Loss-withoutFirst.Explain(b-1, a-1).Loss)) > 1e-6 {
				t.Fatalf("the link of %d and %d changed with its direction, or with another node", a, b)
			}
			p := rf.Path{Freq: rf.MHz(869), DistanceKm: link.DistanceKm, FromM: 2, ToM: 2}
			z := float64((link.Loss - m.Median(p)) / m.Deviation(p))
			count, sum, squares = count+1, sum+z, squares+z*z
			products += z * float64((reseeded.Explain(a, b).Loss-m.Median(p))/m.Deviation(p))
			if math.Abs(z) < 1 {
				withinOne++
			}
		}
	}
	got := []float64{sum / count, math.Sqrt(squares / count), withinOne / count, products / count}
	for i, want := range []float64{0, 1, 0.683, 0} {
		if math.Abs(got[i]-want) > 0.04 {
			t.Fatalf("the mean, the deviation, the share within it, and the correlation of two seeds are %.3f", got)
		}
	}
}
