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
	p.click("button", "Check now")
	p.see(".tools", "1 of 2 assertions held at 00:30")
	p.wantNoErrors()
}
