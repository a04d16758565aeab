// Package web is the e2e.Driver for a web app. It works the app's screen in Chromium, by roles and names.
package web

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/clients/go/workflows/e2e"
	"github.com/meshbenchd/meshbench/internal/devices"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Way is how the app reaches its radio.
type Way string

// The ways.
const (
	Serial    Way = "serial" // navigator.serial
	Bluetooth Way = "ble"    // navigator.bluetooth
	HTTP      Way = "http"
	WebSocket Way = "ws"
)

// EndpointKind returns how the app's node must be served.
func (w Way) EndpointKind() (pb.EndpointKind, error) {
	switch w {
	case Serial, Bluetooth, WebSocket:
		return pb.EndpointKind_ENDPOINT_KIND_WS, nil
	case HTTP:
		return pb.EndpointKind_ENDPOINT_KIND_HTTP, nil
	}
	return 0, apierr.Invalid.Errorf("a web app connects by serial, ble, http or ws, and not by %q", string(w))
}

// App is a web app, and the browser that runs it.
type App struct {
	// Chromium is the browser's program; by default the first of the usual ones.
	Chromium string

	url     *url.URL
	steps   *Steps
	way     Way
	target  e2e.Target
	tab     *tab
	showing e2e.View // which the last steps opened, if any
}

var _ e2e.Driver = (*App)(nil)

// New returns the driver of the app at a URL.
func New(address string, steps *Steps, way Way) (*App, error) {
	at, err := url.Parse(address)
	if err != nil || at.Host == "" || at.Scheme != "http" && at.Scheme != "https" {
		return nil, apierr.Invalid.Errorf("%q is not a web app's URL, such as http://localhost:3000", address)
	}
	if _, err := way.EndpointKind(); err != nil {
		return nil, err
	}
	if _, known := steps.Connect[way]; !known {
		return nil, apierr.Invalid.Errorf("the app's steps have no connect.%s; add it, or give another --kind", way)
	}
	return &App{url: at, steps: steps, way: way}, nil
}

// Ask fills in the request for an endpoint that the app can use.
func (a *App) Ask(req *pb.ServeRequest) {
	req.Kind, _ = a.way.EndpointKind() // New has checked it
	req.AllowOrigins = []string{a.url.Scheme + "://" + a.url.Host}
}

// Connect implements e2e.Driver.
func (a *App) Connect(ctx context.Context, target e2e.Target) (err error) {
	if speaks := a.steps.Protocol; speaks != "" && speaks != target.Protocol {
		return apierr.Invalid.Errorf("the steps are for a %s app, and the mesh runs %s; "+
			"give a --fixture for that protocol, or your app's --steps", speaks, target.Protocol)
	}
	a.target = target
	a.tab, err = openTab(a.Chromium, a.steps.Dismiss)
	if err != nil {
		return err
	}
	if a.way == Serial || a.way == Bluetooth {
		settings, _ := json.Marshal(map[string][]string{"endpoints": {target.Endpoint.GetAddr()}}) // strings only
		script := fmt.Sprintf("globalThis.meshbenchDevices = %s;\n%s", settings, devices.Script)
		if err := a.tab.inject(ctx, script); err != nil {
			return err
		}
	}
	if err := a.tab.open(ctx, a.url.String()); err != nil {
		return apierr.Invalid.Errorf("%s did not load; start the app's server first: %w", a.url, err)
	}
	if err := a.follow(ctx, a.steps.Connect[a.way], ""); err != nil {
		return err
	}
	return e2e.Poll(ctx, e2e.LookEvery, func() (bool, error) { return target.Connected(ctx) })
}

// Do implements e2e.Driver.
func (a *App) Do(ctx context.Context, action e2e.Action, text string) error {
	switch {
	case action == e2e.Send && a.steps.Send != nil:
		if err := a.show(ctx, e2e.Messages); err != nil {
			return err
		}
		return a.follow(ctx, a.steps.Send, text)
	case action == e2e.Rename && a.steps.Rename != nil:
		a.showing = ""
		return a.follow(ctx, a.steps.Rename, text)
	}
	return lacks(string(action))
}

// Look implements e2e.Driver. What has been typed into a field is not among the text.
func (a *App) Look(ctx context.Context, view e2e.View) (string, error) {
	if err := a.show(ctx, view); err != nil {
		return "", err
	}
	return a.tab.text(ctx)
}

func (a *App) show(ctx context.Context, view e2e.View) error {
	part, steps := string(view), []Step(nil)
	switch {
	case view == a.showing:
		return nil
	case view == e2e.Nodes:
		steps = a.steps.Nodes
	case view == e2e.Messages && a.target.To != "":
		part, steps = "direct", a.steps.Direct
	case view == e2e.Messages:
		part, steps = "channel", a.steps.Channel
	}
	if steps == nil {
		return lacks(part)
	}
	a.showing = ""
	err := a.follow(ctx, steps, "")
	if err == nil {
		a.showing = view
	}
	return err
}

func lacks(part string) error { return e2e.NotApplicable("the app's steps have no " + part) }

func (a *App) follow(ctx context.Context, steps []Step, text string) error {
	addr := a.target.Endpoint.GetAddr()
	_, host, _ := strings.Cut(addr, "://")
	values := strings.NewReplacer("{text}", text, "{to}", a.target.To, "{address}", addr, "{host}", host)
	for _, step := range steps {
		if err := a.take(ctx, step.filledIn(values)); err != nil {
			return err
		}
	}
	return nil
}

func (a *App) take(ctx context.Context, step Step) error {
	switch {
	case step.Open != "":
		to, err := a.url.Parse(step.Open)
		if err != nil {
			return err
		}
		return a.tab.open(ctx, to.String())
	case step.Press != "":
		return a.tab.press(ctx, keys[step.Press])
	case step.Fill != "":
		return a.tab.fill(ctx, step)
	case step.Click != "":
		return a.tab.click(ctx, step)
	}
	_, err := a.tab.await(ctx, step)
	return err
}

// Capture implements e2e.Driver. The console is kept whole, since a page's trouble often starts as it loads.
func (a *App) Capture(ctx context.Context, dir string, _ time.Time) error {
	if a.tab == nil {
		return nil
	}
	return a.tab.capture(ctx, dir)
}

// Close implements e2e.Driver.
func (a *App) Close(context.Context) error {
	if a.tab != nil {
		a.tab.stop()
	}
	return nil
}
