package probe_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/backends"
	"github.com/meshbenchd/meshbench/nodes/library"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/nativetest"
	meshcore "github.com/meshbenchd/meshbench/nodes/meshcore/probe"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/model"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/probe"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// standIn is the model in the place of meshtasticd's process, with a fault that is named after its check.
type standIn struct {
	engine.Node
	fault string
	built time.Time
}

func (s standIn) backend() *nodes.Backend {
	return &nodes.Backend{Name: "stand-in", New: func(spec *nodes.Spec) (engine.Node, error) {
		if s.fault == "repeatable" {
			spec.Seed = rand.Uint64()
		}
		node, err := model.New(spec)
		return standIn{node, s.fault, s.built}, err
	}}
}

func (s standIn) Boot(port engine.Port) error { return s.Node.Boot(faultyPort{port, s.fault}) }

func (s standIn) Receive(now time.Duration, p *engine.Packet, signal engine.Signal) {
	if s.fault == "receives" {
		signal.SNR = 0
	}
	s.Node.Receive(now, p, signal)
}

func (s standIn) Write(now time.Duration, frame []byte) {
	m := &mt.ToRadio{}
	wire.Unframe(frame, m)
	data := m.GetPacket().GetDecoded()
	date := int64(wire.Payload[mt.AdminMessage](data, mt.Port_PORT_ADMIN).GetSetTimeOnly())
	if date != 0 && (date < s.built.Unix() || s.fault == "takes_date") {
		data.Payload = wire.Marshal(&mt.AdminMessage{Verb: &mt.AdminMessage_RemoveByNodenum{RemoveByNodenum: 7}})
	}
	s.Node.Write(now, wire.Frame(m))
}

type faultyPort struct {
	engine.Port
	fault string
}

func (p faultyPort) Tune(r rf.Radio) {
	if p.fault == "sends" {
		r.SF--
	}
	p.Port.Tune(r)
}

func (p faultyPort) Reboot() {
	if p.fault != "reboots" {
		p.Port.Reboot()
	}
}

var built = time.Date(2027, 3, 3, 18, 30, 0, 0, time.UTC) // midnight in India

func (s standIn) library(t *testing.T, dir string) *library.Library {
	lib := must(library.Open(dir, meshcore.Family, probe.FamilyOn(s.backend())))
	t.Cleanup(lib.Close)
	return lib
}

func write(t *testing.T, name string, content []byte) string {
	syscall.ForkLock.RLock() // a process that starts meanwhile would keep the file from being run
	defer syscall.ForkLock.RUnlock()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

// program returns a dynamic program that passes for meshtasticd, and ends at once.
func program(t *testing.T, name string) string {
	return write(t, name, append(must(os.ReadFile(testenv.Tool(t, "true"))), "/etc/meshtasticd/config.yaml"...))
}

func failures(r library.Report) (names []string) {
	for _, c := range r.Checks {
		if !c.Passed {
			names = append(names, c.Name)
		}
	}
	return names
}

func refused(t *testing.T, err error, kind *apierr.Kind, part string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), part) {
		t.Errorf("the error is %v, want one of the kind %v with %q", err, kind, part)
	}
}

func TestEachFaultIsFoundAlone(t *testing.T) {
	path := program(t, "program")
	check := func(s standIn) *library.Build {
		return must(s.library(t, t.TempDir()).Import(t.Context(), path, ""))[0]
	}
	sound := check(standIn{built: built})
	if !sound.Passed() || !sound.EarliestDate.Equal(built) || !strings.HasPrefix(sound.Firmware, "2.7") {
		t.Fatalf("a sound build has %+v", sound.Report)
	}
	for _, c := range sound.Checks {
		if got := failures(check(standIn{fault: c.Name}).Report); !slices.Equal(got, []string{c.Name}) {
			t.Errorf("with the fault %s it fails %v", c.Name, got)
		}
	}
}

func TestWhatCannotRunIsRefusedWithTheReason(t *testing.T) {
	lib := must(backends.OpenLibrary(t.TempDir()))
	for path, reason := range map[string]string{
		program(t, "program"): "does not run as meshtasticd on the bench: the firmware ended",
		write(t, "meshtasticd_2.7.26_amd64.deb", []byte("!<arch>\n")): "not a script or a package",
	} {
		_, err := lib.Import(t.Context(), path, "")
		refused(t, err, apierr.Invalid, reason)
	}
	if !lib.Empty("meshtastic") {
		t.Error("the library lists one of them")
	}
}

// runs returns the kind and the label that a router gets.
func runs(t *testing.T, lib *library.Library, protocol, ofNode, override string) (string, error) {
	chooser := backends.NewChooser(lib, &pb.Fixture{Protocol: protocol}, &pb.SessionSpec{Firmware: override})
	spec := &nodes.Spec{Node: &pb.Node{Role: pb.Role_ROLE_REPEATER, Firmware: ofNode}}
	if err := chooser.Pin(t.Context(), spec.Node); err != nil {
		return "", err
	}
	backend := chooser.Backend(spec)
	if !spec.EarliestDate.Equal(chooser.EarliestDate()) || spec.EarliestDate.Equal(built) != (backend.Name == "stand-in") {
		t.Errorf("%s has the earliest date %v", backend.Name, spec.EarliestDate)
	}
	return strings.TrimSpace(backend.Name + " " + spec.Label), nil
}

func TestEachProtocolRunsOnlyItsOwnBuilds(t *testing.T) {
	home, path := t.TempDir(), program(t, "meshtasticd")
	lib := standIn{built: built}.library(t, home)
	expect := func(protocol, ofNode, override, want string) {
		t.Helper()
		if got, err := runs(t, lib, protocol, ofNode, override); got != want {
			t.Errorf("%s with %q and %q runs %q (%v), want %q", protocol, ofNode, override, got, err, want)
		}
	}
	expect("meshtastic", "", "", "builtin")
	expect("meshtastic", "", path, "stand-in meshtasticd")
	expect("meshtastic", "", filepath.Dir(path), "stand-in "+filepath.Base(filepath.Dir(path)))
	_, err := runs(t, lib, "meshtastic", "", library.Newest)
	refused(t, err, apierr.NotFound, "no build for meshtastic; add one with `meshctl firmware import`")

	daemon := must(lib.Import(t.Context(), path, ""))[0]
	lib = standIn{fault: "takes_date"}.library(t, home) // it would show if the build were probed again
	expect("meshtastic", "", "", "stand-in local")
	expect("meshtastic", "builtin", "", "builtin")
	expect("meshtastic", daemon.SHA256, "", "stand-in local")
	expect("meshcore", "", "", "builtin")
	if lib.Has(library.Newest) {
		t.Error("--pull would fetch nothing")
	}

	repeater := nativetest.StandIn{Role: pb.Role_ROLE_REPEATER}.Write(t, t.TempDir())
	must(lib.Import(t.Context(), repeater, ""))
	must(lib.Import(t.Context(), repeater, "core"))
	expect("meshtastic", "local", "", "stand-in local")
	expect("meshcore", "local", "", "native local")
	for _, name := range []string{path, daemon.SHA256} {
		_, err = runs(t, lib, "meshcore", "", name)
		refused(t, err, apierr.Invalid, "is for meshtastic, and the fixture's protocol is meshcore")
	}
	for _, name := range []string{repeater, "core"} {
		_, err = runs(t, lib, "meshtastic", "", name)
		refused(t, err, apierr.Invalid, "is for meshcore, and the fixture's protocol is meshtastic")
	}
}

func TestTheRealProgramPasses(t *testing.T) {
	b := must(must(backends.OpenLibrary(t.TempDir())).Import(t.Context(), testenv.Meshtasticd(t), ""))[0]
	if !b.Passed() || b.Firmware == "" || b.EarliestDate.Year() < 2024 {
		t.Errorf("it has %+v", b.Report)
	}
}
