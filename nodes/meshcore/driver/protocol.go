// Package driver is MeshCore as a session sees it: provisioning, the arbiter of each node's UART,
// messages, and the workarounds for native builds. It reaches a node only as its owner could.
package driver

import (
	"cmp"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/decode"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Protocol is MeshCore.
var Protocol nodes.Protocol = protocol{}

type protocol struct{}

func (protocol) Name() string                         { return "meshcore" }
func (protocol) Check(n *pb.Node) error               { return check(n) }
func (protocol) Radio(n *pb.Node) rf.Radio            { return radioOf(n) }
func (protocol) Power(n *pb.Node) rf.DBm              { return rf.DBm(powerOf(n)) }
func (protocol) NewMesh(seed uint64) nodes.Mesh       { return newMesh(seed) }
func (protocol) NewDecoder(seed uint64) nodes.Decoder { return decode.New(seed) }

func (protocol) Relays(n *pb.Node) bool { return wire.RulesOf(n).Repeat.Value == 1 }

func (protocol) Framing(role pb.Role) nodes.Framing {
	if role == pb.Role_ROLE_COMPANION {
		return frameStream{}
	}
	return textStream{}
}

func (protocol) Identify(p *engine.Packet) uint64 {
	if parsed := wire.Read(p); parsed != nil {
		if parsed.Type != wire.TypeTrace {
			return parsed.ID
		}
		return wire.Packet{Type: parsed.Type, Payload: parsed.Payload}.Hash()
	}
	hash := fnv.New64a()
	hash.Write(p.Data)
	return hash.Sum64()
}

func (protocol) PacketType(data []byte) string {
	p, err := wire.ParsePacket(data)
	if err != nil {
		return decode.Malformed
	}
	return p.Type.String()
}

func radioOf(n *pb.Node) rf.Radio {
	r, usual := n.GetRadio(), wire.DefaultRadio
	return wire.Radio(
		cmp.Or(rf.MHz(r.GetFreqMhz()), usual.Freq), cmp.Or(rf.KHz(r.GetBandwidthKhz()), usual.Bandwidth),
		cmp.Or(int(r.GetSpreadingFactor()), usual.SF), cmp.Or(int(r.GetCodingRate()), usual.CR))
}

func (protocol) PacketTypes() []string {
	names := []string{decode.Malformed}
	for t := range wire.TypeRawCustom + 1 {
		names = append(names, t.String())
	}
	return names
}

func (protocol) FrameNames() []string {
	var names []string
	for code := range 256 {
		for _, toNode := range []bool{true, false} {
			names = append(names, decode.FrameName(wire.AppendFrame(nil, []byte{byte(code)}, toNode), toNode))
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, "unknown_") })
	slices.Sort(names)
	return slices.Compact(names)
}
