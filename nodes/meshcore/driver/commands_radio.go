package driver

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// parseRadio takes a repeater's form of the settings.
func parseRadio(text string) (wire.RadioParams, error) {
	r := &pb.Radio{}
	_, err := fmt.Sscanf(text+"\n", "%f,%f,%d,%d\n", &r.FreqMhz, &r.BandwidthKhz, &r.SpreadingFactor, &r.CodingRate)
	if err != nil || !(r.FreqMhz > 0 && r.BandwidthKhz > 0) || r.SpreadingFactor == 0 || r.CodingRate == 0 {
		return wire.RadioParams{}, fmt.Errorf("the radio is MHZ,KHZ,SF,CR, such as 869.525,250,11,5, not %q", text)
	}
	tuned := &pb.Node{Radio: r}
	return wire.ParamsOf(radioOf(tuned)), checkRadio(tuned)
}

// typeRadio needs no restart, unlike a repeater's.
func (c *companion) typeRadio(call *call, text string) {
	params, _ := parseRadio(text) // findCommand has checked it
	c.command(call, tuneCommand(params, 0), func([]byte) { call.answer("OK") })
}

func parseCompanionPower(text string) (int, error) {
	power, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || power < minPower || power > usualPower {
		return 0, fmt.Errorf("a companion's power is a whole number of dBm from %d to %d, not %q",
			minPower, usualPower, text)
	}
	return power, nil
}

func (c *companion) typePower(call *call, text string) {
	power, _ := parseCompanionPower(text) // findCommand has checked it
	c.command(call, wire.CmdSetRadioTXPower.Frame([]byte{byte(power)}), func([]byte) { call.answer("OK") })
}
