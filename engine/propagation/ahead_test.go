package propagation_test

import (
	"maps"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/engine/propagation"
	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
	"github.com/meshbenchd/meshbench/engine/rf"
)

func TestNoticeOfASearchChangesNoAnswer(t *testing.T) {
	const count = 40
	grounds := []*terrain.Map{nil, nil, nil, hills(t)}
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		anySite := func() propagation.Site {
			lat, lon := 56.1+random.Float64()/50, -2.9+random.Float64()/50
			return propagation.Site{Lat: lat, Lon: lon, HeightM: 60 * random.Float64(), Freq: rf.MHz(869)}
		}
		anyLimit := func() rf.DB { return 120 + 30*rf.DB(random.IntN(2)) }
		sites := make([]propagation.Site, count)
		for i := range sites {
			sites[i] = anySite()
		}
		model, ground := anyModel(t), grounds[random.IntN(len(grounds))]
		// Both landscapes get every change, and only the first gets notice.
		var lands [2]*propagation.Landscape
		both := func(change func(i int) error) {
			for i := range lands {
				if err := change(i); err != nil {
					t.Fatal(err)
				}
			}
		}
		both(func(i int) (err error) {
			lands[i], err = propagation.NewLandscape(sites, model, 1, ground)
			return err
		})
		for round := range int32(4) {
			for from := range int32(count) {
				lands[0].Expect(from, anyLimit())
			}
			for step := range 6 {
				switch site := anySite(); {
				case step != 3:
				case round == 0:
					both(func(i int) error { return lands[i].Add(site) })
				case round == 1:
					both(func(i int) error { lands[i].Remove(count - 1); return nil })
				default:
					both(func(i int) error { return lands[i].Move(round, site) })
				}
				from, limit := random.Int32N(count-1), anyLimit()
				got, want := maps.Collect(lands[0].Paths(from, limit)), maps.Collect(lands[1].Paths(from, limit))
				if !maps.Equal(got, want) {
					t.Fatalf("in round %d, site %d has %v, and without notice %v", round, from, got, want)
				}
			}
		}
	})
}
