package roster_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/session/clock"
	"github.com/meshbenchd/meshbench/server/session/roster"
	"github.com/meshbenchd/meshbench/server/session/roster/rostertest"
)

func TestANodeKeepsItsDriverThroughItsWholeLife(t *testing.T) {
	rostertest.Do(t, rostertest.Start(t, rostertest.Pair), func(m *rostertest.Mesh) error {
		ann := m.Named("Ann")
		driver := ann.Driver()
		expect := func(step string, err error, life roster.Life) {
			if err != nil || ann.Life() != life || ann.Driver() != driver || (ann.Ready() == nil) != (life == roster.On) {
				t.Errorf("after %s: %v, at stage %v, ready: %v", step, err, ann.Life(), ann.Ready())
			}
		}
		ann.SwitchOff()
		expect("off", nil, roster.Off)
		expect("on", ann.SwitchOn(), roster.On)
		expect("a restart", ann.Restart(roster.Restart{}), roster.On)
		ann.Station().FailAtWake(errors.New("it crashed"))
		ann.Station().Wake()
		m.RunTo(m.Now())
		expect("a crash", nil, roster.Failed)
		expect("on", ann.SwitchOn(), roster.On)
		want := []string{"power_off Ann", "power_on Ann", "restart Ann", "failure Ann", "power_on Ann"}
		if !slices.Equal(m.Notes, want) || !slices.Equal(m.Failed(), []string{"Ann"}) {
			t.Errorf("got %q and the failures %q, want %q", m.Notes, m.Failed(), want)
		}
		return nil
	})
}

func TestARemovedNodeFreesItsNameAndNotItsNumber(t *testing.T) {
	rostertest.Do(t, rostertest.Start(t, rostertest.Pair), func(m *rostertest.Mesh) error {
		ben, spec := m.Named("Ben"), &pb.Node{Name: "Ben", Role: pb.Role_ROLE_REPEATER}
		if _, err := m.Add(spec, nil); !errors.Is(err, apierr.InUse) {
			t.Errorf("a second Ben gave %v", err)
		}
		ben.Remove()
		again, err := m.Add(spec, nil)
		if err == nil && (again.ID() != 2 || m.Len() != 2 || !errors.Is(ben.Ready(), apierr.NotFound)) {
			t.Errorf("the new Ben is number %d of %d, and the old one says %v", again.ID(), m.Len(), ben.Ready())
		}
		return err
	})
}

// unreachable is a remote node that never answers.
type unreachable struct {
	engine.Listener
	dialed chan struct{}
}

func (u unreachable) Dial(ctx context.Context, _ func()) error {
	close(u.dialed)
	<-ctx.Done()
	return ctx.Err()
}

func TestARemoteNodeThatNeverAnswersStopsNothingAndLeavesNothing(t *testing.T) {
	h, remote := rostertest.Start(t, rostertest.Pair), unreachable{dialed: make(chan struct{})}
	backend := &nodes.Backend{Name: "remote", New: func(*nodes.Spec) (engine.Node, error) { return remote, nil }}
	spec := &pb.Node{Name: "Far", Role: pb.Role_ROLE_COMPANION}
	ctx, giveUp := context.WithCancel(t.Context())
	result := make(chan error, 1)
	h.Post(func(m *rostertest.Mesh) {
		m.Attach(ctx, spec, backend, func(_ *roster.Node, err error) { result <- err })
	})
	<-remote.dialed

	_, err := clock.Await(t.Context(), h, func(m *rostertest.Mesh, done func(*pb.SendResponse, error)) func() {
		m.Send(&pb.SendRequest{Node: "Ann", To: "Ben", Text: "hi"}, done)
		return nil
	})
	if err != nil {
		t.Errorf("a message meanwhile: %v", err)
	}
	giveUp()
	if err := <-result; !errors.Is(err, context.Canceled) {
		t.Errorf("the attachment ended with %v", err)
	}
	rostertest.Do(t, h, func(m *rostertest.Mesh) error {
		if m.Len() != 2 || !m.Replayable() || m.Runs() != "builtin" {
			t.Errorf("it left %d nodes that run %s", m.Len(), m.Runs())
		}
		_, err := m.Add(spec, nil)
		return err
	})
}
