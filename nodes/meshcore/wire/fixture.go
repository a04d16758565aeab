package wire

import (
	"slices"
	"strings"
	"unicode"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// NodeTypeOf returns what a node of that role says that it is, or NodeNone for a role without firmware.
func NodeTypeOf(role pb.Role) NodeType {
	switch role {
	case pb.Role_ROLE_COMPANION:
		return NodeCompanion
	case pb.Role_ROLE_REPEATER:
		return NodeRepeater
	case pb.Role_ROLE_ROOM:
		return NodeRoom
	case pb.Role_ROLE_SENSOR:
		return NodeSensor
	default:
		return NodeNone
	}
}

// AirName returns the name that a fixture's node has on the air: with `_` for each control character and
// each that the firmware refuses, and cut to the whole characters that fit.
func AirName(name string) string {
	return CutText(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || strings.ContainsRune(`[]\:,?*`, r) {
			return '_'
		}
		return r
	}, name), MaxName)
}

// RegionsOf returns the regions whose floods a repeater of a fixture relays, once each and without `#`.
// Its own scope is one of them. `*` stands for floods with no region, which need no entry.
func RegionsOf(n *pb.Node) []string {
	var names []string
	for _, name := range append(slices.Clip(n.GetRegions()), n.GetScope()) {
		name = ScopeName(name)
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// ScopeName is RegionName, and gives "" for `*`.
func ScopeName(name string) string {
	if name == "*" {
		return ""
	}
	return RegionName(name)
}

// The kinds of nodes.Secret. The key of an identity is its expanded private key, and that of
// SecretAirName is a name that the node has taken on the air.
const (
	SecretChannel  = "channel"
	SecretRegion   = "region"
	SecretIdentity = "identity"
	SecretAirName  = "air name"
)

// Readable returns a text from the air as valid UTF-8.
func Readable(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
