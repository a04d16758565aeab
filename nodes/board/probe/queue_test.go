package probe

import (
	"testing"

	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

func TestACompanionsQueueIsMeasured(t *testing.T) {
	// These are the sizes in the build settings of MeshCore 1.15.0.
	for name, want := range map[string]int{"RAK_4631": 0, "Heltec_t114": 0, "Xiao_nrf52": 256} {
		t.Run(name, func(t *testing.T) {
			report, err := run(t.Context(), testenv.Image(t, name+"_companion_radio_usb-v1.15.0*"), 0)
			if err != nil {
				t.Fatal(err)
			}
			if report.Quirks != (wire.Quirks{QueueSize: want}) || !report.Checks[0].Passed {
				t.Errorf("found %+v and %+v", report.Quirks, report.Checks)
			}
		})
	}
}
