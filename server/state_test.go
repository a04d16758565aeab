package server_test

import (
	"encoding/binary"
	"encoding/json"
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

var keepState = meshbench.Spec(&pb.SessionSpec{KeepState: true})

const kept = `
name: kept
nodes:
  - {name: Alice, role: companion, tx_power_dbm: 20}
  - {name: Hill, role: repeater, admin_password: secret}
  - {name: Bob, role: companion}
`

func TestKeptStateTakesTheFixturesEditsAndKeepsTheApps(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, firmware meshbench.Option) {
		daemon, tomorrow := newDaemon(t), uint32(time.Now().Add(24*time.Hour).Unix())
		first := openIn(t, daemon, firmware, keepState, yaml(t, kept), meshbench.Speed(100))
		app := first.attach("Alice")
		app.Ask(wire.CmdSetAdvertName, []byte("Alicia"))
		app.Ask(wire.CmdSetDeviceTime, le32(tomorrow))
		first.ask("Alice", "login Hill secret")
		first.ask("Alice", "floodadv")
		first.advance(20 * time.Second)
		_, err := daemon.Open(t.Context(), firmware, keepState, yaml(t, kept))
		refused(t, err, meshbench.ErrInUse, "another session has the kept state")
		ok(t, first.Close())

		second := openIn(t, daemon, firmware, keepState, yaml(t, strings.Replace(kept, "20", "14", 1)), meshbench.Speed(100))
		app, bob := second.attach("Alice"), second.attach("Bob")
		self, clock := app.Self(), binary.LittleEndian.Uint32(app.Ask(wire.CmdGetDeviceTime)[1:])
		if !second.about().GetResumed() || self.Name != "Alicia" || self.Power != 14 || clock <= tomorrow {
			t.Errorf("got %+v with its clock %d s past the sync", self, int(clock-tomorrow))
		}
		// Peers ignore a login or an advert that is older than the last.
		second.ask("Alice", "login Hill secret")
		app.Await(wire.PushLoginSuccess)
		second.ask("Alice", "floodadv")
		bob.Await(wire.PushAdvert)

		if wiped := second.call("firmware.wipe", `{"node":"Alice"}`)["wiped"]; wiped != 1.0 || app.Self().Name != "Alice" || app.Self().Key != self.Key {
			t.Errorf("after wiping %v node it is %+v", wiped, app.Self())
		}
		ok(t, second.Close())
		sameAgain(t, daemon, second.ID())
	})
}

func TestOnlyTheSameFixtureSeedAndBuildShareState(t *testing.T) {
	t.Parallel()
	daemon := newDaemon(t)
	lat := func(options ...meshbench.Option) string {
		m := openIn(t, daemon, append([]meshbench.Option{yaml(t, kept)}, options...)...)
		defer m.Close()
		defer m.ask("Hill", "set lat 12.5")
		return m.ask("Hill", "get lat")
	}
	expect := func(why, got, want string) {
		if got != want {
			t.Errorf("%s: got %q, want %q", why, got, want)
		}
	}
	expect("at first", lat(keepState), "> 0.0")
	expect("again", lat(keepState), "> 12.5")
	expect("in a session that keeps nothing", lat(), "> 0.0")
	expect("with another seed", lat(keepState, meshbench.Seed(2)), "> 0.0")
	expect("in another fixture", lat(keepState, yaml(t, strings.Replace(kept, "kept", "other", 1))), "> 0.0")
	expect("with fresh", lat(keepState, meshbench.Spec(&pb.SessionSpec{Fresh: true})), "> 0.0")
	if wiped, err := daemon.Call(t.Context(), "firmware.wipe", map[string]any{"node": "Hill"}); wiped["wiped"] != 3.0 {
		t.Errorf("wiped %v, %v", wiped, err)
	}
	expect("after a wipe", lat(keepState), "> 0.0")
}

func TestNamesThatDifferOnlyInOddWaysNeverShareStorage(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("long ", 8)
	names := []string{"a/b", "a b", "A B", "../a b", "📡", "🔋", long + "1", long + "2", "007", "no", "a:b, c"}
	eachKind(t, func(t *testing.T, firmware meshbench.Option) {
		daemon := newDaemon(t)
		options := []meshbench.Option{firmware, keepState, meshbench.Definition(meshbench.NewMesh("../odd").Repeater(names...).Fixture)}
		m := openIn(t, daemon, options...)
		for i, name := range names {
			m.ask(name, "set owner.info "+string(rune('a'+i)))
		}
		ok(t, m.Close())
		m = openIn(t, daemon, options...)
		for i, name := range names {
			if got := m.ask(name, "get owner.info"); got != "> "+string(rune('a'+i)) {
				t.Errorf("%q has %q", name, got)
			}
		}
	})
}

func TestARebootFromTheAppOrTheConsoleRestartsTheNode(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, firmware meshbench.Option) {
		m := open(t, firmware, yaml(t, quiet), meshbench.Speed(100))
		m.advance(30 * time.Second)
		m.ask("East", "reboot")
		app := m.attach("Alice")
		app.Send(wire.CmdReboot.Frame([]byte("reboot")))
		for _, node := range []string{"East", "Alice"} {
			testenv.Eventually(t, node+" to restart", func() bool { return m.state(node).GetRestarts() == 1 })
		}
		ok(t, m.Pace(t.Context(), 0))
		var stats struct {
			Uptime float64 `json:"uptime_secs"`
		}
		ok(t, json.Unmarshal([]byte(m.ask("East", "stats-core")), &stats))
		if now := m.about().GetNow().AsDuration().Seconds(); stats.Uptime > now-20 || !m.reaches("Bob", "Alice") {
			t.Errorf("at %.0f s it has been up for %.0f s", now, stats.Uptime)
		}
	})
}

func TestNeitherAFaultNorARemovalSpoilsKeptState(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, firmware meshbench.Option) {
		daemon := newDaemon(t)
		first := openIn(t, daemon, firmware, keepState, yaml(t, kept))
		first.ask("Hill", "set lat 12.5")
		ok(t, first.Node("Hill").Remove(t.Context()))
		key := first.state("Bob").GetPublicKey()
		first.call("bench.fault", `{"kind":"clock_offset","node":"Alice","offset":"365d"}`)
		first.call("bench.fault", `{"kind":"wipe_flash","node":"Bob"}`)
		first.advance(10 * time.Second)
		ok(t, first.Close())

		second := openIn(t, daemon, firmware, keepState, yaml(t, kept))
		if lat, clock := second.ask("Hill", "get lat"), second.ask("Alice", "clock"); lat != "> 12.5" || !strings.Contains(clock, "2026") || second.state("Bob").GetPublicKey() != key {
			t.Errorf("the next run has lat %q, the clock %q and %v", lat, clock, second.state("Bob"))
		}
	})
}
