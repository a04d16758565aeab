package compare

import (
	"strings"
	"testing"

	"github.com/meshbenchd/meshbench/fixtures"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestCompanionsSettingsCanBeCompared(t *testing.T) {
	// Ben can read Ann only if her advert makes her a contact.
	f, err := fixtures.Parse("strangers.yaml", []byte(`
duration: 1m
nodes: [{name: Ann, role: companion}, {name: Ben, role: companion, contacts: [none]}]
traffic: [{at: 1s, from: Ann, command: advert}, {at: 5s, every: 20s, from: Ann, to: Ben, text: hi}]
`))
	ok(t, err)
	arm := func(settings ...string) Arm {
		return Arm{Spec: &pb.SessionSpec{Definition: f, Firmware: "builtin"}, Settings: settings}
	}
	reads(t, arm(), arm("set autoadd repeater"), 5, "delivery_ratio", "100 0 B is lower")
	reads(t, arm(), arm("companion: set multi.acks 1"), 5, "transmissions", "", "B is higher")
	_, err = run(t, arm(), arm("set autoadd.overwrite yes"), 5)
	if err == nil || !strings.Contains(err.Error(), "on or off") {
		t.Errorf("got %v", err)
	}
}
