package meshbench

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Option sets up a session for Open. Without any, it is the default fixture, paused until a node is served.
type Option func(*opening) error

type opening struct {
	spec     *pb.SessionSpec
	fixture  *string // a path or a name, to be read in place of the spec's definition
	progress func(started, total int)
}

// Spec sets the fields that spec has, for those that have no option of their own.
func Spec(spec *pb.SessionSpec) Option {
	return func(o *opening) error {
		// A fixture can be large, and no one changes it.
		rest := &pb.SessionSpec{}
		for field, value := range spec.ProtoReflect().Range {
			if field.Name() == "definition" {
				o.spec.Definition, o.fixture = spec.GetDefinition(), nil
			} else {
				rest.ProtoReflect().Set(field, value)
			}
		}
		proto.Merge(o.spec, rest)
		return nil
	}
}

// Fixture uses a fixture file, or a shipped fixture by its name: `pair`, `line`, `fife-strict` or `meshtastic-town`.
func Fixture(pathOrName string) Option {
	return func(o *opening) error {
		o.fixture = &pathOrName
		return nil
	}
}

// Definition uses a fixture that was built in code; see NewMesh.
func Definition(f *pb.Fixture) Option { return Spec(&pb.SessionSpec{Definition: f}) }

// Seed replaces the fixture's seed.
func Seed(seed uint64) Option { return Spec(&pb.SessionSpec{Seed: &seed}) }

// Firmware has every node run `native`, `builtin`, a version or label from the library, or a directory of builds.
func Firmware(name string) Option { return Spec(&pb.SessionSpec{Firmware: FirmwareName(name)}) }

// FirmwareName returns a name for the firmware as the daemon takes it: a directory or an image becomes an absolute path.
func FirmwareName(name string) string {
	switch {
	case name == "native" || name == "builtin":
		return name
	case strings.HasSuffix(name, ".uf2") && filepath.Base(name) == name:
		name = "./" + name
	}
	return Locate(name)
}

// Locate returns a name that is a directory, or is written as a path, as an absolute path. Other names stay as they are.
func Locate(name string) string {
	info, err := os.Stat(name)
	isDir := err == nil && info.IsDir()
	if abs, err := filepath.Abs(name); err == nil && (isDir || strings.ContainsAny(name, `/\`)) {
		return abs
	}
	return name
}

// Epoch fixes the date at time zero. Without one, the date leaps to just before now as a node is first served.
func Epoch(date time.Time) Option { return Spec(&pb.SessionSpec{Epoch: date.Format(time.RFC3339)}) }

// Live dates the mesh at just before now from the start, so that what the nodes know of each other is recent too.
func Live() Option { return Spec(&pb.SessionSpec{Live: true}) }

// Speed has the clock run by itself from the start, at that many simulated seconds in a second.
func Speed(speed float64) Option {
	return Spec(&pb.SessionSpec{Pacing: &pb.Pacing{Clock: pb.Clock_CLOCK_PACED, Speed: speed}})
}

// Paused keeps the clock still but for calls that need time to pass, even once a node is served.
func Paused() Option { return Spec(&pb.SessionSpec{Pacing: &pb.Pacing{Clock: pb.Clock_CLOCK_PAUSED}}) }

// Progress has report called as nodes start.
func Progress(report func(started, total int)) Option {
	return func(o *opening) error {
		o.progress = report
		return nil
	}
}
