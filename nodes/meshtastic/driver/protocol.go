// Package driver is the nodes.Protocol for Meshtastic: it checks a fixture's nodes, provisions and
// drives them through their own client protocol.
package driver

import (
	"cmp"
	"hash/fnv"

	"github.com/meshbenchd/meshbench/nodes/meshtastic/decode"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Protocol is Meshtastic.
var Protocol nodes.Protocol = protocol{}

type protocol struct{}

func (protocol) Name() string                  { return "meshtastic" }
func (protocol) Framing(pb.Role) nodes.Framing { return framing{} }

func (protocol) Check(n *pb.Node) error {
	if n.GetKeyPrefix() != "" {
		return apierr.Invalid.Errorf("key_prefix is MeshCore's; Meshtastic knows a node by its number, " +
			"and the start of its key decides nothing")
	}
	_, err := wire.NewProfile(0, n)
	if err = cmp.Or(err, checkCommands(n)); err != nil {
		return apierr.Invalid.Errorf("%w", err)
	}
	return nil
}

func (protocol) Radio(n *pb.Node) rf.Radio {
	lora, _ := wire.LoRaOf(n)
	return wire.Radio(lora, "")
}

func (protocol) Power(n *pb.Node) rf.DBm {
	lora, _ := wire.LoRaOf(n)
	return wire.Power(lora)
}

func (protocol) Relays(n *pb.Node) bool { return wire.Relays(n) }

func (protocol) Identify(p *engine.Packet) uint64 {
	if parsed := wire.Read(p); parsed != nil {
		return parsed.Key()
	}
	hash := fnv.New64a()
	hash.Write(p.Data)
	return hash.Sum64()
}

func (protocol) PacketType(data []byte) string { return decode.PacketType(data) }
func (protocol) PacketTypes() []string         { return decode.PacketTypes() }
func (protocol) FrameNames() []string          { return decode.FrameNames() }

func (protocol) NewMesh(uint64) nodes.Mesh {
	return &mesh{byName: map[string]*driver{}, byNum: map[uint32]*driver{}}
}

func (protocol) NewDecoder(seed uint64) nodes.Decoder { return decode.New(seed) }

func checkCommands(n *pb.Node) error {
	for _, line := range n.GetCommands() {
		if _, _, err := findCommand(line); err != nil {
			return err
		}
	}
	return nil
}
