package driver

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// typeRadio takes a repeater's form of the settings. A companion needs no restart for them.
func (c *companion) typeRadio(call *call, text string) {
	r := &pb.Radio{}
	_, err := fmt.Sscanf(text+"\n", "%f,%f,%d,%d\n", &r.FreqMhz, &r.BandwidthKhz, &r.SpreadingFactor, &r.CodingRate)
	if err != nil || !(r.FreqMhz > 0 && r.BandwidthKhz > 0) || r.SpreadingFactor == 0 || r.CodingRate == 0 {
		call.fail(apierr.Invalid.Errorf("the radio is MHZ,KHZ,SF,CR, such as 869.525,250,11,5, not %q", text))
		return
	}
	tuned := &pb.Node{Radio: r}
	if err := checkRadio(tuned); err != nil {
		call.fail(apierr.Invalid.Errorf("%w", err))
		return
	}
	c.command(call, tuneCommand(wire.ParamsOf(radioOf(tuned)), 0), func([]byte) { call.answer("OK") })
}

func (c *companion) typePower(call *call, text string) {
	power, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || power < minPower || power > usualPower {
		call.fail(apierr.Invalid.Errorf("a companion's power is a whole number of dBm from %d to %d, not %q", minPower, usualPower, text))
		return
	}
	c.command(call, wire.CmdSetRadioTXPower.Frame([]byte{byte(power)}), func([]byte) { call.answer("OK") })
}
