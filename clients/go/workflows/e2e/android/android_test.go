//go:build unix

package android_test

import (
	"fmt"
	"image"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/clients/go/workflows/e2e"
	"github.com/meshbenchd/meshbench/clients/go/workflows/e2e/android"
	"github.com/meshbenchd/meshbench/clients/go/workflows/e2e/internal/looptest"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

const (
	emulator, phone = "emulator-5554\tdevice", "R58M12ABCDE\tdevice"
	debugBuild      = "com.geeksville.mesh.fdroid.debug"
)

// standIn is the directory of a testdata/adb, which holds its state.
type standIn struct {
	*testing.T
	dir string
}

func newStandIn(t *testing.T, devices string) standIn {
	s := standIn{t, t.TempDir()}
	script, err := filepath.Abs("testdata/adb")
	if err == nil {
		err = os.Symlink(script, filepath.Join(s.dir, "adb"))
	}
	if err != nil {
		t.Fatal(err)
	}
	s.set("devices", devices)
	s.set("packages", debugBuild+"\n")
	s.converse("", "0%5Eall")
	return s
}

func (s standIn) converse(to, key string) {
	s.set("environment", fmt.Sprintf("export PYTHON=%q\nEXAMPLES=%q TO=%q CONVERSATION=messages/%s\n", testenv.Tool(s, "python"), looptest.Example(""), to, key))
}

func (s standIn) set(name, content string) {
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o600); err != nil {
		s.Fatal(err)
	}
}

func (s standIn) get(name string) string {
	data, _ := os.ReadFile(filepath.Join(s.dir, name))
	return string(data)
}

func (s standIn) app() *android.Meshtastic {
	return &android.Meshtastic{Device: android.Device{ADB: filepath.Join(s.dir, "adb")}}
}

func TestTheLoopsPassOnAnEmulatorThroughTheTrustDialog(t *testing.T) {
	t.Parallel()
	s := newStandIn(t, emulator)
	result := looptest.Run(t, looptest.Spec("meshtastic", ""), e2e.Plan{Driver: s.app(), Deadline: looptest.Ample})
	looptest.Expect(t, result, "inbound PASS, outbound PASS, node-sync PASS, config PASS, recovery PASS, tak SKIP")
	if calls := s.get("calls"); !result.Passed || !strings.Contains(calls, "address=t10.0.2.2:") || strings.Contains(calls, "reverse") || s.get("pid") != "" {
		t.Errorf("%v after:\n%s", result, calls)
	}
}

func TestAPhoneGetsATunnelAndABuildWithTheAutomationAliasNeedsNoDialog(t *testing.T) {
	t.Parallel()
	s, spec := newStandIn(t, phone), looptest.Spec("meshtastic", "")
	s.set("alias", "")
	wb := benchtest.Open(t, benchtest.DaemonIn(t, t.TempDir()), meshbench.Spec(spec))
	nodes, err := wb.Node("Alice").Console().Ask(t.Context(), "nodes", 0)
	bob := regexp.MustCompile(`!(\w+) Bob`).FindStringSubmatch(nodes)
	if err != nil || bob == nil {
		t.Fatal(nodes, err)
	}
	s.converse("Bob", "8%21"+bob[1])
	result, err := e2e.RunIn(t.Context(), wb, e2e.Plan{Driver: s.app(), Deadline: looptest.Ample, Direct: true, Loops: []string{"outbound"}, Out: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	looptest.Expect(t, result, "outbound PASS")
	looptest.Contains(t, s.get("calls"), "address=t127.0.0.1:", "reverse --remove tcp:", "AutomationLauncher")
}

func TestAFailureKeepsTheScreenTheLogAndOnlyTheAppsNotifications(t *testing.T) {
	t.Parallel()
	s := newStandIn(t, emulator)
	s.set("blank", "")
	result := looptest.Run(t, looptest.Spec("meshtastic", ""), e2e.Plan{Driver: s.app(), Deadline: looptest.Brief, Loops: []string{"inbound"}})
	looptest.Expect(t, result, "inbound FAIL")
	for file, want := range map[string]string{
		"screen.png": "\x89PNG\r\n", "ui-dump.txt": `content-desc="Send"`, "logcat.txt": "I Meshtastic: since ",
		"notifications.txt": "news of " + debugBuild, "frames.jsonl": result.Loops[0].Token,
	} {
		looptest.Contains(t, looptest.Evidence(t, result.Loops[0], file), want)
	}
	if kept := looptest.Evidence(t, result.Loops[0], "notifications.txt"); strings.Contains(kept, "com.example") {
		t.Errorf("other apps' notifications were kept:\n%s", kept)
	}
}

func TestWhatKeepsTheDriverFromStartingIsNamed(t *testing.T) {
	t.Parallel()
	daemon := benchtest.DaemonIn(t, t.TempDir())
	for _, c := range []struct{ protocol, devices, packages, want string }{
		{"meshcore", emulator, debugBuild, "works the Meshtastic app over TCP"},
		{"meshtastic", "", debugBuild, "`adb devices` lists no device"},
		{"meshtastic", emulator + "\n" + phone, debugBuild, "emulator-5554, R58M12ABCDE with --serial"},
		{"meshtastic", "R58M12ABCDE\tunauthorized", debugBuild, "is unauthorized; unlock it"},
		{"meshtastic", emulator, "com.android.settings", "does not have the app com.geeksville.mesh"},
		{"meshtastic", emulator, "com.geeksville.mesh\n" + debugBuild, "with --package"},
	} {
		s := newStandIn(t, c.devices)
		s.set("packages", c.packages)
		_, err := e2e.Run(t.Context(), daemon, looptest.Spec(c.protocol, "builtin"), e2e.Plan{Driver: s.app(), Out: t.TempDir()})
		if err == nil || !apierr.KindOf(err).Usage || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestTextReachesTheDeviceAsItIs(t *testing.T) {
	t.Parallel()
	s := newStandIn(t, emulator)
	device := &s.app().Device
	if err := device.Choose(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.set("focused", "")
	for _, text := range []string{`it's "so" $HOME; echo a | cat & (b) <c> \d * ~ #`, "`echo x` $(echo y)", "100%s 5% %%s%", "-n  x "} {
		s.set("field", "")
		if err := device.Type(t.Context(), text); err != nil || s.get("field") != text {
			t.Errorf("typing %q gave %q, %v", text, s.get("field"), err)
		}
	}
	looptest.Contains(t, fmt.Sprint(device.Type(t.Context(), "café")), "only printable ASCII")
	looptest.Contains(t, fmt.Sprint(device.Open(t.Context(), debugBuild+"/.Gone", "https://meshtastic.org/nodes?a=1&b=2")), "does not exist")
}

const dump = `<?xml version='1.0' encoding='UTF-8' standalone='yes' ?><hierarchy rotation="0">` +
	`<node text="" class="android.widget.FrameLayout" package="app" bounds="[0,0][1080,2400]">` +
	`<node text="Connect to this device?" package="app" bounds="[0,0][100,50]" />` +
	`<node text="Connect" package="app" bounds="[0,0][0,0]" />` +
	`<node text="Connect" class="android.widget.EditText" package="app" bounds="[0,50][100,60]" />` +
	`<node text="R&amp;D&#10;&#128512;" content-desc="Connect" package="app" bounds="[10,100][31,200]" />` +
	`<node text="a toast" package="other" bounds="[0,0][1,1]" /></node></hierarchy>`

func TestADumpIsReadWithinItsStatusLines(t *testing.T) {
	t.Parallel()
	const status = "UI hierchary dumped to: /dev/tty\r\n"
	for _, output := range []string{dump, dump + status, status + dump} {
		screen, err := android.ParseDump([]byte(output))
		if err != nil {
			t.Fatal(err)
		}
		if at := screen.Find(android.Labelled("Connect")).Centre(); at != image.Pt(20, 150) {
			t.Errorf("Connect is at %v", at)
		}
		if shown := screen.Shown("app"); shown != "Connect to this device?\nConnect\nR&D\n😀\nConnect\n" {
			t.Errorf("it shows %q", shown)
		}
	}
	for output, want := range map[string]string{
		"ERROR: could not get idle state.\n": "could not get idle state", dump[:300]: "cannot be read",
		"<hierarchy>" + strings.Repeat("<node>", 100_000): "cannot be read",
	} {
		_, err := android.ParseDump([]byte(output))
		looptest.Contains(t, fmt.Sprint(err), want)
	}
}

func TestATapIsWithinItsElement(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		corner, size := rapid.IntRange(-5000, 5000), rapid.IntRange(1, 5000)
		x, y := corner.Draw(t, "x"), corner.Draw(t, "y")
		r := image.Rect(x, y, x+size.Draw(t, "width"), y+size.Draw(t, "height"))
		if e := (android.Element{Bounds: fmt.Sprintf("[%d,%d][%d,%d]", x, y, r.Max.X, r.Max.Y)}); !e.Centre().In(r) {
			t.Fatalf("%v is outside %v", e.Centre(), r)
		}
	})
}

func FuzzWhateverADumpHoldsATapIsWithinWhatWasFound(f *testing.F) {
	f.Add([]byte(dump))
	f.Add([]byte(`<hierarchy><node bounds="[-32768,9][32767,99999999999999999999]"/></hierarchy>`))
	f.Fuzz(func(t *testing.T, output []byte) {
		screen, err := android.ParseDump(output)
		if err != nil {
			return
		}
		if e := screen.Find(func(*android.Element) bool { return true }); e != nil && !e.Centre().In(e.Rect()) {
			t.Errorf("%v is outside %v", e.Centre(), e.Rect())
		}
		if shown := screen.Shown("app"); len(shown) > len(output) {
			t.Errorf("it shows more than it holds: %q", shown)
		}
	})
}
