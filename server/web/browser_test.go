package web_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/internal/home"
	"github.com/meshbenchd/meshbench/internal/testapp"
	"github.com/meshbenchd/meshbench/internal/testenv"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server"
)

const (
	token = "the-token-of-these-tests"
	enter = "\r"
)

// startDaemon returns a daemon that serves the page, and a client of it.
func startDaemon(t testing.TB, config server.Config) (*server.Server, *meshbench.Workbench) {
	t.Helper()
	daemon, err := server.Start(config)
	must(t, err)
	t.Cleanup(func() { must(t, daemon.Close()) })
	wb, err := meshbench.Dial(daemon.Addr())
	must(t, err)
	t.Cleanup(func() { _ = wb.Close() })
	return daemon, wb
}

func freshConfig(t testing.TB) server.Config {
	return server.Config{Home: home.Dir(t.TempDir()), Private: true, HTTP: "127.0.0.1:0", Token: token}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// bench is a session of built-in nodes in a daemon of its own. Its methods fail the test.
type bench struct {
	*meshbench.Workbench
	t      *testing.T
	daemon *server.Server
}

// openBench starts a paused session of a fixture in YAML.
func openBench(t *testing.T, yaml string) bench {
	t.Helper()
	daemon, client := startDaemon(t, freshConfig(t))
	f, err := fixtures.Parse("test.yaml", []byte(yaml))
	must(t, err)
	options := []meshbench.Option{meshbench.Definition(f), meshbench.Firmware("builtin"), meshbench.Paused()}
	return bench{benchtest.Open(t, client, options...), t, daemon}
}

func (b bench) call(method, params string) map[string]any {
	b.t.Helper()
	result, err := b.Call(b.t.Context(), method, json.RawMessage(params))
	must(b.t, err)
	return result
}

func (b bench) about() *pb.Session {
	b.t.Helper()
	about, err := b.Describe(b.t.Context())
	must(b.t, err)
	return about
}

// attach serves a node, and returns an app that the session has seen attach.
func (b bench) attach(node string) *testapp.App {
	b.t.Helper()
	addr, err := b.Node(node).Serve(b.t.Context())
	must(b.t, err)
	app := testapp.Dial(b.t, addr)
	testenv.Eventually(b.t, "the attachment", func() bool { return b.about().GetEndpoints()[0].GetAttached() })
	return app
}

// window is what a tab needs of a browser.
type window interface {
	// evaluate returns the value of a JavaScript expression, or of its promise, as JSON.
	evaluate(expression string) (json.RawMessage, error)
	clickAt(x, y float64) error
	typeKeys(keys string) error
	reload() error
}

// tab is a page in a browser, used with the mouse and the keyboard. Each method waits for what it names.
type tab struct {
	t testing.TB
	window
	ctx context.Context // only in Chromium

	mu     sync.Mutex
	errors []string
}

func (p *tab) logError(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.errors = append(p.errors, text)
}

// loggedErrors returns the errors in the browser's log so far.
func (p *tab) loggedErrors() []string {
	p.t.Helper()
	const last = "the end of the log"
	eval[bool](p, `console.error(%q), true`, last)
	at := -1
	testenv.Eventually(p.t, last, func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		at = slices.IndexFunc(p.errors, func(e string) bool { return strings.Contains(e, last) })
		return at >= 0
	})
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.errors[:at])
}

func (p *tab) wantNoErrors() {
	p.t.Helper()
	for _, e := range p.loggedErrors() {
		p.t.Errorf("the browser logged %s", e)
	}
}

func eval[T any](p *tab, format string, args ...any) (value T) {
	p.t.Helper()
	result, err := p.evaluate(fmt.Sprintf(format, args...))
	must(p.t, err)
	must(p.t, json.Unmarshal(result, &value))
	return value
}

// await waits until an expression is truthy. If it never is, the test fails with the page's text.
func (p *tab) await(format string, args ...any) {
	p.t.Helper()
	deadline := time.Now().Add(time.Minute)
	for now := range time.Tick(25 * time.Millisecond) {
		if eval[bool](p, "!!("+format+")", args...) {
			return
		}
		if now.After(deadline) {
			p.t.Fatalf("never true: %s\nerrors: %q\nthe page:\n%s", fmt.Sprintf(format, args...), p.loggedErrors(), eval[string](p, "document.body.innerText"))
		}
	}
}

// element is JavaScript for the first match of a selector that holds the text.
func element(selector, text string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].find((e) => e.textContent.includes(%q))`, selector, text)
}

// see returns the whole text of the element.
func (p *tab) see(selector, text string) string {
	p.t.Helper()
	p.await("window.seen = %s", element(selector, text))
	return eval[string](p, "seen.textContent")
}

func (p *tab) miss(selector, text string) {
	p.t.Helper()
	p.await("!%s", element(selector, text))
}

// centre returns where the mouse can reach an element.
func (p *tab) centre(selector, text string) (x, y float64) {
	p.t.Helper()
	p.await(`((e) => {
		if (!e || e.disabled || e.ariaBusy === "true") return false;
		e.scrollIntoView({block: "nearest"});
		const box = e.getBoundingClientRect();
		window.centre = [box.x + box.width / 2, box.y + box.height / 2];
		return e.contains(document.elementFromPoint(...centre));
	})(%s)`, element(selector, text))
	at := eval[[2]float64](p, "centre")
	return at[0], at[1]
}

// aim is JavaScript that lets the next click through only if it lands on a match of a selector with some text.
// The page itself stops one that follows another too closely.
const aim = `window.landed = false, window.aiming = new AbortController(), addEventListener("click", (event) => {
	const matches = (e) => e.matches?.(%q) && e.textContent.includes(%q);
	window.landed = !event.defaultPrevented && event.composedPath().some(matches);
	if (!landed) event.preventDefault(), event.stopPropagation();
}, {capture: true, once: true, signal: aiming.signal}), true`

// click tries again if the element has moved from under the mouse, as it may while a view is still filling.
func (p *tab) click(selector, text string) {
	p.t.Helper()
	testenv.Eventually(p.t, "a click on "+selector+" "+text, func() bool {
		x, y := p.centre(selector, text)
		eval[bool](p, aim, selector, text)
		must(p.t, p.clickAt(x, y))
		return eval[bool](p, "aiming.abort(), landed")
	})
}

// hold keeps the page's requests for a path from the daemon, until the result is called.
func (p *tab) hold(path string) (release func()) {
	p.t.Helper()
	eval[bool](p, `((send) => {
		const released = new Promise((resolve) => window.release = () => resolve(window.fetch = send));
		window.fetch = async (url, request) => (String(url).includes(%q) && await released, send(url, request));
	})(fetch), true`, path)
	return func() { eval[bool](p, "release(), true") }
}

// clickTwice clicks a control, waits until the page shows that it has acted, and clicks on the same spot.
func (p *tab) clickTwice(selector, text string, acted func()) {
	p.t.Helper()
	x, y := p.centre(selector, text)
	must(p.t, p.clickAt(x, y))
	acted()
	must(p.t, p.clickAt(x, y))
	p.miss("[aria-busy=true]", "")
}

// refresh reloads the page.
func (p *tab) refresh() {
	p.t.Helper()
	must(p.t, p.reload())
}

// holds waits until a field has that value.
func (p *tab) holds(selector, value string) {
	p.t.Helper()
	p.await("%s?.value === %q", element(selector, ""), value)
}

// find picks a node by its name.
func (p *tab) find(name string) {
	p.t.Helper()
	p.press("[aria-label='Find a node']", name+enter)
	p.see(".panel h2", name)
}

// press focuses an element and types keys. What a text field held is replaced.
func (p *tab) press(selector, keys string) {
	p.t.Helper()
	p.await(`((e) => e && (e.focus(), e.select?.(), document.activeElement === e))(%s)`, element(selector, ""))
	must(p.t, p.typeKeys(keys))
}

// choose picks an option of a select, whose list a headless browser does not draw.
func (p *tab) choose(selector, value string) {
	p.t.Helper()
	p.await(`((e) => e && (e.value = %q, e.value === %[1]q) && e.dispatchEvent(new Event("change", {bubbles: true})))(%s)`, value, element(selector, ""))
}
