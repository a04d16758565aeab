package library_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/meshbenchd/meshbench/nodes/library"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/nativetest"
	"github.com/meshbenchd/meshbench/nodes/meshcore/probe"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// The samples are the index 1 and the probe report 2 that meshbench 0.1.0 wrote for a stand-in.
func TestALibraryOfTheFirstReleaseOpensAndIsProbedAnew(t *testing.T) {
	const sha = "edc41341d7074ef215022c2497208218abd53bdd2b59d9e472cf4a272c599886"
	home := t.TempDir()
	dir := filepath.Join(home, "builds", sha)
	must(t, os.MkdirAll(dir, 0o700))
	for name, to := range map[string]string{"index.json": home, "probe.json": dir} {
		sample := got(os.ReadFile(filepath.Join("testdata", "0.1.0", name)))(t)
		must(t, os.WriteFile(filepath.Join(to, name), sample, 0o600))
	}
	program := nativetest.StandIn{Role: companion, Quirks: wire.Quirks{NoContacts: true}}.Write(t, dir)
	must(t, os.Rename(program, filepath.Join(dir, "firmware")))

	b := got(open(t, home).Resolve(t.Context(), "mine", meshcore, companion))(t)
	if b.SHA256 != sha || b.Family != probe.Family || b.Quirks != any(wire.Quirks{NoContacts: true}) {
		t.Errorf("the build is %+v", b)
	}
	if lines := library.Warnings([]*pb.Build{b.Proto()}); len(lines) != 1 || !strings.Contains(lines[0], "32 contacts") {
		t.Errorf("its warnings are %q", lines)
	}
}
