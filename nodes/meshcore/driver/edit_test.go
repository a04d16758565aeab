package driver_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/nodes/meshcore/driver"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// regionFixture draws a repeater whose lines the firmware takes: each parent comes earlier in the alphabet, and exists.
func regionFixture(t *rapid.T) *pb.Node {
	names := []string{"a", "b", "c", "d"}
	hill := repeater("Hill")
	hill.Regions = rapid.SliceOfDistinct(rapid.SampledFrom(names), rapid.ID).Draw(t, "regions")
	hill.Scope = rapid.SampledFrom([]string{"", "a", "c"}).Draw(t, "scope")
	for range rapid.IntRange(0, 4).Draw(t, "lines") {
		i := rapid.IntRange(0, 2).Draw(t, "name")
		name, child := names[i], names[i+1]
		hill.Commands = append(hill.Commands, rapid.SampledFrom([][]string{
			{"region put " + name},
			{"region put " + name, "region put " + child + " " + name},
			{"region def " + name + " " + child + "|" + name + " leaf"},
			{"region put " + name, "region denyf " + name},
			{"region put " + name, "region home " + name},
			{"region put d", "region put leaf", "region remove leaf"},
			{"region default " + name},
			{"region denyf *"},
			{"region allowf *"},
			{"region save"},
			{"powersaving on"},
			{"powersaving off"},
		}).Draw(t, "line")...)
	}
	return hill
}

func (s *station) regionState() []string {
	s.cycle()
	state := []string{s.ask("region default"), s.ask("region home"), s.ask("powersaving")}
	for _, name := range []string{"*", "a", "b", "c", "d", "leaf"} {
		reply, _ := s.try("region get " + name)
		state = append(state, reply)
	}
	return state
}

func TestAnEditedFixtureGivesOnKeptStateWhatItGivesOnBlankFlash(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		for seed := range 25 {
			draw := rapid.Custom(regionFixture)
			before, after := draw.Example(2*seed), draw.Example(2*seed+1)
			b := newBench(t, native, before)
			b.stations[0].ask("region put mine")
			b.stations[0].ask("region save")
			kept := b.resumed(after).resumed(after).stations[0]
			kept.expect("region get mine", "mine F")
			if got, want := kept.regionState(), newBench(t, native, after).stations[0].regionState(); !slices.Equal(got, want) {
				t.Errorf("from %v\nto %v\ngot  %q\nwant %q", before, after, got, want)
			}
		}
	})
}

func TestAFixturesRegionsOutlastARestartUnsaved(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		hill := repeater("Hill")
		hill.Commands = []string{"region def eu uk"}
		newBench(t, native, hill).resumed(hill).stations[0].expect("region get uk", "uk (eu) F")
	})
}

func TestAFixtureCannotLoadRegions(t *testing.T) {
	hill := repeater("Hill")
	hill.Commands = []string{"region load"}
	if err := driver.Protocol.Check(hill); err == nil || !strings.Contains(err.Error(), "region def") {
		t.Errorf("got %v", err)
	}
}
