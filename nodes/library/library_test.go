package library_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/meshbenchd/meshbench/nodes/backends"
	"github.com/meshbenchd/meshbench/nodes/library"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/nativetest"
	"github.com/meshbenchd/meshbench/nodes/meshcore/probe"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	meshcore = "meshcore"

	companion = pb.Role_ROLE_COMPANION
	repeater  = pb.Role_ROLE_REPEATER
	room      = pb.Role_ROLE_ROOM
)

// got returns the value of a call that must succeed.
func got[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		must(t, err)
		return value
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err error, kind *apierr.Kind, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "\n") {
		t.Errorf("the error is %q, want one line of the kind %v with %q", err, kind, text)
	}
}

func open(t testing.TB, dir string) *library.Library {
	lib := got(backends.OpenLibrary(dir))(t)
	t.Cleanup(lib.Close)
	return lib
}

func version(v string) nativetest.StandIn { return nativetest.StandIn{Role: repeater, Version: v} }

func add(t *testing.T, lib *library.Library, s nativetest.StandIn, label string) *library.Build {
	t.Helper()
	return got(lib.Import(t.Context(), s.Write(t, t.TempDir()), label))(t)[0]
}

func listing(t *testing.T, lib *library.Library) string {
	t.Helper()
	var lines []string
	for _, b := range got(lib.List(t.Context()))(t) {
		lines = append(lines, fmt.Sprint(b.Label, " ", strings.ToLower(strings.TrimPrefix(b.Role.String(), "ROLE_"))))
	}
	return strings.Join(lines, ", ")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestANameIsTheNewestALabelAVersionOrAHash(t *testing.T) {
	lib := open(t, t.TempDir())
	if !lib.Empty(meshcore) {
		t.Error("a new library is not empty")
	}
	_, err := lib.Resolve(t.Context(), library.Newest, meshcore, repeater)
	refused(t, err, apierr.NotFound, "meshctl firmware pull")

	add(t, lib, version("v1.10.0"), "first")
	add(t, lib, nativetest.StandIn{Role: repeater, Version: "v1.10.0 (again)"}, "second")
	old := add(t, lib, version("v1.9.0"), "older")
	add(t, lib, version("v2.0.0"), "v2.0.0-faultyirq")
	for name, want := range map[string]string{
		library.Newest: "second", "first": "first", "1.9.0": "older", "v1.10.0": "second", old.SHA256[:8]: "older",
		"2.0.0-faultyirq": "v2.0.0-faultyirq",
	} {
		if b := got(lib.Resolve(t.Context(), name, meshcore, repeater))(t); b.Label != want {
			t.Errorf("%s is %s, want %s", name, b.Label, want)
		}
	}
	_, err = lib.Resolve(t.Context(), "secnod", meshcore, repeater)
	refused(t, err, apierr.NotFound, `did you mean "second"?`)
	_, err = lib.Resolve(t.Context(), "first", meshcore, room)
	refused(t, err, apierr.NotFound, "has no room build")
}

func TestARebuildLeavesTheBuildThatASessionHas(t *testing.T) {
	lib, dir := open(t, t.TempDir()), t.TempDir()
	version("v1.0").Write(t, dir)
	before := got(lib.Resolve(t.Context(), dir, meshcore, repeater))(t)
	version("v2.0").Write(t, dir)
	after := got(lib.Resolve(t.Context(), dir, meshcore, repeater))(t)
	if after.Firmware != "v2.0" || !bytes.Equal(got(os.ReadFile(before.Path))(t), version("v1.0").Program(t)) {
		t.Errorf("after a rebuild it is %s, and the first copy has changed or gone", after.Firmware)
	}
	if b := got(lib.ByHash(before.SHA256))(t); b.Path != before.Path || !lib.Empty(meshcore) {
		t.Errorf("by hash it is at %s, and the library lists %q", b.Path, listing(t, lib))
	}
	_, err := lib.Resolve(t.Context(), dir, meshcore, room)
	refused(t, err, apierr.NotFound, probe.FileName(room))
	_, err = lib.ByHash("../..")
	refused(t, err, apierr.Invalid, "not a sha256")
}

func TestABuildIsProbedOnceUntilTheProbesChangeOrItIsChecked(t *testing.T) {
	home, dir := t.TempDir(), t.TempDir()
	log := filepath.Join(t.TempDir(), "runs")
	program := nativetest.StandIn{Role: companion, Quirks: wire.Quirks{NoContacts: true}}.Program(t)
	program = bytes.Replace(program, []byte("\n"), []byte("\ntouch '"+log+"'\n"), 1)
	must(t, os.WriteFile(filepath.Join(dir, probe.FileName(companion)), program, 0o600))
	ran := func() bool { return os.Remove(log) == nil }
	resolve := func() *library.Build { return got(open(t, home).Resolve(t.Context(), dir, meshcore, companion))(t) }

	if resolve(); !ran() {
		t.Fatal("a new build was not probed")
	}
	b := resolve()
	if ran() || !b.Quirks.(wire.Quirks).NoContacts {
		t.Errorf("a known build was probed again, or lost its quirks: %+v", b.Quirks)
	}
	must(t, os.WriteFile(filepath.Join(filepath.Dir(b.Path), "probe.json"), []byte(`{"probe_version":0,"role":1}`), 0o600))
	if b := resolve(); !ran() || !b.Quirks.(wire.Quirks).NoContacts {
		t.Error("an old report was used")
	}
	if got(open(t, home).Check(t.Context(), dir))(t); !ran() {
		t.Error("a check used the kept report")
	}
}

func TestWhatIsNotABuildIsRefusedInOneSentenceAndLeavesNothing(t *testing.T) {
	home := t.TempDir()
	lib := open(t, home)
	file := func(name, content string) string {
		path := filepath.Join(t.TempDir(), name)
		must(t, os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	huge := file("huge", "")
	must(t, os.Truncate(huge, library.MaxBuildSize+1))
	for _, c := range []struct {
		path string
		kind *apierr.Kind
		text string
	}{
		{file("firmware.hex", "UF2\n"), apierr.Invalid, "firmware.hex is not a native MeshCore build"},
		{file("empty", ""), apierr.Invalid, "is not a native MeshCore build"},
		{file("tool", "#!/bin/sh\necho \"$0: bad\"\necho option\n"), apierr.Invalid, `"tool: bad\noption"`},
		{os.DevNull, apierr.Invalid, "not a plain file"},
		{huge, apierr.Limit, "over 256 MiB"},
		{t.TempDir(), apierr.NotFound, "has no builds for this machine"},
		{filepath.Join(home, "absent"), apierr.NotFound, "no such file"},
		{"out", apierr.Invalid, "not absolute"},
	} {
		_, err := lib.Import(t.Context(), c.path, "")
		refused(t, err, c.kind, c.text)
	}
	if left := got(os.ReadDir(filepath.Join(home, "builds")))(t); len(left) > 0 || !lib.Empty(meshcore) {
		t.Errorf("the library holds %v", left)
	}
	_, err := lib.Import(t.Context(), file(probe.FileName(room), string(version("").Program(t))), "")
	refused(t, err, apierr.Invalid, "named as a room build, but answers as a repeater")
	for _, label := range []string{"native", "builtin", "../x", "a b"} {
		_, err := lib.Import(t.Context(), home, label)
		refused(t, err, apierr.Invalid, "label")
	}
}

func TestRemovingDeletesABuildOnceNoProcessRunsIt(t *testing.T) {
	home := t.TempDir()
	lib, other := open(t, home), open(t, home)
	idle, running := add(t, lib, version("v1.0"), "a"), add(t, lib, nativetest.StandIn{Role: room}, "a")
	shared := add(t, lib, version("v2.0"), "b")
	add(t, lib, version("v2.0"), "c")
	got(other.Resolve(t.Context(), "a", meshcore, room))(t)

	got(lib.Remove(t.Context(), "a", repeater))(t)
	got(lib.Remove(t.Context(), "a", 0))(t)
	got(lib.Remove(t.Context(), "b", 0))(t)
	if list := listing(t, lib); list != "c repeater" || exists(idle.Path) || !exists(running.Path) || !exists(shared.Path) {
		t.Errorf("it lists %q, and has the idle, running and shared files: %v %v %v", list, exists(idle.Path), exists(running.Path), exists(shared.Path))
	}
	other.Close()
	got(lib.Remove(t.Context(), "c", 0))(t)
	if exists(running.Path) || !lib.Empty(meshcore) {
		t.Error("a removed build outlasts its last user")
	}
	_, err := lib.Remove(t.Context(), "", 0)
	refused(t, err, apierr.Invalid, "name the builds")
}

func TestLibrariesThatShareADirectoryLoseNoImport(t *testing.T) {
	home, path := t.TempDir(), nativetest.StandIn{Role: companion}.Write(t, t.TempDir())
	var group errgroup.Group
	for i := range 5 {
		lib := open(t, home)
		group.Go(func() error {
			_, err := lib.Import(t.Context(), path, fmt.Sprint("label", i))
			return err
		})
	}
	must(t, group.Wait())
	if list := listing(t, open(t, home)); strings.Count(list, "label") != 5 {
		t.Errorf("it lists %s", list)
	}
}

func TestAnIndexThatCannotBeReadIsNotTakenForAnEmptyOne(t *testing.T) {
	for _, content := range []string{"{", `{"version":3}`, `{"version":1,"builds":[{"sha256":"x"}]}`} {
		home := t.TempDir()
		must(t, os.WriteFile(filepath.Join(home, "index.json"), []byte(content), 0o600))
		lib := open(t, home)
		_, err := lib.Resolve(t.Context(), library.Newest, meshcore, repeater)
		if refused(t, err, apierr.State, "index.json"); lib.Empty(meshcore) {
			t.Errorf("%s counts as empty", content)
		}
	}
}

func BenchmarkResolveAKnownDirectory(b *testing.B) {
	lib, dir := open(b, b.TempDir()), nativetest.Builds(b)
	for b.Loop() {
		got(lib.Resolve(b.Context(), dir, meshcore, repeater))(b)
	}
}
