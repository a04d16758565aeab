package server_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
)

// testdata/kept-0.1.0 is what `meshctl serve` of that release kept of the two fixtures beside it, on built-in nodes,
// after changes at their consoles. The Meshtastic mesh then had a fault, and so has a checkpoint.
func TestStateThatTheFirstReleaseKeptOpensWhole(t *testing.T) {
	t.Parallel()
	const sample = "testdata/kept-0.1.0"
	type answer struct{ node, line, want string }
	for protocol, answers := range map[string][]answer{
		"meshcore": {
			{"Alice", "channels", "0  Public\n1  #ops"},
			{"Alice", "contacts", "Probe"},
			{"Alice", "contacts", "0 hops   Hill"},
			{"Alice", "get tx", "> 14"},
			{"Hill", "get txdelay", "> 1.5"},
			{"Hill", "region", " sco F\n fif F\n mine F"},
			{"Hill", "get acl", "03 "},
			{"Hall", "get name", "> Lounge"},
			{"Hall", "get guest.password", "> hello"},
			{"Probe", "get lat", "> 12.5"},
		},
		"meshtastic": {
			{"Alice", "get lora.hop_limit", "2"},
			{"Alice", "channels", "1 #ops"},
			{"Alice", "channels", "3 mine"},
			{"Alice", "nodes", "1 nodes"},
			{"Hill", "get name", "Summit"},
			{"Bob", "nodes", "2 nodes"},
		},
	} {
		home := t.TempDir()
		ok(t, os.CopyFS(filepath.Join(home, "nodefs"), os.DirFS(sample)))
		daemon := benchtest.DaemonIn(t, home)
		for range 2 { // the second session reads what the first has made of it
			m := openIn(t, daemon, keepState, meshbench.Fixture(filepath.Join(sample, protocol+".yaml")))
			about := m.about()
			if !about.GetResumed() || strings.Contains(strings.Join(about.GetWarnings(), " "), "kept") {
				t.Errorf("%s: resumed is %v, with the warnings %q", protocol, about.GetResumed(), about.GetWarnings())
			}
			for _, a := range answers {
				m.expect(a.node, a.line, a.want)
			}
			ok(t, m.Close())
		}
	}
}
