package web_test

// The page does nothing that was not asked.

import (
	"testing"

	"github.com/chromedp/chromedp"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestAReplyStaysPrivateAndAnErrorGoesWithItsCause(t *testing.T) {
	t.Parallel()
	b := openBench(t, trio)
	p := signIn(t, b.daemon)
	p.send("Bob", "question")
	p.choose(".send [name=from]", "Bob")
	p.press("[aria-label=Message]", "answer"+enter)
	p.see(rows, "BobAliceanswer")
	p.refresh()
	p.holds(".send [name=to]", "Alice")

	b.call("bench.power", `{"node": "Bob", "state": "off"}`)
	p.see(".send", "Bob is off")
	b.call("bench.power", `{"node": "Bob", "state": "on"}`)
	b.call("bench.remove_node", `{"node": "Alice"}`)
	p.see(".send", "Alice has left")
	p.see(".send button:disabled", "Send")
	p.holds(".send [name=to]", "Alice")

	p.choose(".send [name=to]", "")
	p.press("[aria-label=Channel]:enabled", "nowhere")
	for _, mend := range []func(){
		func() { p.click(".clock button", "+1s") },
		func() { p.press("[aria-label=Channel]", "0") },
	} {
		p.press("[aria-label=Message]", "hello"+enter)
		p.see(".send [role=alert]", "nowhere")
		mend()
		p.miss("[role=alert]", "")
	}
}

func TestAReloadKeepsTheSessionTheTabAndWhatIsPicked(t *testing.T) {
	t.Parallel()
	b := openBench(t, trio)
	b.call("console.send", `{"node": "Alice", "to": "Bob", "text": "hello"}`)
	b.call("bench.advance", `{"duration": "10s"}`)
	p := signIn(t, b.daemon)
	p.click("#tab-Packets", "")
	p.press("[aria-label='Filter packets']", "hello")
	p.click(rows, "Alicetext")
	p.find("Hill")
	p.click("#tab-Events", "")
	p.click("#tab-Packets", "")
	newer, err := b.Bench.Create(t.Context(), &pb.CreateRequest{Spec: &pb.SessionSpec{Fixture: "pair"}})
	must(t, err)

	for _, leave := range []func(){p.refresh, func() {
		p.click("nav a", "Firmware")
		p.see("section.card", "every node in trio")
		p.see("section.card", "every node in pair")
		p.click("nav a", "Bench")
	}} {
		leave()
		p.holds("select[aria-label=Session]", b.about().GetId())
		p.holds("[aria-label='Filter packets']", "hello")
		p.see(".detail h2", "text from Alice")
		p.see(".panel", "The way to Hill")
		p.see(".panel button", "Switch off")
	}
	p.click(".panel button", "Back to the path")
	p.see(".trace", "The way to Bob")
	p.wantNoErrors() // a question that is under way as the session ends is rightly refused

	p.click(".side button", "End")
	p.click("dialog .danger", "End")
	p.see(".side", "This session has ended.")
	p.see(".side h1", "trio")
	_, err = b.Bench.Describe(t.Context(), &pb.DescribeRequest{Session: newer.GetId()})
	must(t, err)
}

func TestASecondClickUndoesNothingAndFlatOutOutlastsAPause(t *testing.T) {
	t.Parallel()
	b := openBench(t, trio)
	b.call("bench.serve", `{"node": "Alice"}`)
	p := signIn(t, b.daemon)
	const run, pause = "[aria-label='Run the clock']", "[aria-label='Pause the clock']"
	p.click(run, "")
	p.see(run+"[aria-pressed=true]", "")
	p.choose("[aria-label=Speed]", "fast")
	p.clickTwice(pause, "", func() { p.see(pause+"[aria-pressed=true]", "") })
	p.clickTwice(".served button", "Drop", func() { p.see(".served", "Dropped") })
	p.find("Bob")
	p.clickTwice(".panel button", "Switch off", func() { p.see(".panel .badge", "Off") })
	p.click(".panel button", "Wipe")
	p.click("dialog .danger", "Wipe")
	p.see(".notice", "Wiped Bob.")
	bob, err := b.Node("Bob").State(t.Context())
	must(t, err)
	about := b.about()
	if about.GetPacing().GetClock() != pb.Clock_CLOCK_PAUSED || len(about.GetEndpoints()) > 0 || bob.GetPowered() {
		t.Errorf("the session is %v, and Bob %v", about, bob)
	}

	p.refresh()
	p.click(run, "")
	p.see(run+"[aria-pressed=true]", "")
	if pacing := b.about().GetPacing(); pacing.GetClock() != pb.Clock_CLOCK_FAST {
		t.Errorf("it resumed as %v", pacing)
	}
	p.wantNoErrors()
}

func TestTheStartButtonIsNotShownBeforeItsPlaceIsKnown(t *testing.T) {
	t.Parallel()
	daemon, _ := startDaemon(t, freshConfig(t))
	p := signIn(t, daemon)
	p.click("nav a", "Recordings")
	p.see("main", "Nothing is recorded")
	release := p.hold("firmware/list")
	p.click("nav a", "Bench")
	p.miss("main", "Nothing is recorded")
	p.miss("button", theButton)
	release()
	p.see("main", "The library has no builds")
}

func TestAListedFaultHoldsUntilItIsLiftedAndADoubleClickLiftsOne(t *testing.T) {
	t.Parallel()
	b := openBench(t, trio)
	b.call("bench.serve", `{"node": "Alice"}`)
	b.call("bench.fault", `{"id": "cable", "kind": "unplug"}`)
	b.call("bench.fault", `{"id": "mains", "kind": "power_cut"}`)
	p := signIn(t, b.daemon)
	p.see(".served", "Lift the fault cable first.")
	p.find("Alice")
	p.see(".panel", "off until the fault mains is lifted")
	for _, control := range []string{"Serve again", "Serial", "Switch on"} {
		p.see("button:disabled", control)
		p.miss(":is(.served, .panel) button:enabled", control)
	}

	// The list closes up, so the other Lift comes under the pointer.
	x, y := p.centre(".faults li:last-child button", "Lift")
	p.do(chromedp.MouseClickXY(x, y))
	p.miss(".faults", "Power cut")
	p.await(`document.elementFromPoint(%v, %v).title === "Lift cable"`, x, y)
	p.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
	p.miss("[aria-busy=true]", "")
	if faults := b.call("bench.faults", `{}`)["faults"].([]any); len(faults) != 1 {
		t.Errorf("the faults are %v", faults)
	}
	p.click("button", "Lift all")
	p.see(".served", "No client")
	p.wantNoErrors()
}
