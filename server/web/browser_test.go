package web_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/home"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/server"
)

const token = "the-token-of-these-tests"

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

// tab is a page in Chromium, used with the mouse and the keyboard. Each method waits for what it names.
type tab struct {
	t   testing.TB
	ctx context.Context

	mu     sync.Mutex
	errors []string
}

// signIn opens a daemon's link in a browser of its own.
func signIn(t testing.TB, daemon *server.Server) *tab {
	t.Helper()
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(testenv.Tool(t, "chromium")), chromedp.WindowSize(1440, 1000), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	}
	for flag := range strings.FieldsSeq("headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync disable-dev-shm-usage") {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	p, messages := &tab{t: t, ctx: ctx}, chromedp.Console(ctx)
	go func() {
		for m, err := range messages {
			if err == nil && (m.Type == chromedp.ConsoleError || m.IsException()) {
				p.mu.Lock()
				p.errors = append(p.errors, m.String()+" at "+m.URL)
				p.mu.Unlock()
			}
		}
	}()
	p.do(chromedp.Navigate(daemon.HTTP() + "/?token=" + token))
	return p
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

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	must(p.t, chromedp.Do(p.ctx, steps...))
}

func eval[T any](p *tab, format string, args ...any) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...), chromedp.EvalAwaitPromise))
	must(p.t, err)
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

func (p *tab) click(selector, text string) {
	p.t.Helper()
	p.do(chromedp.MouseClickXY(p.centre(selector, text)))
}

// press focuses an element and types keys. What a text field held is replaced.
func (p *tab) press(selector, keys string) {
	p.t.Helper()
	p.await(`((e) => e && (e.focus(), e.select?.(), document.activeElement === e))(%s)`, element(selector, ""))
	p.do(chromedp.KeyEvent(keys))
}

// choose picks an option of a select, whose list a headless browser does not draw.
func (p *tab) choose(selector, value string) {
	p.t.Helper()
	p.await(`((e) => e && (e.value = %q, e.value === %[1]q) && e.dispatchEvent(new Event("change", {bubbles: true})))(%s)`, value, element(selector, ""))
}
