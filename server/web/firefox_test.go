package web_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/server"
)

func TestTheMainPathWorksInFirefoxOverHTTPS(t *testing.T) {
	t.Parallel()
	config := freshConfig(t)
	config.TLSCert, _ = testenv.Certificate(t)
	config.TLSKey = config.TLSCert
	daemon, wb := startDaemon(t, config)
	p := signInWithFirefox(t, daemon)
	p.await(`location.protocol === "https:" && navigator.userAgent.includes("Firefox")`)
	followTheMainPath(t, p, wb, "Built-in model of MeshCore")
}

// offline keeps Firefox from asking anyone for anything. Its remote agent switches off more.
var offline = map[string]any{
	"network.dns.disabled":                       true,
	"network.trr.mode":                           5,
	"network.captive-portal-service.enabled":     false,
	"network.connectivity-service.enabled":       false,
	"app.update.disabledForTesting":              true,
	"app.normandy.enabled":                       false,
	"datareporting.healthreport.uploadEnabled":   false,
	"datareporting.policy.dataSubmissionEnabled": false,
	"datareporting.usage.uploadEnabled":          false,
	"toolkit.telemetry.enabled":                  false,
	"browser.safebrowsing.malware.enabled":       false,
	"browser.safebrowsing.phishing.enabled":      false,
	"browser.region.update.enabled":              false,
	"browser.region.network.url":                 "",
	"browser.newtabpage.enabled":                 false,
	"browser.newtab.preload":                     false,
	"dom.push.connection.enabled":                false,
	"dom.ipc.processPrelaunch.enabled":           false,
	"extensions.update.enabled":                  false,
	"extensions.getAddons.cache.enabled":         false,
	"extensions.systemAddon.update.enabled":      false,
	"media.gmp-manager.updateEnabled":            false,
	"services.settings.server":                   "data:,#remote-settings-dummy/v1",
}

// startFirefox returns the URL at which a new Firefox speaks WebDriver BiDi.
func startFirefox(t *testing.T) string {
	program, profile := testenv.Tool(t, "firefox-esr"), t.TempDir()
	var prefs strings.Builder
	for name, value := range offline {
		fmt.Fprintf(&prefs, "user_pref(%q, %#v);\n", name, value)
	}
	must(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(prefs.String()), 0o600))
	firefox := exec.CommandContext(t.Context(), program,
		"--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0", "about:blank")
	firefox.Env = append(os.Environ(), "HOME="+profile, "MOZ_DISABLE_NONLOCAL_CONNECTIONS=1",
		"MOZ_CRASHREPORTER_DISABLE=1", "MOZ_HEADLESS_WIDTH=1440", "MOZ_HEADLESS_HEIGHT=1000")
	// With a pipe to hold, its children are waited for too, and are gone before their profile is.
	firefox.Stderr, firefox.WaitDelay = new(strings.Builder), 10*time.Second
	must(t, firefox.Start())
	t.Cleanup(func() { _ = firefox.Wait() }) // the test's end has killed it
	var agent struct {
		Host string `json:"ws_host"`
		Port int    `json:"ws_port"`
	}
	testenv.Eventually(t, "Firefox to listen", func() bool {
		text, err := os.ReadFile(filepath.Join(profile, "WebDriverBiDiServer.json"))
		return err == nil && json.Unmarshal(text, &agent) == nil
	})
	return fmt.Sprintf("ws://%s:%d/session", agent.Host, agent.Port)
}

// signInWithFirefox opens a daemon's link in a Firefox that takes any certificate.
func signInWithFirefox(t *testing.T, daemon *server.Server) *tab {
	conn, _, err := websocket.Dial(t.Context(), startFirefox(t), nil) //nolint:bodyclose // the library closes it
	must(t, err)
	t.Cleanup(func() { _ = conn.CloseNow() })
	conn.SetReadLimit(-1)
	w := &firefoxWindow{ctx: t.Context(), conn: conn, replies: make(chan bidiMessage, 1)}
	p := &tab{t: t, window: w}
	go w.read(p.logError)

	var tree struct{ Contexts []struct{ Context string } }
	must(t, w.send("session.new", object{"capabilities": object{"alwaysMatch": object{"acceptInsecureCerts": true}}}, nil))
	must(t, w.send("session.subscribe", object{"events": []string{"log.entryAdded"}}, nil))
	must(t, w.send("browsingContext.getTree", object{}, &tree))
	w.id = tree.Contexts[0].Context
	link := daemon.HTTP() + "/?token=" + token
	must(t, w.send("browsingContext.navigate", object{"context": w.id, "url": link, "wait": "complete"}, nil))
	return p
}

type object = map[string]any

// bidiMessage is a reply, an error or an event.
type bidiMessage struct {
	Type, Message string
	Result        json.RawMessage
	Params        struct{ Level, Text string } // of a log entry
}

// firefoxWindow sends one command at a time.
type firefoxWindow struct {
	ctx     context.Context
	conn    *websocket.Conn
	replies chan bidiMessage
	id      string
}

func (w *firefoxWindow) read(logError func(string)) {
	defer close(w.replies)
	for {
		var m bidiMessage
		err := wsjson.Read(w.ctx, w.conn, &m)
		switch {
		case err != nil:
			return
		case m.Type != "event":
			w.replies <- m
		case m.Params.Level == "error":
			logError(m.Params.Text)
		}
	}
}

func (w *firefoxWindow) send(method string, params object, result any) error {
	if err := wsjson.Write(w.ctx, w.conn, object{"id": 1, "method": method, "params": params}); err != nil {
		return err
	}
	reply := <-w.replies
	if reply.Type != "success" {
		return fmt.Errorf("%s failed in Firefox: %q", method, reply.Message)
	}
	if result == nil {
		return nil
	}
	return json.Unmarshal(reply.Result, result)
}

func (w *firefoxWindow) evaluate(expression string) (json.RawMessage, error) {
	var reply struct {
		Result           struct{ Value string }
		ExceptionDetails *struct{ Text string }
	}
	asJSON := "Promise.resolve((" + expression + ")).then(JSON.stringify)"
	params := object{"expression": asJSON, "target": object{"context": w.id}, "awaitPromise": true}
	err := w.send("script.evaluate", params, &reply)
	if reply.ExceptionDetails != nil {
		err = fmt.Errorf("%s threw %s", expression, reply.ExceptionDetails.Text)
	}
	return json.RawMessage(reply.Result.Value), err
}

func (w *firefoxWindow) perform(device string, actions ...object) error {
	source := object{"type": device, "id": device, "actions": actions}
	return w.send("input.performActions", object{"context": w.id, "actions": []object{source}}, nil)
}

func (w *firefoxWindow) clickAt(x, y float64) error {
	return w.perform("pointer", object{"type": "pointerMove", "x": int(x), "y": int(y)},
		object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0})
}

func (w *firefoxWindow) typeKeys(keys string) error {
	const enterKey = "\uE007"
	var actions []object
	for _, key := range strings.ReplaceAll(keys, enter, enterKey) {
		actions = append(actions, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	return w.perform("key", actions...)
}

func (w *firefoxWindow) reload() error {
	return w.send("browsingContext.reload", object{"context": w.id, "wait": "complete"}, nil)
}
