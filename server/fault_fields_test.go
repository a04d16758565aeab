package server_test

import (
	"strings"
	"testing"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
)

func TestAFaultWithAFieldThatItWouldIgnoreIsRefused(t *testing.T) {
	t.Parallel()
	m := open(t, yaml(t, quiet))
	for params, part := range map[string]string{
		`{"kind":"cut_link","node":"East","to":"East"}`:              "no link to itself",
		`{"kind":"move","node":"East","lat":56}`:                     "both lat and lon",
		`{"kind":"reboot","node":"East","duration":"5s"}`:            "takes no duration",
		`{"kind":"power_cut","node":"East","direction":"to_app"}`:    "takes no direction",
		`{"kind":"debug_text","node":"Alice","direction":"to_node"}`: "only toward the app",
		`{"kind":"reset","node":"Alice"}`:                            "no client is attached",
		`{"kind":"half_open","node":"Alice"}`:                        "no client is attached",
		`{"kind":"reboot","node":"East","lose_clock":true}`:          "not a simulated companion",
	} {
		if _, err := m.try("bench.fault", params); err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%s: got %v, want %q", params, err, part)
		}
	}
	town := open(t, meshbench.Fixture("meshtastic-town"))
	if _, err := town.try("bench.fault", `{"kind":"reboot","node":"Alice","lose_clock":true}`); err == nil || !strings.Contains(err.Error(), "leave lose_clock out") {
		t.Errorf("a Meshtastic node loses its clock: %v", err)
	}
}
