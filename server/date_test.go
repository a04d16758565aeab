package server_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/testenv"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// date returns the mesh's date.
func (m mesh) date() time.Time {
	about := m.about()
	return about.GetEpoch().AsTime().Add(about.GetNow().AsDuration())
}

// wantClock checks how far a node's clock is ahead of the mesh's date. A MeshCore console tells only the minute.
func (m mesh) wantClock(node string, ahead time.Duration) {
	m.t.Helper()
	reply := m.ask(node, "clock")
	got, err := time.Parse(time.RFC3339, reply)
	if err != nil {
		got, err = time.Parse("15:04 - 2/1/2006 UTC", reply)
	}
	ok(m.t, err)
	if want := m.date().Add(ahead); got.Sub(want).Abs() > 65*time.Second {
		m.t.Errorf("the clock of %s reads %v, want %v", node, got, want)
	}
}

func TestServingBringsEveryClockUpToNow(t *testing.T) {
	t.Parallel()
	const fixture = `
protocol: %s
nodes:
  - {name: Alice, role: companion}
  - {name: Hill, role: repeater}
  - {name: Asleep, role: companion}
  - {name: Fast, role: companion}
  - {name: Just, role: companion}`
	test := func(t *testing.T, protocol string, firmware meshbench.Option, hour time.Duration) {
		daemon := newDaemon(t)
		m := openIn(t, daemon, yaml(t, fmt.Sprintf(fixture, protocol)), firmware, meshbench.Paused())
		ok(t, m.Node("Asleep").PowerOff(t.Context()))
		shift := func(node string, hours time.Duration) {
			if hour > 0 {
				m.call("bench.fault", fmt.Sprintf(`{"kind":"clock_offset","node":%q,"offset":"%v"}`, node, hours*hour))
			}
		}
		shift("Fast", 24)
		m.advance(10500 * time.Millisecond)
		shift("Just", 2) // it is still under way
		before := time.Now()
		m.call("bench.serve", `{"node":"Alice"}`)
		if date := m.date(); date.Before(before.Add(-5*time.Second)) || date.After(time.Now()) {
			t.Errorf("the date is %v, and it was served at %v", date, before)
		}
		m.advance(time.Second)
		ok(t, m.Node("Asleep").PowerOn(t.Context()))
		for node, hours := range map[string]time.Duration{"Alice": 0, "Hill": 0, "Asleep": 0, "Fast": 24, "Just": 2} {
			m.wantClock(node, hours*hour)
		}
		ok(t, m.Node("Hill").Restart(t.Context()))
		m.wantClock("Hill", 0)
		m.ask("Hill", "advert")
		m.advance(10 * time.Second)
		if warnings := strings.Join(m.about().GetWarnings(), "\n"); strings.Contains(warnings, "clock") {
			t.Error(warnings)
		}

		end := m.about()
		ok(t, m.Close())
		again := openIn(t, daemon, meshbench.Spec(&pb.SessionSpec{Replay: &pb.Replay{Recording: m.ID()}}), firmware)
		again.advance(end.GetNow().AsDuration())
		if verified := again.call("bench.verify", "{}"); verified["same"] != true {
			t.Errorf("the replay differs: %v", verified["difference"])
		}
	}
	t.Run("meshcore", func(t *testing.T) {
		eachKind(t, func(t *testing.T, firmware meshbench.Option) { test(t, "meshcore", firmware, time.Hour) })
	})
	t.Run("meshtastic", func(t *testing.T) { test(t, "meshtastic", meshbench.Firmware("builtin"), time.Hour) })
	t.Run("meshtasticd", func(t *testing.T) {
		test(t, "meshtastic", meshbench.Firmware(testenv.Meshtasticd(t)), 0) // a clock_offset that is under way would be lost in its restart
	})
}

func TestAStatedEpochAndARunWithNoAppKeepTheirDate(t *testing.T) {
	t.Parallel()
	stated := time.Date(2026, 9, 1, 0, 0, 0, 0, time.UTC)
	served := open(t, yaml(t, quiet), meshbench.Epoch(stated), meshbench.Paused())
	served.call("bench.serve", "{}")
	for _, m := range []mesh{served, open(t, yaml(t, quiet))} {
		m.advance(time.Minute)
		if epoch := m.about().GetEpoch().AsTime(); !epoch.Equal(stated) {
			t.Errorf("the epoch is %v", epoch)
		}
		m.wantClock("East", 0)
	}
}
