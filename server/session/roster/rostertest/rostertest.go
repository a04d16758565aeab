// Package rostertest runs a roster of built-in nodes on a loop, with no session around it.
package rostertest

import (
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/nodes/backends"
	"github.com/meshbenchd/meshbench/nodes/protocols"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/nodefs"
	"github.com/meshbenchd/meshbench/server/session/clock"
	"github.com/meshbenchd/meshbench/server/session/roster"
	"github.com/meshbenchd/meshbench/server/tally"
)

// Pair is two companions that hear each other.
const Pair = `
nodes: [{name: Ann, role: companion}, {name: Ben, role: companion}]
links: [{from: Ann, to: Ben, snr_db: 8}]
`

// Mesh is a roster, and the notes of its stream. It belongs to its loop.
type Mesh struct {
	*roster.Roster
	// Notes has each as its kind and its node's name, such as "power_off Ann".
	Notes []string
}

// Now implements clock.World.
func (m *Mesh) Now() time.Duration { return m.World.Now() }

// Next implements clock.World.
func (m *Mesh) Next() time.Duration { return m.World.Next() }

// RunTo implements clock.World.
func (m *Mesh) RunTo(t time.Duration) { m.World.RunUntil(t) }

// Observe implements event.Sink.
func (m *Mesh) Observe(e *event.Event) {
	if e.Kind == event.Noted && e.Node != event.NoNode {
		m.Notes = append(m.Notes, string(e.Note)+" "+m.Numbered(e.Node).Name())
	}
}

// Start provisions a fixture's nodes, and runs their loop until the test ends.
func Start(t *testing.T, fixture string) clock.Handle[*Mesh] {
	t.Helper()
	m := &Mesh{}
	c := roster.Config{
		Epoch: time.Date(2026, 9, 1, 0, 0, 0, 0, time.UTC), Loop: clock.New(m), Tally: tally.New(),
		Events: event.NewStream(m.Now, slog.New(slog.DiscardHandler)), Journal: func(*pb.Input) {},
		Storage: nodefs.Root(t.TempDir()).Fresh("test", nil),
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	f, err := fixtures.Parse("test.yaml", []byte(fixture))
	must(err)
	c.Fixture, err = fixtures.Resolve(f)
	must(err)
	c.Protocol, err = protocols.Lookup(c.Fixture.GetProtocol())
	must(err)
	c.Geography, err = fixtures.NewGeography(c.Fixture, "")
	must(err)
	builds, err := backends.OpenLibrary(t.TempDir())
	must(err)
	c.Firmware = backends.NewChooser(builds, c.Fixture, nil)
	m.Roster, err = roster.New(c)
	must(err)
	must(m.Provision(t.Context(), nil))
	c.Events.Add(c.Tally, m)
	m.Start()

	h, ended := clock.Share(c.Loop, m), make(chan struct{})
	go func() {
		defer close(ended)
		c.Loop.Run()
		c.Loop.FinishTasks()
		m.ShutDown(func(step func()) { step() })
		c.Loop.Close(errors.New("the test has ended"))
	}()
	t.Cleanup(func() {
		h.Post(func(m *Mesh) { m.Loop.Stop() })
		<-ended
	})
	return h
}

// Do runs f on the loop, and fails the test if it returns an error.
func Do[T any](t *testing.T, h clock.Handle[T], f func(T) error) {
	t.Helper()
	if _, err := clock.Call(t.Context(), h, func(value T) (any, error) { return nil, f(value) }); err != nil {
		t.Fatal(err)
	}
}
