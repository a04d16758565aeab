package e2e

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestTheWayToThePeerSetsTheDeadline(t *testing.T) {
	t.Parallel()
	wb := benchtest.Open(t, benchtest.DaemonIn(t, t.TempDir()), meshbench.Fixture("meshtastic-town"))
	for peer, want := range map[string]string{"": "Carol [] 20s 30s", "Bob": "Bob [Church Tower Water Tower] 45s 45s"} {
		tr := &trial{run: &run{Plan: Plan{Peer: peer}, wb: wb, before: wb.Started()}}
		if err := tr.chooseCast(t.Context()); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprintf("%s %v %v %v", tr.peer.GetName(), tr.relays, tr.acrossTheMesh(false).length, tr.acrossTheMesh(true).length); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestADeadlineWaitsForTheWallClockAndForASessionThatLags(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &deadline{length: 20 * time.Second, from: time.Now()}
		passed := func(simulated time.Duration) bool {
			return d.passed(&pb.Session{Now: durationpb.New(time.Hour + simulated), Pacing: &pb.Pacing{Clock: pb.Clock_CLOCK_PACED, Speed: 2}})
		}
		if passed(0) || passed(time.Minute) {
			t.Error("it passed before its time by the wall clock")
		}
		time.Sleep(20 * time.Second)
		if passed(39*time.Second) || !passed(40*time.Second) {
			t.Error("it did not wait for 40 s of a session at twice real time")
		}
	})
}
