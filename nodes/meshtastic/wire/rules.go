package wire

import (
	"slices"

	"github.com/meshbenchd/meshbench/nodes"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// Rules is the settings by which a node relays, in the form that a recording stores: a byte for its role, one for
// its rebroadcast mode, and the hash of each of its channels. It is empty for a node that relays all that it can.
type Rules []byte

// NewRules returns the rules of a node with those settings.
func NewRules(device *mt.DeviceConfig, channels Channels) Rules {
	if device.GetRole() != mt.Role_ROLE_CLIENT_MUTE && device.GetRebroadcastMode() == mt.Rebroadcast_REBROADCAST_ALL {
		return nil
	}
	rules := Rules{byte(device.GetRole()), byte(device.GetRebroadcastMode())}
	for _, c := range channels {
		if c != nil {
			rules = append(rules, c.Hash)
		}
	}
	return rules
}

// WhyNotRelayed returns what certainly keeps the node with that number from relaying a packet, or 0.
func (r Rules) WhyNotRelayed(h Header, num uint32) nodes.Reason {
	if len(r) < 2 {
		return WhyNotRelayed(h, num, nil)
	}
	role, mode, hashes := mt.Role(r[0]), mt.Rebroadcast(r[1]), r[2:]
	if why := WhyNotRelayed(h, num, &mt.DeviceConfig{Role: role, RebroadcastMode: mode}); why != 0 {
		return why
	}
	onlyReadable := mode == mt.Rebroadcast_REBROADCAST_LOCAL_ONLY || mode == mt.Rebroadcast_REBROADCAST_KNOWN_ONLY
	onChannel := h.Hash != 0 || h.To == Broadcast
	if onlyReadable && onChannel && !slices.Contains(hashes, h.Hash) {
		return nodes.RebroadcastMode
	}
	return 0
}
