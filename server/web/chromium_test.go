package web_test

import (
	"context"
	"encoding/json"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/meshbenchd/meshbench/internal/chromium"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/server"
)

// shared is the one Chromium of these tests. Each has a window of its own there, and its daemon's port keeps its
// storage apart.
var shared struct {
	start sync.Once
	ctx   context.Context
	stop  func()
	err   error
}

func TestMain(m *testing.M) {
	m.Run()
	if shared.stop != nil {
		shared.stop()
	}
}

// signIn opens a daemon's link in Chromium.
func signIn(t testing.TB, daemon *server.Server) *tab {
	t.Helper()
	program := testenv.Tool(t, "chromium")
	shared.start.Do(func() { shared.ctx, shared.stop, shared.err = chromium.Start(program) })
	must(t, shared.err)
	ctx, closeTab := chromedp.NewContext(shared.ctx)
	t.Cleanup(closeTab)
	p, messages := &tab{t: t, window: chromiumWindow{ctx}, ctx: ctx}, chromedp.Console(ctx)
	go func() {
		for m, err := range messages {
			if err == nil && (m.Type == chromedp.ConsoleError || m.IsException()) {
				p.logError(m.String() + " at " + m.URL)
			}
		}
	}()
	_, err := chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	must(t, err)
	p.do(chromedp.EmulateViewport(1440, 900), chromedp.Navigate(daemon.HTTP()+"/?token="+token))
	return p
}

// do takes steps that only Chromium is asked for.
func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	must(p.t, chromedp.Do(p.ctx, steps...))
}

type chromiumWindow struct{ ctx context.Context }

func (w chromiumWindow) evaluate(expression string) (json.RawMessage, error) {
	return chromedp.Run(w.ctx, chromedp.Evaluate[json.RawMessage](expression, chromedp.EvalAwaitPromise))
}

func (w chromiumWindow) clickAt(x, y float64) error {
	return chromedp.Do(w.ctx, chromedp.MouseClickXY(x, y))
}
func (w chromiumWindow) typeKeys(keys string) error {
	return chromedp.Do(w.ctx, chromedp.KeyEvent(keys))
}
func (w chromiumWindow) reload() error { return chromedp.Do(w.ctx, chromedp.Reload()) }
