package fault

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes/protocols"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// fullSite has a place for every kind.
func fullSite(name string, lat, lon float64) *Site {
	return &Site{
		Node: name, Protocol: "meshcore", Role: pb.Role_ROLE_COMPANION, Lat: &lat, Lon: &lon,
		Links:      []*pb.FaultSiteResponse_Link{{From: "Hill", To: "Mast", MarginDb: 20}},
		Neighbours: []string{"Hill"}, Repeaters: []string{"Hill"}, HasMtu: true, OverNetwork: true,
	}
}

func schedule(seed uint64, names []string, window time.Duration, sites ...*Site) []*pb.Fault {
	reply, err := Draw(&pb.DrawFaultsRequest{Seed: seed, Kinds: names, Sites: sites, StartUp: durationpb.New(window)})
	if err != nil {
		panic(err)
	}
	return reply.GetFaults()
}

// drawn returns many faults of one kind.
func drawn(kind string, sites ...*Site) (faults []*pb.Fault) {
	for seed := range uint64(100) {
		faults = append(faults, schedule(seed, []string{kind}, time.Minute, sites...)...)
	}
	return faults
}

func TestEveryKindInTheProtoIsInTheTableAndDrawsItself(t *testing.T) {
	fields := (*pb.Fault)(nil).ProtoReflect().Descriptor().Oneofs().ByName("kind").Fields()
	for i := range fields.Len() {
		name := string(fields.Get(i).Name())
		if kinds[name] == nil {
			t.Errorf("%s has no line in kinds.go", name)
		} else if got := KindOf(drawn(name, fullSite("A", 0, 0))[0]); got != name {
			t.Errorf("%s draws %s", name, got)
		}
	}
}

func sameButForTimes(a, b *pb.Fault) bool {
	a, b = proto.CloneOf(a), proto.CloneOf(b)
	a.At, a.Duration, b.At, b.Duration = nil, nil, nil, nil
	return proto.Equal(a, b)
}

func TestASeedGivesTheSameFaultsWithinAnyWindow(t *testing.T) {
	every, sites := slices.Sorted(maps.Keys(kinds)), []*Site{fullSite("A", 0, 0), {Node: "B"}}
	rapid.Check(t, func(t *rapid.T) {
		seed, window := rapid.Uint64().Draw(t, "seed"), time.Duration(rapid.IntRange(1, 3_600_000).Draw(t, "ms"))*ms
		longer := schedule(seed, every, 2*window, sites...)
		for _, f := range schedule(seed, every, window, sites...) {
			same := func(other *pb.Fault) bool { return sameButForTimes(f, other) }
			if f.GetAt().AsDuration() > window || !slices.ContainsFunc(longer, same) {
				t.Fatalf("%v is late, or is not in the longer window", f)
			}
		}
	})
}

func chosen(req *pb.FaultKindsRequest) string {
	reply, err := Choose(req)
	var names []string
	for _, kind := range reply.GetKinds() {
		names = append(names, kind.GetName())
	}
	return fmt.Sprint(names, len(reply.GetLeftOut()), err)
}

func TestKindsAreChosenByNameOrGroup(t *testing.T) {
	for _, c := range []struct{ survive, except, want string }{
		{"noise, reboot", "stray", "[debug_text reboot]"},
		{"all", "timing,state,outage,damage,air", "[debug_text stray]"},
		{"noise", "noise", "no kind of fault is left"},
		{"debug_txt", "", `did you mean "debug_text"`},
	} {
		got := chosen(&pb.FaultKindsRequest{Survive: []string{c.survive}, Except: []string{c.except}})
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestAnAppThatMustKeepRunningGetsOutagesUnlessKindsAreNamed(t *testing.T) {
	sites := []*Site{{Node: "Serial", Protocol: "meshcore"}}
	for want, req := range map[string]*pb.FaultKindsRequest{
		"[half_open power_cut reboot refuse reset silence unplug]": {Supervised: true},
		"[half_open]": {Supervised: true, Except: []string{"power_cut,reboot,refuse,reset,silence,unplug"}},
		"[]":          {Supervised: true, Survive: []string{"outage"}, Except: []string{"silent_power_cut"}},
	} {
		req.Sites = sites
		reply, err := Choose(req)
		var alone []string
		for _, kind := range reply.GetKinds() {
			if kind.GetOnlyAlone() {
				alone = append(alone, kind.GetName())
			}
		}
		if fmt.Sprint(alone) != want || len(reply.GetLeftOut()) > 0 || err != nil {
			t.Errorf("%v: got %v, %v", req, reply, err)
		}
	}
	if got := chosen(&pb.FaultKindsRequest{}); got != "[bandwidth debug_text latency merge split stray] 0 <nil>" {
		t.Errorf("another app gets %s", got)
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

func TestAWeakenedLinkEndsUpOnEitherSideOfWhatCanBeDecoded(t *testing.T) {
	var dbs []float64
	for _, f := range drawn("weaken_link", fullSite("A", 0, 0)) {
		dbs = append(dbs, f.GetWeakenLink().GetDb())
		if f.GetNode() != "Hill" || f.GetWeakenLink().GetTo() != "Mast" {
			t.Fatalf("%v is not on the link", f)
		}
	}
	if slices.Min(dbs) != 14 || slices.Max(dbs) != 26 {
		t.Errorf("a link with 20 dB to spare loses %g to %g", slices.Min(dbs), slices.Max(dbs))
	}
}

func TestSomeOfWhatIsInjectedLeavesTheAppWithinAFrameAndNoneIsAWholeOne(t *testing.T) {
	for protocol := range protocols.All() {
		site, unfinished := fullSite("A", 0, 0), 0
		site.Protocol = protocol.Name()
		faults, framing := drawn("inject", site), protocol.Framing(pb.Role_ROLE_COMPANION)
		for _, f := range faults {
			data := f.GetInject().GetData()
			if len(data) == 0 || framing.Name(data, false) != "" {
				t.Errorf("on %s it injects %x", site.Protocol, data)
			}
			if taken, _, _ := framing.Split(false)(data, false); taken == 0 {
				unfinished++
			}
		}
		if unfinished < len(faults)/3 || unfinished > 2*len(faults)/3 {
			t.Errorf("on %s, %d of %d are the start of a frame", site.Protocol, unfinished, len(faults))
		}
	}
}

func TestAKindGoesOnlyToTheSitesThatHaveAPlaceForIt(t *testing.T) {
	alone := []*Site{{Node: "Alone", Protocol: "meshcore"}}
	for _, f := range drawn("move", alone[0], fullSite("A", 0, 0)) {
		if f.GetNode() != "A" {
			t.Fatalf("got %v", f)
		}
	}
	asked := []string{"cut_link", "move", "mtu", "raw_packet", "reboot", "weaken_link"}
	if got := chosen(&pb.FaultKindsRequest{Survive: asked, Sites: alone}); got != "[reboot] 5 <nil>" {
		t.Errorf("got %s", got)
	}
	if _, err := Draw(&pb.DrawFaultsRequest{Kinds: asked, Sites: alone}); !errors.Is(err, apierr.Invalid) {
		t.Errorf("a draw of kinds that have no place gives %v", err)
	}
}

func TestOneSeedInThreeBreaksTheStartUpAndTheRestWhatFollows(t *testing.T) {
	spans := map[pb.Milestone]time.Duration{pb.Milestone_MILESTONE_ATTACH: 10 * time.Second, pb.Milestone_MILESTONE_READY: time.Second}
	seeds := map[pb.Milestone]int{}
	for seed := range uint64(300) {
		reply, err := Draw(&pb.DrawFaultsRequest{
			Seed: seed, Kinds: []string{"reset"}, Sites: []*Site{fullSite("A", 0, 0)},
			StartUp: durationpb.New(10 * time.Second), Ready: durationpb.New(time.Second),
		})
		if err != nil {
			t.Fatal(err)
		}
		since := reply.GetFaults()[0].GetSince()
		seeds[since]++
		for _, f := range reply.GetFaults() {
			if f.GetSince() != since || f.GetAt().AsDuration() > spans[since] {
				t.Errorf("seed %d has %v", seed, f)
			}
		}
	}
	if n := seeds[pb.Milestone_MILESTONE_ATTACH]; n < 75 || n > 125 || len(seeds) != 2 {
		t.Errorf("the seeds count from %v", seeds)
	}
}

func TestTheFirstSeedsHaveEachKindAloneAtOnceAndAtFullLength(t *testing.T) {
	req := &pb.DrawFaultsRequest{
		Kinds: []string{"reset", "unplug"}, Sites: []*Site{fullSite("A", 0, 0)},
		StartUp: durationpb.New(time.Second), Ready: durationpb.New(time.Second),
	}
	var got []string
	for req.Seed = 1; req.Seed <= 4; req.Seed++ {
		reply, err := Draw(req)
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range reply.GetFaults() {
			got = append(got, fmt.Sprint(f.GetId(), " ", f.GetSince(), f.GetAt().AsDuration(), f.GetDuration().AsDuration()))
		}
	}
	want := []string{
		"reset-1a MILESTONE_READY 0s 0s", "unplug-2a MILESTONE_READY 0s 5s",
		"reset-3a MILESTONE_ATTACH 0s 0s", "unplug-4a MILESTONE_ATTACH 0s 5s",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
