package applink_test

import (
	"slices"
	"testing"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/session/applink"
	"github.com/meshbenchd/meshbench/server/session/roster/rostertest"
)

// blamed collects the fault of each frame.
type blamed []string

func (b *blamed) Observe(e *event.Event) {
	if e.Kind == event.Frame {
		*b = append(*b, e.Passage.Fault)
	}
}

func TestAFrameThatAnMTUCutsHasTheIDOfTheFaultWithTheLeast(t *testing.T) {
	rostertest.Do(t, rostertest.Start(t, rostertest.Pair), func(m *rostertest.Mesh) error {
		links := applink.New(applink.Config{Roster: m.Roster, Served: func() {}, Progressed: func() {}})
		if _, err := links.MarkServed(&pb.ServeRequest{Node: "Ann", Kind: pb.EndpointKind_ENDPOINT_KIND_WS}); err != nil {
			return err
		}
		l, faults := links.Existing(m.Named("Ann")), &blamed{}
		l.Attach()
		m.Events.Add(faults)
		frame := l.Framing().Wrap(make([]byte, 100), false)
		liftWide, _ := l.LimitMTU("wide", 60)
		liftNarrow, err := l.LimitMTU("narrow", 23)
		if err != nil {
			return err
		}
		for _, lift := range []func(){func() {}, liftNarrow, liftWide} {
			lift()
			l.ToApp(frame)
		}
		if !slices.Equal(*faults, blamed{"narrow", "wide", ""}) {
			t.Errorf("the frames name %q", *faults)
		}
		return nil
	})
}
