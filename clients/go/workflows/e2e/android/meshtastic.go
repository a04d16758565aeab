package android

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/clients/go/workflows/e2e"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Meshtastic is the e2e.Driver for the Meshtastic app, in English. It moves about by the app's deep links.
type Meshtastic struct {
	Device
	// Package is the app's id. Connect fills it in where only one build is installed.
	Package string

	conversation string // the path of the one that is tested
	showing      string // the path that was opened last
	launched     bool
}

var _ e2e.Driver = (*Meshtastic)(nil)

const (
	// releaseID is also how the ids of debug builds start.
	releaseID    = "com.geeksville.mesh"
	mainActivity = "org.meshtastic.app.MainActivity"
	// automationAlias is the only way in by which recent debug builds heed the extras. Other builds lack it.
	automationAlias = "org.meshtastic.app.AutomationLauncher"
	linkBase        = "https://meshtastic.org/"
	trustTitle      = "Connect to this device?"
	// A conversation's key is a channel's slot and a node. Direct messages with keys count as slot 8.
	firstChannel, directSlot = "0^all", "8"
)

// permissions are those that the app asks for as it runs, in dialogs that would cover its screen.
var permissions = []string{"BLUETOOTH_SCAN", "BLUETOOTH_CONNECT", "ACCESS_FINE_LOCATION", "POST_NOTIFICATIONS"}

// Connect implements e2e.Driver.
func (m *Meshtastic) Connect(ctx context.Context, target e2e.Target) error {
	if target.Protocol != "meshtastic" || target.Endpoint.GetKind() != pb.EndpointKind_ENDPOINT_KIND_TCP {
		return apierr.Invalid.Errorf(
			"the Android driver works the Meshtastic app over TCP; use a fixture such as meshtastic-town, or a driver of your own",
		)
	}
	m.conversation = "messages/" + url.PathEscape(firstChannel)
	if target.To != "" {
		m.conversation = "messages/" + url.PathEscape(directSlot+target.ToID)
	}
	if err := m.Choose(ctx); err != nil {
		return err
	}
	if err := m.findPackage(ctx); err != nil {
		return err
	}
	addr, err := m.Reach(ctx, target.Endpoint.GetAddr())
	if err != nil {
		return err
	}
	if err := m.launch(ctx, "connections?address=t"+addr); err != nil {
		return err
	}
	return e2e.Poll(ctx, e2e.LookEvery, func() (bool, error) {
		// Not every build asks, and no dump can be had while the screen moves.
		if screen, err := m.Screen(ctx); err == nil && screen.Find(Labelled(trustTitle)) != nil {
			if button := screen.Find(Labelled("Connect")); button != nil {
				return false, m.Tap(ctx, button.Centre())
			}
		}
		return target.Connected(ctx)
	})
}

// launch starts the app afresh, since a debug build skips its introduction only if asked to as it starts.
func (m *Meshtastic) launch(ctx context.Context, path string) error {
	if _, err := m.Shell(ctx, "am", "force-stop", m.Package); err != nil {
		return err
	}
	for _, permission := range permissions {
		// This fails for one that the build does not ask for, or that an older Android lacks.
		_, _ = m.Shell(ctx, "pm", "grant", m.Package, "android.permission."+permission)
	}
	m.launched = true
	extras := []string{"--ez", "skip_onboarding", "true", "--ez", "skip_connect_confirm", "true"}
	err := m.Open(ctx, m.Package+"/"+automationAlias, linkBase+path, extras...)
	if err != nil {
		err = m.Open(ctx, m.Package+"/"+mainActivity, linkBase+path, extras...)
	}
	return err
}

func (m *Meshtastic) findPackage(ctx context.Context) error {
	out, err := m.Shell(ctx, "pm", "list", "packages", cmp.Or(m.Package, releaseID))
	if err != nil {
		return err
	}
	var found []string
	for line := range strings.Lines(out) {
		if id, ok := strings.CutPrefix(strings.TrimSpace(line), "package:"); ok && cmp.Or(m.Package, id) == id {
			found = append(found, id)
		}
	}
	switch len(found) {
	case 0:
		return apierr.NotFound.Errorf(
			"%s does not have the app %s; install it with `adb install`",
			m.Serial,
			cmp.Or(m.Package, releaseID),
		)
	case 1:
		m.Package = found[0]
		return nil
	}
	return apierr.Invalid.Errorf(
		"%s has several builds of the app; name one of %s with --package",
		m.Serial,
		strings.Join(found, ", "),
	)
}

func (m *Meshtastic) open(ctx context.Context, path string) error {
	err := m.Open(ctx, m.Package+"/"+mainActivity, linkBase+path)
	if err == nil {
		m.showing = path
	}
	return err
}

// Look implements e2e.Driver.
func (m *Meshtastic) Look(ctx context.Context, view e2e.View) (string, error) {
	path, known := map[e2e.View]string{e2e.Messages: m.conversation, e2e.Nodes: "nodes"}[view]
	if !known {
		return "", errNoTAK
	}
	if m.showing != path {
		if err := m.open(ctx, path); err != nil {
			return "", err
		}
	}
	screen, err := m.Screen(ctx)
	if err != nil {
		return "", err
	}
	return screen.Shown(m.Package), nil
}

var errNoTAK = e2e.NotApplicable("the Android driver does not work a TAK app")

// Do implements e2e.Driver.
func (m *Meshtastic) Do(ctx context.Context, action e2e.Action, text string) error {
	switch action {
	case e2e.Send:
		return m.submit(ctx, form{path: m.conversation, landmark: "Send", button: "Send"}, text)
	case e2e.Rename:
		return m.submit(ctx, form{path: "settings/user", landmark: "Long Name", button: "Save"}, text)
	}
	return errNoTAK
}

// form is a screen whose first field is filled in. The landmark tells it from the screen before.
type form struct{ path, landmark, button string }

func (m *Meshtastic) submit(ctx context.Context, f form, text string) error {
	if err := m.open(ctx, f.path); err != nil {
		return err
	}
	field, err := m.await(ctx, fmt.Sprintf("a field near %q", f.landmark), func(screen *Element) (*Element, error) {
		if screen.Find(Labelled(f.landmark)) == nil {
			return nil, nil
		}
		return screen.Find((*Element).IsField), nil
	})
	if err != nil {
		return err
	}
	if err := m.replace(ctx, field, text); err != nil {
		return err
	}
	button, err := m.await(ctx, fmt.Sprintf("the button %q", f.button), func(screen *Element) (*Element, error) {
		if button := screen.Find(Labelled(f.button)); button != nil || len(screen.Children) == 0 {
			return button, nil
		}
		return nil, m.scroll(ctx, screen.Children[0].Rect())
	})
	if err != nil {
		return err
	}
	return m.Tap(ctx, button.Centre())
}

func (m *Meshtastic) replace(ctx context.Context, field *Element, text string) error {
	if err := m.Tap(ctx, field.Centre()); err != nil {
		return err
	}
	if err := m.Press(
		ctx,
		append([]string{"KEYCODE_MOVE_END"}, slices.Repeat([]string{"KEYCODE_DEL"}, len(field.Text))...)...); err != nil {
		return err
	}
	return m.Type(ctx, text)
}

// scroll moves a list up, within the half of the window that a keyboard leaves free.
func (m *Meshtastic) scroll(ctx context.Context, window image.Rectangle) error {
	x := fmt.Sprint(window.Min.X + window.Dx()/2)
	_, err := m.Shell(
		ctx,
		"input",
		"swipe",
		x,
		fmt.Sprint(window.Min.Y+window.Dy()/2),
		x,
		fmt.Sprint(window.Min.Y+window.Dy()/5),
	)
	return err
}

// await looks at the screen until find returns an element.
func (m *Meshtastic) await(
	ctx context.Context,
	what string,
	find func(*Element) (*Element, error),
) (found *Element, err error) {
	var trouble error
	err = e2e.Poll(ctx, e2e.LookEvery, func() (_ bool, err error) {
		var screen *Element
		screen, trouble = m.Screen(ctx)
		if trouble == nil {
			found, err = find(screen)
		}
		return found != nil, err
	})
	if err != nil {
		return nil, fmt.Errorf("the app does not show %s: %w", what, cmp.Or(trouble, err))
	}
	return found, nil
}

// Capture implements e2e.Driver.
func (m *Meshtastic) Capture(ctx context.Context, dir string, since time.Time) (err error) {
	keep := func(name string) func([]byte, error) {
		return func(data []byte, failure error) {
			if failure == nil {
				failure = os.WriteFile(filepath.Join(dir, name), data, 0o600)
			}
			err = errors.Join(err, failure)
		}
	}
	keep("screen.png")(m.Screenshot(ctx))
	keep("ui-dump.txt")(m.Dump(ctx))
	keep("logcat.txt")(m.Logcat(ctx, since))
	keep("notifications.txt")(m.Notifications(ctx, m.Package))
	return err
}

// Close implements e2e.Driver.
func (m *Meshtastic) Close(ctx context.Context) (err error) {
	if m.launched {
		_, err = m.Shell(ctx, "am", "force-stop", m.Package)
	}
	return errors.Join(err, m.Release(ctx))
}
