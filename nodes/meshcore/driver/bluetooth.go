package driver

import (
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// GATT is the Nordic UART Service.
func (frameStream) GATT() nodes.GATT {
	const rest = "-b5a3-f393-e0a9-e50e24dcca9e"
	return nodes.GATT{
		Service:  "6e400001" + rest,
		ToNode:   "6e400002" + rest,
		FromNode: "6e400003" + rest,
		Greeting: wire.CmdGetDeviceTime.Frame(),
	}
}

// BatteryPercent follows the firmware's own display. Native builds, and built-in nodes until they are told otherwise, are full.
func (frameStream) BatteryPercent(r *pb.Readings) uint8 {
	const empty, full = 3000, 4200
	if r == nil || r.BatteryMv == nil {
		return 100
	}
	return uint8((min(max(r.GetBatteryMv(), empty), full) - empty) * 100 / (full - empty))
}
