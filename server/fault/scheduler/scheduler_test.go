package scheduler_test

import (
	"errors"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/check"
	"github.com/meshbenchd/meshbench/server/fault/scheduler"
	"github.com/meshbenchd/meshbench/server/session/applink"
	"github.com/meshbenchd/meshbench/server/session/roster"
	"github.com/meshbenchd/meshbench/server/session/roster/rostertest"
)

func onScheduler(t *testing.T, test func(*rostertest.Mesh, *scheduler.Scheduler) error) {
	rostertest.Do(t, rostertest.Start(t, rostertest.Pair), func(m *rostertest.Mesh) error {
		return test(m, scheduler.New(m.Roster, applink.New(applink.Config{Roster: m.Roster}), &check.Timeline{}))
	})
}

func powerCut(at, lasts time.Duration) *pb.Fault {
	return &pb.Fault{Node: "Ann", At: durationpb.New(at), Duration: durationpb.New(lasts), Kind: &pb.Fault_PowerCut{}}
}

func TestFaultsThatOverlapHoldUntilTheLastIsLifted(t *testing.T) {
	onScheduler(t, func(m *rostertest.Mesh, s *scheduler.Scheduler) error {
		for _, at := range []time.Duration{time.Second, 2 * time.Second} {
			if _, err := s.Set(powerCut(at, 2*time.Second)); err != nil {
				return err
			}
		}
		for second, want := range []struct {
			life   roster.Life
			listed int
		}{{roster.On, 2}, {roster.Off, 2}, {roster.Off, 2}, {roster.Off, 1}, {roster.On, 0}} {
			m.RunTo(time.Duration(second) * time.Second)
			if life, listed := m.Named("Ann").Life(), len(s.List().GetFaults()); life != want.life || listed != want.listed {
				t.Errorf("at %d s Ann is at stage %v with %d faults, want %v", second, life, listed, want)
			}
		}
		return nil
	})
}

func TestAFaultThatIsLiftedWhileItWaitsNeverComes(t *testing.T) {
	onScheduler(t, func(m *rostertest.Mesh, s *scheduler.Scheduler) error {
		set, err := s.Set(powerCut(time.Minute, 0))
		if err != nil {
			return err
		}
		lift := &pb.LiftRequest{Id: set.GetId()}
		_, err = s.Lift(lift)
		m.RunTo(2 * time.Minute)
		if _, again := s.Lift(lift); m.Named("Ann").Life() != roster.On || !errors.Is(again, apierr.NotFound) {
			t.Errorf("the notes are %q, and a second lift gave %v", m.Notes, again)
		}
		if _, late := s.Set(powerCut(time.Minute, 0)); !errors.Is(late, apierr.Invalid) {
			t.Errorf("a fault in the past gave %v", late)
		}
		return err
	})
}
