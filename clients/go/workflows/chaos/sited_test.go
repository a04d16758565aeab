package chaos

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes/meshcore/driver"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// fullSite has a place for every kind.
func fullSite(name string, lat, lon float64) Site {
	return Site{
		Name: name, FrameHeader: frameHeaderOf("", pb.Role_ROLE_COMPANION), Place: &pb.NodeState{Lat: &lat, Lon: &lon},
		Links: []*pb.LinkBudget{{From: "Hill", To: "Mast", MarginDb: 20}}, Neighbours: []string{"Hill"},
	}
}

// drawn returns many faults of one kind.
func drawn(kind string, sites ...Site) (faults []*pb.Fault) {
	for seed := range uint64(100) {
		faults = append(faults, Space{Kinds: []string{kind}, Sites: sites, Window: time.Minute}.Schedule(seed)...)
	}
	return faults
}

func TestEveryKindOfFaultCanBeDrawn(t *testing.T) {
	for i := range kindField.Fields().Len() {
		if name := string(kindField.Fields().Get(i).Name()); kinds[name].draw == nil {
			t.Errorf("%s is never drawn", name)
		}
	}
}

func TestAMoveKeepsItsDistanceAnywhereOnEarth(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lat, lon := rapid.Float64Range(-90, 90).Draw(t, "lat"), rapid.Float64Range(-180, 180).Draw(t, "lon")
		var kms []float64
		for _, f := range drawn("move", fullSite("A", lat, lon)) {
			kms = append(kms, rf.At(lat, lon).DistanceKm(rf.At(f.GetMove().GetLat(), f.GetMove().GetLon())))
		}
		if least, most := slices.Min(kms), slices.Max(kms); !(least > 0.48 && least < 1 && most > 100 && most < 200.02) {
			t.Fatalf("moves go %g to %g km", least, most)
		}
	})
}

func TestAWeakenedLinkEndsUpOnEitherSideOfTheBrink(t *testing.T) {
	var dbs []float64
	for _, f := range drawn("weaken_link", fullSite("A", 0, 0)) {
		if dbs = append(dbs, f.GetWeakenLink().GetDb()); f.GetNode() != "Hill" || f.GetWeakenLink().GetTo() != "Mast" {
			t.Fatalf("%v is not on the link", f)
		}
	}
	if slices.Min(dbs) != 14 || slices.Max(dbs) != 26 {
		t.Errorf("a link with 20 dB to spare loses %g to %g", slices.Min(dbs), slices.Max(dbs))
	}
}

func TestSomeOfWhatIsInjectedLeavesTheAppWithinAFrameAndNoneIsAWholeOne(t *testing.T) {
	site, unfinished := fullSite("A", 0, 0), 0
	faults, framing := drawn("inject", site), driver.Protocol.Framing(pb.Role_ROLE_COMPANION)
	for _, f := range faults {
		data := f.GetInject().GetData()
		if len(data) == 0 || framing.Name(data, false) != "" {
			t.Errorf("it injects %x", data)
		}
		if taken, _, _ := framing.Split(false)(data, false); taken == 0 {
			unfinished++
		}
	}
	if unfinished < len(faults)/3 || unfinished > 2*len(faults)/3 {
		t.Errorf("%d of %d are the start of a frame", unfinished, len(faults))
	}
}

func TestAKindGoesOnlyToTheSitesThatHaveAPlaceForIt(t *testing.T) {
	alone := Site{Name: "Alone"}
	for _, f := range drawn("move", alone, fullSite("A", 0, 0)) {
		if f.GetNode() != "A" {
			t.Fatalf("got %v", f)
		}
	}
	space := Space{Kinds: []string{"cut_link", "move", "raw_packet", "reboot", "weaken_link"}, Sites: []Site{alone}}
	if reasons := space.Narrow(); len(reasons) != 4 || fmt.Sprint(space.Kinds) != "[reboot]" {
		t.Errorf("%v is left, for %q", space.Kinds, reasons)
	}
}
