package driver

import (
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// GATT has ToRadio, FromRadio and FromNum.
func (framing) GATT() nodes.GATT {
	return nodes.GATT{
		Service:  "6ba1b218-15a8-461f-9fa8-5dcae273eafd",
		ToNode:   "f75c76d2-129e-4dad-a1dd-7866124401e7",
		FromNode: "2c55e69e-4993-11ed-b878-0242ac120002",
		Doorbell: "ed9da18c-a800-4f66-a670-aa7547e34453",
		Greeting: wire.Marshal(&mt.ToRadio{Frame: &mt.ToRadio_WantConfigId{WantConfigId: wire.OnlyConfig}}),
		Bonds:    true,
	}
}

// BatteryPercent is the level in the node's own telemetry, where that is not mains power.
func (framing) BatteryPercent(r *pb.Readings) uint8 {
	millivolts := uint32(4100) // of a model that has not been told otherwise
	if r != nil && r.BatteryMv != nil {
		millivolts = r.GetBatteryMv()
	}
	return uint8(min(wire.Battery(millivolts).GetBatteryLevel(), 100))
}

// Announce ends the name as the Android app requires. Of a real radio it tells no more than that it is there.
func (framing) Announce(spec *nodes.Spec) nodes.Announcement {
	num := wire.NodeNum(spec.Seed, spec.GetName())
	a := nodes.Announcement{Suffix: "_" + wire.ID(num)[5:], Service: "_meshtastic._tcp"}
	if spec.Provisioned {
		a.Text = []string{"shortname=" + wire.ShortName(spec.Node, num), "id=" + wire.ID(num), "pio_env=" + wire.Board}
	}
	return a
}
