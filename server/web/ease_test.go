package web_test

// The page does not get in the way.

import (
	"encoding/json"
	"regexp"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

func TestASlowCommandIsShownAndHoldsUpNoOtherConsole(t *testing.T) {
	t.Parallel()
	b := openBench(t, trio)
	b.call("bench.power", `{"node": "Hill", "state": "off"}`)
	b.call("bench.pace", `{"speed": 0.25}`)
	p := signIn(t, b.daemon)
	ask := func(node, command string) {
		p.choose(".tools [aria-label=Node]", node)
		p.press("[aria-label=Command]", command+enter)
	}
	p.click("#tab-Console", "")
	ask("Alice", "login Hill")
	p.see(".terminal", "login HillWaiting for the reply")
	ask("Bob", "get name")
	p.see(".terminal .reply", "Bob")
	ask("Hill", "ver")
	if said := p.see(".terminal .failed", "switched off"); regexp.MustCompile(`bench\.|--`).MatchString(said) {
		t.Errorf("the error names what the page does not have: %s", said)
	}
	p.choose(".tools [aria-label=Node]", "Alice")
	p.see(".terminal .waiting", "")
	b.call("bench.pace", `{"clock": "paused"}`) // which runs until the command is over
	p.miss(".terminal .waiting", "")
}

func TestFindBringsANodeIntoView(t *testing.T) {
	t.Parallel()
	b := openBench(t, trio)
	p := signIn(t, b.daemon)
	p.find("Bob")
	p.watchMap() // which names only the nodes that are in view
	b.call("bench.move_node", `{"node": "Hill", "lat": 58, "lon": -3}`)
	p.await(`drawn.names.includes("Bob") && !drawn.names.includes("Hill")`)
	p.find("Hill")
	p.await(`drawn.names.includes("Hill")`)
	for range 12 {
		p.press(".map canvas[tabindex]", "+")
	}
	p.await(`!drawn.names.includes("Hill")`)
	p.find("Hill")
	p.await(`drawn.names.includes("Hill")`)
}

// sampleValues fills the fault form, by a field's name.
var sampleValues = map[string]string{
	"delay": "1s", "jitter": "1s", "gap": "1ms", "window": "1s", "every": "1s", "offset": "1h", "duration": "1m",
	"bytes_per_s": "960", "size": "23", "count": "1", "truncate": "1", "probability": "0.5", "duty_percent": "50",
	"db": "3", "snr_db": "3", "lat": "56", "lon": "-3.1", "text": "hi", "data": "0102", "frames": "ok", "types": "ack",
}

// order puts the kinds that throw the app off after those that need it.
var order = map[string]int{"reset": 1, "unplug": 2, "silent_power_cut": 2}

// fillIn is JavaScript that gives each field but `at` a value, makes each choice, and submits.
const fillIn = `((form, values) => {
	for (const field of form.querySelectorAll(".columns :is(input, select):not([name=at])")) {
		if (field.options) field.selectedIndex = field.name === "direction" ? field.length - 1 : 0;
		else if (field.type === "checkbox") field.checked = true;
		else field.value = values[field.name];
	}
	return form.requestSubmit(), true;
})(document.querySelector("dialog form"), %s)`

func TestTheFaultFormOffersNothingThatIsThenRefused(t *testing.T) {
	t.Parallel()
	b := openBench(t, trio+"  - {name: Ear, role: observer, lat: 56, lon: -3.02}\n")
	b.attach("Alice")
	p := signIn(t, b.daemon)
	p.see(".served", "Client attached")
	values, err := json.Marshal(sampleValues)
	must(t, err)
	// open uses no mouse, which is slow for so many.
	open := func() {
		p.miss("dialog", "")
		eval[bool](p, "%s.click(), true", element(".panel button", "Fault…"))
		p.see("dialog[open] form", "")
	}
	const offered = `[...document.querySelectorAll("[name=kind] option:enabled")].map((option) => option.value)`
	tried := map[string]bool{}
	for _, node := range []string{"Ear", "Hill", "Alice"} {
		p.find(node)
		open()
		kinds := eval[[]string](p, offered)
		slices.SortStableFunc(kinds, func(a, b string) int { return order[a] - order[b] })
		for _, kind := range kinds {
			if tried[kind] {
				continue
			}
			tried[kind] = true
			p.choose("dialog [name=kind]", kind)
			eval[bool](p, fillIn, values)
			p.await(`!document.querySelector("dialog") || document.querySelector("dialog [role=alert]")`)
			if refusal := eval[string](p, `document.querySelector("dialog [role=alert]")?.textContent ?? ""`); refusal != "" {
				t.Errorf("%s at %s: %s", kind, node, refusal)
				p.click("dialog button", "Cancel")
			}
			b.call("bench.lift", `{}`)
			b.call("bench.advance", `{"duration": "1m"}`)
			open()
		}
		p.click("dialog button", "Cancel")
	}
	open()
	kinds := eval[int](p, `document.querySelectorAll("[name=kind] option").length`)
	if len(tried) != kinds-1 {
		t.Errorf("of %d kinds, all but mtu should have been offered somewhere, and these were: %v", kinds, tried)
	}
	p.see("dialog option:disabled", "Mtu (needs Bluetooth)")
	p.choose("dialog [name=kind]", "silence")
	p.press("dialog [name=at]", "1:02:03"+enter)
	p.see(".faults", "from 1:02:03")
}

// wantNoSpill waits until nothing is wider than what holds it, but for the row of tabs.
func (p *tab) wantNoSpill() {
	p.t.Helper()
	p.await(`![...document.querySelectorAll("html, .top, .top nav, main, .side, .scroll, .panel, .view, .map")]
		.some((e) => e.scrollWidth > e.clientWidth)`)
}

func TestThePageFitsALaptopAndAPhone(t *testing.T) {
	t.Parallel()
	b := openBench(t, trio)
	b.attach("Alice").Send(wire.CmdGetDeviceTime.Frame())
	b.call("console.send", `{"node": "Alice", "to": "Bob", "text": "a message that is a good deal wider than a phone is"}`)
	b.call("bench.advance", `{"duration": "10s"}`)
	p := signIn(t, b.daemon)
	p.do(chromedp.EmulateViewport(1366, 650))
	p.click("nav a", "New mesh")
	p.see(".choice", "fife-strict")
	p.await("%s.getBoundingClientRect().bottom <= innerHeight", element("button", theButton))

	p.do(chromedp.EmulateViewport(360, 700))
	p.wantNoSpill()
	p.click("nav a", "Recordings")
	p.see("td a", "trio")
	p.wantNoSpill()
	p.click("nav a", "Bench")
	p.click("a", "Try a new repeater")
	p.click("button", "Add one")
	p.click(".trial button", "Links to")
	p.see(".profile", "")
	p.wantNoSpill()
	p.click("nav a", "Bench")
	p.see(".clock", "")
	if height := eval[float64](p, `document.querySelector(".top").offsetHeight`); height > 100 {
		t.Errorf("the header is %v pixels high", height)
	}
	for _, list := range [][2]string{{"Protocol", "get_device_time"}, {"Packets", "wider"}, {"Messages", "wider"}, {"Events", "attach"}} {
		p.press("#tab-"+list[0], enter)
		p.click(rows, list[1])
		p.wantNoSpill()
	}
}
