package server_test

import (
	"bufio"
	"encoding/binary"
	"flag"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/testapp"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/board/image"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

var boardRuns = flag.Int("board-runs", 1, "how often to run the line fixture on each board, besides its replay")

// images names as firmware one of MESHBENCH_TEST_IMAGES for each pattern, or skips the test.
func images(t *testing.T, patterns ...string) meshbench.Option {
	t.Helper()
	dir := t.TempDir()
	for _, pattern := range patterns {
		path := testenv.Image(t, pattern)
		content, err := os.ReadFile(path)
		ok(t, err)
		ok(t, os.WriteFile(filepath.Join(dir, filepath.Base(path)), content, 0o600))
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
		digests := map[string]int{}
		var recording string
		for range *boardRuns {
			m := openIn(t, daemon, firmware, meshbench.Fixture("line"))
			m.advance(37 * time.Second)
			ok(t, m.Assert(t.Context()))
			digests[m.about().GetDigest()]++
			recording = m.ID()
			ok(t, m.Close())
		}
		if len(digests) != 1 || digests[""] > 0 {
			t.Errorf("the runs have the digests %v", digests)
		}
		sameAgain(t, daemon, recording)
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

func TestABoardIsServedOverEachStream(t *testing.T) {
	t.Parallel()
	m := open(t, releaseOf(t, "RAK_4631"), yaml(t, "nodes: [{name: Alice, role: companion}]"))
	for kind, dial := range map[pb.EndpointKind]func(addr string) (testapp.Conn, error){
		pb.EndpointKind_ENDPOINT_KIND_TCP: func(addr string) (testapp.Conn, error) { return net.Dial("tcp", addr) },
		pb.EndpointKind_ENDPOINT_KIND_WS:  func(addr string) (testapp.Conn, error) { return testapp.WebSocket(addr) },
		pb.EndpointKind_ENDPOINT_KIND_SERIAL: func(addr string) (testapp.Conn, error) {
			return os.OpenFile(addr, os.O_RDWR|syscall.O_NOCTTY, 0)
		},
	} {
		endpoint, err := m.Bench.Serve(t.Context(), &pb.ServeRequest{Node: "Alice", Kind: kind})
		ok(t, err)
		conn, err := dial(endpoint.GetAddr())
		ok(t, err)
		if self := testapp.Over(t, conn).Self(); self.Name != "Alice" {
			t.Errorf("over %v it is %+v", kind, self)
		}
		ok(t, m.Node("Alice").Drop(t.Context()))
	}
}

func TestABrokenImageFailsWithItsAddressAndRegisters(t *testing.T) {
	t.Parallel()
	content, err := os.ReadFile(testenv.Image(t, "RAK_4631_repeater-*"))
	ok(t, err)
	const setR5 = "\x2a\x25" // movs r5, #42
	for want, code := range map[string]string{
		"hard fault: undefined instruction": setR5 + "\x00\xde",
		"not modelled: 0x40000ff0":          setR5 + "\x01\x20\x80\x07\xd0\xf8\xf0\x0f", // ldr r0, [1<<30 + 0xff0]
	} {
		img, err := image.Parse(content)
		ok(t, err)
		start := binary.LittleEndian.Uint32(img.Data[4:]) &^ 1
		copy(img.Data[start-img.Base:], code)
		path := filepath.Join(t.TempDir(), "broken.uf2")
		ok(t, os.WriteFile(path, img.UF2(), 0o600))

		_, err = newDaemon(t).Open(t.Context(), meshbench.Firmware(path), yaml(t, "nodes: [{name: Hill, role: repeater}]"))
		for _, part := range []string{"Hill", want, "r5=0x0000002a"} {
			if err == nil || !strings.Contains(err.Error(), part) {
				t.Errorf("got %v, without %q", err, part)
			}
		}
	}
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
