// Package meshtastic is the nodes.Protocol for Meshtastic: it checks a fixture's nodes, provisions and
// drives them through their own client protocol, and decodes what they send.
package meshtastic

import (
	"hash/fnv"
	"maps"
	"slices"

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
	if _, err := newProfile(0, n); err != nil {
		return apierr.Invalid.Errorf("%w", err)
	}
	return nil
}

func (protocol) Radio(n *pb.Node) rf.Radio {
	lora, _ := loraOf(n)
	return wire.Radio(lora, "")
}

func (protocol) Power(n *pb.Node) rf.DBm {
	lora, _ := loraOf(n)
	return wire.Power(lora)
}

func (protocol) Identify(p *engine.Packet) uint64 {
	if parsed := wire.Read(p); parsed != nil {
		return parsed.Key()
	}
	hash := fnv.New64a()
	hash.Write(p.Data)
	return hash.Sum64()
}

// PacketType reads the packets on a default channel, whose key is no secret.
func (protocol) PacketType(data []byte) string {
	p := wire.Parse(data)
	if p == nil {
		return malformed
	}
	_, said := openAny(p, defaultChannels)
	return typeOf(said)
}

func (protocol) PacketTypes() []string {
	return append(slices.Compact(slices.Sorted(maps.Values(portTypes))), ack, nak, reaction, encrypted, otherPort, malformed)
}

func (protocol) FrameNames() []string { return frameNames() }

func (protocol) NewMesh(uint64) nodes.Mesh {
	return &mesh{byName: map[string]*driver{}, byNum: map[uint32]*driver{}}
}

func (protocol) NewDecoder(seed uint64) nodes.Decoder { return newDecoder(seed) }
