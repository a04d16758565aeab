package server_test

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// images names as firmware one of MESHBENCH_TEST_IMAGES for each pattern, or skips the test.
func images(t *testing.T, patterns ...string) meshbench.Option {
	t.Helper()
	dir := t.TempDir()
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(filepath.Join(testenv.Images(t), pattern+".uf2"))
		if paths == nil {
			t.Skipf("MESHBENCH_TEST_IMAGES has no %s.uf2", pattern)
		}
		content, err := os.ReadFile(paths[0])
		ok(t, err)
		ok(t, os.WriteFile(filepath.Join(dir, filepath.Base(paths[0])), content, 0o600))
	}
	return meshbench.Firmware(dir)
}

func releaseOf(t *testing.T, board string) meshbench.Option {
	t.Helper()
	return images(t, board+"_companion_radio_usb-*", board+"_repeater-*", board+"_room_server-*")
}

func eachBoard(t *testing.T, test func(t *testing.T, firmware meshbench.Option)) {
	for _, board := range []string{"RAK_4631", "Heltec_t114", "Xiao_nrf52"} {
		t.Run(board, func(t *testing.T) { test(t, releaseOf(t, board)) })
	}
}

func TestLinePassesOnBoardsAndReplays(t *testing.T) {
	t.Parallel()
	line := func(t *testing.T, firmware meshbench.Option) {
		daemon := newDaemon(t)
		m := openIn(t, daemon, firmware, meshbench.Fixture("line"))
		m.advance(40 * time.Second)
		ok(t, m.Assert(t.Context()))
		ok(t, m.Close())
		sameAgain(t, daemon, m.ID())
	}
	eachBoard(t, line)
	t.Run("1.17", func(t *testing.T) { line(t, images(t, "*1.17.1*repeater*", "RAK_4631_companion_radio_usb-*")) })
}

func TestABoardIsProvisionedAndKeepsItsFlash(t *testing.T) {
	t.Parallel()
	const fixture = `
name: kept
seed: 3
epoch: 2026-09-01T00:00:00Z
nodes:
  - {name: Alice, role: companion, tx_power_dbm: 14, readings: {battery_mv: 3700}}
  - {name: Hall, role: room, guest_password: guest, commands: [set flood.max 9]}
`
	eachBoard(t, func(t *testing.T, firmware meshbench.Option) {
		daemon := newDaemon(t)
		first := openIn(t, daemon, firmware, keepState, yaml(t, fixture), meshbench.Speed(5))
		hall, _ := wire.NodeIdentity(3, "Hall", "")
		expect := func(m mesh, node, line, want string) {
			t.Helper()
			if got := m.ask(node, line); !strings.Contains(got, want) {
				t.Errorf("%s answers %q with %q, want %q", node, line, got, want)
			}
		}
		expect(first, "Hall", "get public.key", strings.ToUpper(hall.Public.String()))
		expect(first, "Hall", "clock", "00:00 - 1/9/2026")
		expect(first, "Hall", "set lat 12.5", "OK")
		first.attach("Alice").Ask(wire.CmdSetAdvertName, []byte("Alicia"))
		ok(t, first.Node("Alice").Restart(t.Context()))
		first.ask("Hall", "reboot")
		ok(t, first.Close())

		second := openIn(t, daemon, firmware, keepState, yaml(t, fixture), meshbench.Speed(5))
		expect(second, "Hall", "get lat", "12.5")
		expect(second, "Hall", "get flood.max", "9")
		expect(second, "Alice", "contacts", "Hall")
		app := second.attach("Alice")
		battery := wire.NewReader(app.Ask(wire.CmdGetBattAndStorage)[1:]).U16()
		if self := app.Self(); self.Name != "Alicia" || self.Power != 14 || battery < 3690 || battery > 3710 {
			t.Errorf("Alice is %+v, with %d mV", self, battery)
		}
	})
}

// The firmware erases a page of its file system before it writes that again, and the page has other files too.
func TestAPowerCutWhileABoardSavesCostsItsSettings(t *testing.T) {
	t.Parallel()
	m := open(t, releaseOf(t, "RAK_4631"), yaml(t, "nodes: [{name: Hill, role: repeater}]"))
	nameAfterCut := func(midWrite bool) string {
		m.call("bench.fault", fmt.Sprintf(`{"kind":"power_cut","node":"Hill","mid_write":%v,"duration":"2s"}`, midWrite))
		m.advance(time.Second)
		if _, err := m.try("console.type", `{"node":"Hill","command":"set lat 12.5"}`); err == nil {
			t.Error("it saved a setting while its power was cut")
		}
		m.advance(2 * time.Second)
		return m.ask("Hill", "get name")
	}
	if plain, torn := nameAfterCut(false), nameAfterCut(true); plain != "> Hill" || torn != "> RAK4631 Repeater" {
		t.Errorf("its name is %q after a plain cut, and %q after one in a write", plain, torn)
	}
}

func TestAPowerCutInAWriteNeedsABoardThatWrites(t *testing.T) {
	t.Parallel()
	const cut = `{"kind":"power_cut","node":"East","mid_write":true}`
	_, err := open(t, yaml(t, quiet)).try("bench.fault", cut)
	refused(t, err, meshbench.ErrUnsupported, "East is not a board")

	wb, err := newDaemon(t).Open(t.Context(), releaseOf(t, "RAK_4631"), yaml(t, `
nodes: [{name: East, role: repeater}]
faults: [{kind: power_cut, node: East, mid_write: true, duration: 1s}]
assertions: [{duty_below: {percent: 10}}]
`))
	ok(t, err)
	defer wb.Close()
	ok(t, wb.Advance(t.Context(), 2*time.Second))
	refused(t, wb.Assert(t.Context()), meshbench.ErrInconclusive, "East did not write to its flash")
}

// Far hears Ann faintly, so with rxdelay it waits until Near has relayed.
func TestRxDelayLetsFloodsPastHiddenRepeatersOnBoards(t *testing.T) {
	t.Parallel()
	const floods = 12
	firmware := releaseOf(t, "RAK_4631")
	delivered := func(rxDelay int) uint64 {
		m := open(t, firmware, yaml(t, fmt.Sprintf(`
nodes:
  - {name: Ann, role: companion}
  - {name: Near, role: repeater, commands: [set rxdelay %[1]d]}
  - {name: Far, role: repeater, commands: [set rxdelay %[1]d]}
  - {name: Ben, role: companion}
links:
  - {from: Ann, to: Near, snr_db: 10}
  - {from: Ann, to: Far, snr_db: -9}
  - {from: Near, to: Ben, snr_db: 5}
  - {from: Far, to: Ben, snr_db: 5}
traffic:
  - {at: 1s, every: 5s, from: Ann, text: hello}
`, rxDelay)))
		m.advance(floods * 5 * time.Second)
		return m.about().GetCounts().GetMessagesDelivered()
	}
	if without, with := delivered(0), delivered(10); without > floods*3/4 || with < floods-1 {
		t.Errorf("of %d floods, %d arrive without rxdelay and %d with it", floods, without, with)
	}
}

func TestPyPIMeshcoreReadsATrueSNRFromABoard(t *testing.T) {
	t.Parallel()
	eachBoard(t, func(t *testing.T, firmware meshbench.Option) {
		m := open(t, firmware, meshbench.Speed(5), yaml(t, `
nodes:
  - {name: Alice, role: companion}
  - {name: Bob, role: companion}
links:
  - {from: Alice, to: Bob, snr_db: 9, reverse_snr_db: -3.25}
`))
		address, err := m.Node("Alice").Serve(t.Context())
		ok(t, err)
		app := testenv.Python(t, "testdata/board_app.py", address)
		app.Stderr = t.Output()
		output, err := app.StdoutPipe()
		ok(t, err)
		ok(t, app.Start())
		var got []string
		for lines := bufio.NewScanner(output); lines.Scan(); {
			got = append(got, lines.Text())
			if lines.Text() != "acked" {
				continue
			}
			for range 2 { // in case the firmware misses one
				m.advance(2 * time.Second)
				ok(t, m.Node("Bob").Post(t.Context(), "", "hello"))
			}
		}
		ok(t, app.Wait())
		if want := []string{"contacts: Bob", "acked", "Bob: hello at -3.25 dB"}; !slices.Equal(got, want) {
			t.Errorf("the app printed %q, want %q", got, want)
		}
	})
}
