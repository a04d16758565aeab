package wire

import (
	"strings"

	"github.com/meshbenchd/meshbench/proto/codec"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Relays reports whether a fixture's node passes on the packets of others, once it has taken its commands.
func Relays(n *pb.Node) bool {
	if n.GetRole() == pb.Role_ROLE_EMITTER || n.GetRole() == pb.Role_ROLE_OBSERVER {
		return false
	}
	device := &mt.DeviceConfig{}
	device.Role, _ = roleOf(n) // a node that passed its check has one
	for _, line := range n.GetCommands() {
		words := strings.Fields(line)
		if len(words) != 3 || words[0] != "set" {
			continue
		}
		// A word that is wrong keeps the node from starting.
		switch words[1] {
		case "device.role":
			device.Role, _ = codec.ParseWord[mt.Role](words[2])
		case "device.rebroadcast_mode":
			device.RebroadcastMode, _ = codec.ParseWord[mt.Rebroadcast](words[2])
		}
	}
	return !isMute(device)
}

func isMute(device *mt.DeviceConfig) bool {
	return device.GetRole() == mt.Role_ROLE_CLIENT_MUTE || device.GetRebroadcastMode() == mt.Rebroadcast_REBROADCAST_NONE
}
