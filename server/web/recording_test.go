package web_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/fixtures"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestARecordingShowsItsVerdictsAndDamageAndItsReplayStopsAtItsEnd(t *testing.T) {
	t.Parallel()
	daemon, wb := startDaemon(t, freshConfig(t))
	f, err := fixtures.Parse("short.yaml", []byte(`
name: short
duration: 30s
nodes: [{name: Alice, role: companion}, {name: Bob, role: companion}]
traffic: [{at: 2s, from: Bob, to: Alice, text: hello}]
assertions: [{message: {to: Alice, text: hello}}, {message: {to: Alice, text: goodbye}}]
`))
	must(t, err)
	run, err := workflows.Run(t.Context(), wb, workflows.Plan{Spec: &pb.SessionSpec{Definition: f}})
	must(t, err)
	about, err := wb.Recorder.Describe(t.Context(), &pb.RecorderDescribeRequest{Session: run.GetRecording()})
	must(t, err)
	must(t, os.Remove(filepath.Join(about.GetRecording().GetPath(), "000000000000.pb")))

	p := signIn(t, daemon)
	p.click("nav a", "Recordings")
	p.see("td .badge", "1 of 2 passed")
	p.see("td .badge", "Damaged")
	p.click("td a", "short")
	p.see(".side .problem", "000000000000.pb: it is missing")
	p.click("#tab-Assertions", "")
	p.see(".tools", "1 of 2 assertions held")
	p.press(".side input[type=range]", kb.ArrowLeft)
	p.see(".side label", "The map at 00:29")

	p.click(".side button", "Replay")
	p.see(".top .badge", "Replay")
	p.choose("[aria-label=Speed]", "60")
	p.see(".side", "It has reached its end, 00:30")
	p.click("#tab-Assertions", "")
	p.see(".tools", "In the recording, 1 of 2 assertions held")
	p.see(".verdicts li", "Fail")
	p.click("button", "Check now")
	p.see(".tools", "1 of 2 assertions held at 00:30")
	p.wantNoErrors()
}

func TestARecordingsMapIsScrubbedThroughACutAndAMove(t *testing.T) {
	t.Parallel()
	b := openBench(t, trio)
	b.call("console.send", `{"node": "Alice", "text": "hello all"}`)
	for _, step := range [][2]string{
		{"bench.fault", `{"kind": "cut_link", "node": "Alice", "to": "Bob"}`},
		{"bench.lift", `{}`},
		{"bench.move_node", `{"node": "Alice", "lat": 10, "lon": 10}`},
	} {
		b.call("bench.advance", `{"duration": "10s"}`)
		b.call(step[0], step[1])
	}
	b.call("bench.advance", `{"duration": "1s"}`)
	p := signIn(t, b.daemon)
	p.find("Alice")
	must(t, b.Close())
	p.see(".panel", "Position10, 10")
	p.see(".panel", "Heard by0 nodes")
	for _, at := range [][2]string{{"21", "2 nodes"}, {"19", "1 node"}, {"09", "2 nodes"}, {"11", "1 node"}} {
		p.await(`((e) => e && (e.value = %q, e.dispatchEvent(new Event("input"))))(%s)`, at[0], element("[type=range]", ""))
		p.see(".side label", "The map at 00:"+at[0])
		p.see(".panel", "Heard by"+at[1])
	}
	p.refresh()
	p.see(".side label", "The map at 00:11")
	p.see(".panel", "Position56, -3")
}
