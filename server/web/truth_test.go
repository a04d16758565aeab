package web_test

// The page shows nothing that did not happen.

import (
	"encoding/hex"
	"fmt"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// trio all hear each other, and have places.
const trio = `
name: trio
nodes:
  - {name: Alice, role: companion, lat: 56, lon: -3}
  - {name: Bob, role: companion, lat: 56, lon: -3.01}
  - {name: Hill, role: repeater, lat: 56.01, lon: -3}
`

func TestAFrameThatDidNotArriveSaysWhyAndItsFaultIsListedInWords(t *testing.T) {
	t.Parallel()
	b := openBench(t, trio)
	b.call("bench.serve", `{"node": "Alice"}`)
	b.call("console.send", `{"node": "Bob", "to": "Alice", "text": "anyone?"}`)
	b.call("bench.advance", `{"duration": "10s"}`)
	app, p := b.attach("Alice"), signIn(t, b.daemon)
	p.see(rows, "msg_waitinglost: no app attached")

	b.call("bench.fault", `{"id": "lossy", "kind": "drop_frames", "frames": ["batt_and_storage"], "count": 3}`)
	b.call("bench.fault", `{"id": "noisy", "kind": "change_bytes", "frames": ["curr_time"], "direction": "to_app"}`)
	b.call("bench.pace", `{"clock": "paced"}`)
	app.Send(wire.CmdGetBattAndStorage.Frame())
	app.Send(wire.CmdGetDeviceTime.Frame())
	p.see(rows, "node → appbatt_and_storagedropped by lossy")
	p.see(rows, "node → appcurr_timechanged by noisy")
	b.call("bench.fault", `{"id": "mute", "kind": "silence", "direction": "to_node", "duration": "1m"}`)
	app.Send(wire.CmdGetDeviceTime.Frame())
	p.see(rows, "app → nodeget_device_timedropped by mute")

	p.see(".faults li", "both ways · frames batt_and_storage · 2 of 3 left")
	p.see(".faults li", "to the node · since 00:")
	p.click("#tab-Events", "")
	p.see(rows, "noisy: change bytes · to the app · frames curr_time")
	p.miss(rows, "{")
	p.wantNoErrors()
}

func TestAMessageIsOnItsWayThenLostThenRetriedAndHasItsOwnPath(t *testing.T) {
	t.Parallel()
	b := openBench(t, "nodes: [{name: Alice, role: companion}, {name: Bob, role: companion}]")
	key, err := hex.DecodeString(b.call("bench.nodes", `{"node": "Bob"}`)["nodes"].([]any)[0].(object)["public_key"].(string))
	must(t, err)
	app, p := b.attach("Alice"), signIn(t, b.daemon)
	try := func(attempt byte) {
		text := wire.Text{Timestamp: 1_900_000_000, Attempt: attempt, Text: "ping again"}
		out := wire.Outgoing{To: wire.Prefix(key), Text: text}
		app.Send(out.Encode())
		testenv.Eventually(t, "the command", func() bool {
			b.call("bench.advance", `{"duration": "1ms"}`)
			return b.call("recorder.frames", `{"type": "send_txt_msg"}`)["total_matched"] == float64(attempt+1)
		})
		b.call("bench.advance", `{"duration": "10ms"}`)
	}
	b.call("bench.fault", `{"id": "deaf", "node": "Bob", "kind": "lose_packets", "count": 1}`)
	p.click("#tab-Messages", "")
	try(0)
	p.see(rows, "ping againon its way")
	b.call("bench.advance", `{"duration": "2s"}`)
	p.click(rows, "ping again")
	p.see(".trace", "Still on its way")
	b.call("console.send", `{"node": "Alice", "to": "Bob", "text": "ping"}`)
	b.call("bench.advance", `{"duration": "1m"}`)
	p.see(rows, "ping againnot delivered")
	p.miss(".trace", "Still on its way")
	try(1)
	b.call("bench.advance", `{"duration": "1m"}`)

	p.click(rows, "ping againacknowledged")
	p.see(".trace", "the fault deaf dropped it")
	p.see(".trace", "Bob: delivered")
	p.click(rows, "pingacknowledged")
	p.see(".trace h2", "“ping”")
	p.see(".trace", "Bob: delivered")
	p.miss(".trace", "deaf")

	b.call("console.send", `{"node": "Bob", "to": "Alice", "text": "unread"}`)
	b.call("bench.advance", `{"duration": "1m"}`)
	b.call("bench.power", `{"node": "Alice", "state": "cycle"}`)
	p.see(rows, "unreadacknowledged, then discarded")
	b.call("console.send", `{"node": "Bob", "to": "Alice", "text": "late"}`)
	must(t, b.Close())
	p.see(rows, "lateon its way at the end")
}

func TestAPlotGivesTheFiguresOfTheBarUnderThePointer(t *testing.T) {
	t.Parallel()
	b := openBench(t, trio)
	b.call("console.send", `{"node": "Alice", "text": "hello all"}`)
	b.call("bench.advance", `{"duration": "9m50s"}`)
	bars := len(b.call("recorder.timeline", `{"buckets": 60}`)["buckets"].([]any))
	p := signIn(t, b.daemon)
	p.click("#tab-Plots", "")
	const area = "figure:last-child .u-over"
	for _, hover := range []struct {
		bar  float64
		want string
	}{{0.8, "from 00:00Sent 1"}, {1.2, "Sent 0"}, {0.2, "from 00:00Sent 1"}, {float64(bars) - 0.3, "from 09:"}} {
		testenv.Eventually(t, fmt.Sprint("the figures of bar ", hover.bar), func() bool { // the plot may yet be resized
			x, y := p.centre(area, "")
			width := eval[float64](p, "document.querySelector(%q).getBoundingClientRect().width", area)
			p.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x+width*(hover.bar/float64(bars)-0.5), y))
			return eval[bool](p, "!!%s", element("figure:last-child figcaption", hover.want))
		})
	}
}

// The browser holds every request, which is how a daemon under SIGSTOP looks from there.
func TestADaemonThatIsFrozenIsNotShownAsRunning(t *testing.T) {
	t.Parallel()
	b := openBench(t, trio)
	b.attach("Alice")
	b.call("bench.pace", `{"clock": "paced"}`)
	p := signIn(t, b.daemon)
	p.see(".served", "Client attached")
	_, err := chromedp.Call(p.ctx, fetch.Enable, fetch.EnableParams{})
	must(t, err)
	p.see("[role=alert]", "The daemon does not answer")
	p.miss(".shell", "Real time")
	p.miss(".shell", "Client attached")
	_, err = chromedp.Call(p.ctx, fetch.Disable, cdp.Empty{})
	must(t, err)
	p.see(".served", "Client attached")
	p.see(".clock", "Real time")
}
