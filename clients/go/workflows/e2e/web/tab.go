package web

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/meshbenchd/meshbench/internal/chromium"
)

// maxConsole is how many of the console's latest lines are kept.
const maxConsole = 5000

// tab is the app's page, in a browser of its own.
type tab struct {
	life context.Context
	stop func()
	// dismiss is clicked whenever it shows.
	dismiss []Step

	mu      sync.Mutex
	console []string
}

func openTab(program string, dismiss []Step) (*tab, error) {
	life, stop, err := chromium.Start(program)
	if err != nil {
		return nil, err
	}
	t := &tab{life: life, stop: stop, dismiss: dismiss}
	messages, dialogs := chromedp.Console(life), chromedp.Events(life, page.JavascriptDialogOpening)
	go func() {
		for message, err := range messages {
			if err == nil {
				t.log(message.String())
			}
		}
	}()
	go func() { // an alert stops the page until it is answered
		for dialog, err := range dialogs {
			if err == nil {
				t.log(fmt.Sprintf("%s, accepted: %s", dialog.Type, dialog.Message))
				_, _ = chromedp.Call(life, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
			}
		}
	}()
	return t, nil
}

func (t *tab) log(line string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.console = append(t.console, time.Now().Format("15:04:05.000 ")+line+"\n")
	t.console = t.console[max(0, len(t.console)-maxConsole):]
}

// during returns a context for chromedp's calls, which ends with ctx and leaves the tab open.
func (t *tab) during(ctx context.Context) (context.Context, func()) {
	bounded, cancel := context.WithCancel(t.life)
	release := context.AfterFunc(ctx, cancel)
	return bounded, func() {
		release()
		cancel()
	}
}

func (t *tab) do(ctx context.Context, actions ...chromedp.Action[chromedp.Void]) error {
	ctx, done := t.during(ctx)
	defer done()
	return chromedp.Do(ctx, actions...)
}

// inject runs a script before each page's own. A page's Content-Security-Policy would keep it from its endpoint.
func (t *tab) inject(ctx context.Context, script string) error {
	ctx, done := t.during(ctx)
	defer done()
	if _, err := chromedp.Call(ctx, page.SetBypassCSP, page.SetBypassCSPParams{Enabled: true}); err != nil {
		return err
	}
	params := page.AddScriptToEvaluateOnNewDocumentParams{Source: script}
	_, err := chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument, params)
	return err
}

func (t *tab) open(ctx context.Context, url string) error { return t.do(ctx, chromedp.Navigate(url)) }

func (t *tab) press(ctx context.Context, keys string) error {
	return t.do(ctx, chromedp.KeyEvent(keys))
}

func (t *tab) text(ctx context.Context) (string, error) {
	ctx, done := t.during(ctx)
	defer done()
	return chromedp.Run(ctx, chromedp.Evaluate[string]("document.body.innerText"))
}

// capture writes the console, a screenshot, and the roles and names that steps can go by.
func (t *tab) capture(ctx context.Context, dir string) error {
	write := func(name string, data []byte, err error) error {
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, name), data, 0o600)
	}
	t.mu.Lock()
	console := strings.Join(t.console, "")
	t.mu.Unlock()
	ctx, done := t.during(ctx)
	defer done()
	screen, noScreen := chromedp.Run(ctx, chromedp.CaptureScreenshot())
	elements, noElements := readElements(ctx)
	var roles []byte
	for _, e := range elements {
		roles = fmt.Appendf(roles, "%s %q\n", e.role, e.name)
	}
	return errors.Join(
		write("console.txt", []byte(console), nil),
		write("screen.png", screen, noScreen),
		write("roles.txt", roles, noElements))
}
