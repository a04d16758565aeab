//go:build linux

package doctor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/meshbenchd/meshbench/nodes/backends"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/nativetest"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func root(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(content), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	return dir
}

func expect(t *testing.T, findings []*pb.Finding, wanted ...string) {
	t.Helper()
	var text string
	for _, f := range findings {
		if text += codec.Word(f.Verdict) + " " + f.Name + ": " + f.Detail + " / " + f.Fix + "\n"; f.Fix == "" && f.Verdict == pb.Verdict_VERDICT_WARN {
			t.Errorf("%v has no fix", f)
		}
	}
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}

func TestEachProblemComesWithItsFixAndOnlyAnEssentialOneFails(t *testing.T) {
	lib, err := backends.OpenLibrary(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer lib.Close()
	t.Setenv("DBUS_SYSTEM_BUS_ADDRESS", "unix:path="+filepath.Join(t.TempDir(), "none"))
	m := Machine{Home: t.TempDir(), Library: lib, Root: root(t, map[string]string{"proc/7/comm": "ModemManager\n", "sys/fs/cgroup/pids.max": "100\n"})}
	got := Examine(t.Context(), m)
	expect(t, got.Findings, "warn library", "meshctl firmware pull", "pass home", "warn processes: 100,", "systemctl start dbus", "warn ModemManager")
	if !got.Passed {
		t.Error("warnings alone failed the machine")
	}

	if _, err := lib.Import(t.Context(), nativetest.Faulty(t, wire.Quirks{NoContacts: true}), "mine"); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", t.TempDir())
	m.Home = filepath.Join(m.Home, "missing")
	got = Examine(t.Context(), m)
	expect(t, got.Findings, "meshctl firmware check mine", "fail home", "install the uhubctl package")
	if got.Passed {
		t.Error("a home that cannot be written passed")
	}
}

func TestGATTChannelsAreJudgedByMainConfOrElseByBlueZsVersion(t *testing.T) {
	const v566, v572 = "usb:v1D6Bp0246d0542", "usb:v1D6Bp0246d0548"
	for _, c := range []struct{ modalias, conf, want string }{
		{v566, "[GATT]\n#Channels = 3\n", "warn GATT channels: 3"},
		{v566, "[GATT]\r\nChannels = 1\r\n", "pass GATT channels"},
		{v572, "", "pass GATT channels"},
		{v572, "[GATT]\nChannels=2\n", "warn GATT channels: 2"},
		{v572, "[GATT]\nExchangeMTU=100\n", "warn MTU: 100"},
	} {
		r := &report{Machine: Machine{Root: root(t, map[string]string{mainConf: c.conf})}}
		r.settings(c.modalias)
		expect(t, r.findings, c.want)
	}
}
