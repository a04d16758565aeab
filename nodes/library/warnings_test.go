package library_test

import (
	"slices"
	"testing"

	"github.com/meshbenchd/meshbench/nodes/library"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/nativetest"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestOneLineNamesOnlyTheFaultsThatBearOnResults(t *testing.T) {
	lib := open(t, t.TempDir())
	build := func(label string, role pb.Role, s nativetest.StandIn) *pb.Build {
		s.Role = role
		return add(t, lib, s, label).Proto()
	}
	quirks := wire.Quirks{SharedRandom: true, ForgetsRadio: true}
	workedAround := build("mine", companion, nativetest.StandIn{Quirks: quirks})
	if lines := library.Warnings([]*pb.Build{workedAround}); lines != nil {
		t.Errorf("faults that the bench makes up for bring %q", lines)
	}
	lines := library.Warnings([]*pb.Build{
		build("old", repeater, nativetest.August), build("old", companion, nativetest.August), workedAround,
		build("slow", room, nativetest.StandIn{WrongAirtime: true}),
	})
	want := "firmware old has no listen-before-talk and room for only 32 contacts, " +
		"and firmware slow has a wrong airtime; `meshctl firmware check` on it says more"
	if !slices.Equal(lines, []string{want}) {
		t.Errorf("got %q", lines)
	}
}
