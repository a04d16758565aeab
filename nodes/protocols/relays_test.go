package protocols

import (
	"testing"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestWhoRelays(t *testing.T) {
	node := func(role pb.Role, commands ...string) *pb.Node { return &pb.Node{Role: role, Commands: commands} }
	mute := &pb.Node{Role: pb.Role_ROLE_COMPANION, Meshtastic: &pb.MeshtasticSettings{DeviceRole: "client_mute"}}
	for _, c := range []struct {
		protocol string
		node     *pb.Node
		want     bool
	}{
		{"meshcore", node(pb.Role_ROLE_REPEATER), true},
		{"meshcore", node(pb.Role_ROLE_REPEATER, "set repeat off"), false},
		{"meshcore", node(pb.Role_ROLE_ROOM), false},
		{"meshcore", node(pb.Role_ROLE_ROOM, "set repeat on"), true},
		{"meshcore", node(pb.Role_ROLE_COMPANION), false},
		{"meshcore", node(pb.Role_ROLE_OBSERVER), false},
		{"meshtastic", node(pb.Role_ROLE_REPEATER), true},
		{"meshtastic", node(pb.Role_ROLE_COMPANION), true},
		{"meshtastic", mute, false},
		{"meshtastic", node(pb.Role_ROLE_COMPANION, "set device.role CLIENT_MUTE"), false},
		{"meshtastic", node(pb.Role_ROLE_COMPANION, "set device.rebroadcast_mode none"), false},
		{"meshtastic", node(pb.Role_ROLE_OBSERVER), false},
	} {
		protocol, err := Lookup(c.protocol)
		if err != nil {
			t.Fatal(err)
		}
		if got := protocol.Relays(c.node); got != c.want {
			t.Errorf("%s, %v: %v, want %v", c.protocol, c.node, got, c.want)
		}
	}
}
