package server_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

func (m mesh) expect(node, line, want string) {
	m.t.Helper()
	if got := m.ask(node, line); !strings.Contains(got, want) {
		m.t.Errorf("%s answered %q with %q, want %q in it", node, line, got, want)
	}
}

func TestACleanStopKeepsWhatWasChangedInItsLastMoment(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, firmware meshbench.Option) {
		daemon, admin := newDaemon(t), strings.Repeat("AB", 32)
		first := openIn(t, daemon, firmware, keepState, yaml(t, kept), meshbench.Speed(1))
		addContact(first.attach("Alice"), "Mine")
		first.ask("Hill", "setperm "+admin+" 3")
		ok(t, first.Close())
		sameAgain(t, daemon, first.ID())

		second := openIn(t, daemon, firmware, keepState, yaml(t, kept))
		second.expect("Alice", "contacts", "Mine")
		second.expect("Hill", "get acl", admin)
	})
}

func TestTheNextSessionHasEveryChangeButThoseOfFaults(t *testing.T) {
	t.Parallel()
	eachTable(t, func(t *testing.T, firmware meshbench.Option) {
		daemon, options := newDaemon(t), []meshbench.Option{firmware, keepState, yaml(t, kept), meshbench.Speed(100)}
		options = append(options, meshbench.Epoch(time.Date(2026, 9, 1, 0, 0, 0, 0, time.UTC)))
		first := openIn(t, daemon, options...)
		app := first.attach("Alice")
		app.Ask(wire.CmdSetAutoAddConfig, []byte{1}) // overwrite the oldest
		for _, fault := range []string{
			`"reboot","lose_clock":true`, `"reboot"`, `"backlog"`, `"clock_offset","offset":"365d"`, `"full_contacts"`,
			`"contact_flood","count":4`,
		} {
			first.call("bench.fault", `{"node":"Alice","kind":`+fault+`}`)
			first.advance(2 * time.Second)
		}
		if contacts, _ := contactsOf(app); contacts["Hill"].Name != "" {
			t.Error("the flood overwrote no contact of the fixture's")
		}
		first.ask("Alice", "advert")
		first.advance(5 * time.Second)
		app.Ask(wire.CmdSetAdvertName, []byte("Alicia"))
		addContact(app, "Mine")
		addContact(first.attach("Bob"), "His")
		first.ask("Hill", "set lat 12.5")
		ok(t, first.Close())
		sameAgain(t, daemon, first.ID())

		second := openIn(t, daemon, options...)
		app, bob := second.attach("Alice"), second.attach("Bob")
		expectContacts(t, "after the faults", app, "Bob", "Hill", "Mine")
		second.expect("Alice", "clock", "2026")
		second.expect("Hill", "get lat", "12.5")
		second.advance(time.Second)
		second.ask("Alice", "advert")
		bob.Await(wire.PushAdvert)
		expectContacts(t, "at a node that heard the shifted clock", bob, "Alicia", "Hill", "His")
	})
}

func TestAFaultThatWipesOneNodeCostsNoOtherItsChanges(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, firmware meshbench.Option) {
		daemon := newDaemon(t)
		first := openIn(t, daemon, firmware, keepState, yaml(t, kept), meshbench.Speed(1))
		addContact(first.attach("Bob"), "His")
		first.call("bench.fault", `{"kind":"wipe_flash","node":"Bob"}`)
		first.ask("Hill", "set lat 12.5")
		ok(t, first.Close())
		sameAgain(t, daemon, first.ID())

		second := openIn(t, daemon, firmware, keepState, yaml(t, kept))
		second.expect("Bob", "contacts", "His")
		second.expect("Hill", "get lat", "12.5")
	})
}

func TestTheNextMeshtasticSessionHasEveryChangeButThoseOfFaults(t *testing.T) {
	t.Parallel()
	daemon, fixture := newDaemon(t), yaml(t, `
name: kept
protocol: meshtastic
nodes:
  - {name: Alice, role: companion, max_contacts: 6}
  - {name: Bob, role: companion}
  - {name: Carol, role: companion, contacts: [Bob]}
`)
	first := openIn(t, daemon, keepState, fixture)
	for _, fault := range []string{
		`"backlog"`, `"clock_offset","offset":"365d"`, `"full_contacts"`, `"contact_flood","count":9`,
	} {
		first.call("bench.fault", `{"node":"Alice","kind":`+fault+`}`)
		first.advance(2 * time.Second)
	}
	first.ask("Alice", "set lora.hop_limit 5")
	first.ask("Alice", "advert")
	first.advance(10 * time.Second)
	first.expect("Carol", "nodes", "Alice")
	ok(t, first.Close())
	sameAgain(t, daemon, first.ID())

	second := openIn(t, daemon, keepState, fixture)
	second.expect("Alice", "get lora.hop_limit", "5")
	for _, want := range []string{"2 nodes", "Bob", "Carol"} {
		second.expect("Alice", "nodes", want)
	}
	second.expect("Carol", "nodes", "Alice")
}

func TestAnEditThatFailsTheStartLeavesNoTrace(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, firmware meshbench.Option) {
		daemon := newDaemon(t)
		ok(t, openIn(t, daemon, firmware, keepState, yaml(t, kept)).Close())
		edited := strings.Replace(kept, "secret", "secret, tx_power_dbm: 3, commands: [set txdelay 9]", 1)
		_, err := daemon.Open(t.Context(), firmware, keepState, yaml(t, edited))
		refused(t, err, meshbench.ErrInvalid, "set txdelay 9")
		openIn(t, daemon, firmware, keepState, yaml(t, kept)).expect("Hill", "get tx", "22")
	})
}

// eachFlashFile calls f with each file of every node's flash that fits a pattern.
func eachFlashFile(t *testing.T, stateDir, pattern string, f func(path string) error) {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(stateDir, "*", "flash", pattern))
	for _, file := range files {
		if info, err := os.Stat(file); err == nil && !info.IsDir() {
			ok(t, f(file))
		}
	}
}

func TestFlashThatWasTornAsTheDaemonDiedComesBackWhole(t *testing.T) {
	t.Parallel()
	kinds := map[string]func(testing.TB) string{"stand-ins": standIns, "native": testenv.Firmware}
	for name, builds := range kinds {
		t.Run(name, func(t *testing.T) {
			home, crashed := t.TempDir(), t.TempDir()
			options := []meshbench.Option{meshbench.Firmware(builds(t)), keepState, yaml(t, kept), meshbench.Speed(1)}
			first := openIn(t, benchtest.DaemonIn(t, home), options...)
			first.ask("Hill", "set lat 12.5")
			first.attach("Alice").Ask(wire.CmdSetAdvertName, []byte("Alicia"))
			state, err := filepath.Rel(home, first.about().GetStateDir())
			ok(t, err)
			ok(t, first.Pace(t.Context(), 0))
			ok(t, os.CopyFS(filepath.Join(crashed, state), os.DirFS(filepath.Join(home, state))))
			eachFlashFile(t, filepath.Join(crashed, state), "*", func(path string) error { return os.Truncate(path, 0) })

			second := openIn(t, benchtest.DaemonIn(t, crashed), options...)
			second.expect("Hill", "get lat", "12.5")
			second.expect("Alice", "get name", "Alicia")
			second.expect("Bob", "contacts", "Hill")
		})
	}
}

func TestANodeThatHasLostItsSettingsIsProvisionedAgainWithAWarning(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, firmware meshbench.Option) {
		daemon, options := newDaemon(t), []meshbench.Option{firmware, keepState, yaml(t, kept)}
		first := openIn(t, daemon, options...)
		dir := first.about().GetStateDir()
		ok(t, first.Close())
		eachFlashFile(t, dir, "*prefs*", os.Remove)

		second := openIn(t, daemon, options...)
		for _, node := range []string{"Alice", "Hill"} {
			second.expect(node, "get name", node)
			warned := func(warning string) bool { return strings.HasPrefix(warning, node+" had lost its kept settings") }
			if warnings := second.about().GetWarnings(); !slices.ContainsFunc(warnings, warned) {
				t.Errorf("no warning names %s: %q", node, warnings)
			}
		}
	})
}
