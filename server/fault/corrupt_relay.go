package fault

import (
	"bytes"
	"slices"

	"github.com/meshbenchd/meshbench/engine"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

var corruptRelay = &Kind{
	scope: onNode,
	check: func(f *pb.Fault, w *World) error { return corruptible(f).checkPackets(w) },
	start: func(env Env) (func(), error) { return env.Obstruct(relayCorruption(env)), nil },
	// A packet that is corrupted is told by Env.Fired, and this is met by one that chance has spared.
	target: func(env Env) Target {
		c := corruptible(env.Fault)
		return packets(env, env.Node.Name()+" relayed no such packet", func(t *engine.Transmission) bool {
			covered := c.covers(env.roster.Protocol.PacketType(t.Packet.Data))
			return c.probability != nil && covered && isRelay(env, t.From, t.Packet)
		})
	},

	group: pb.FaultGroup_FAULT_GROUP_AIR,
	needs: &need{func(s *Site) bool { return len(s.GetRepeaters()) > 0 }, "needs a repeater near the app's node"},
	draw: func(d draw) *pb.Fault {
		corrupt := &pb.CorruptRelayFault{Count: d.upTo(3)}
		return &pb.Fault{Node: pick(d, d.site.GetRepeaters()), Kind: &pb.Fault_CorruptRelay{CorruptRelay: corrupt}}
	},
}

func corruptible(f *pb.Fault) choice {
	corrupt := f.GetCorruptRelay()
	return choice{corrupt.GetTypes(), corrupt.Probability, corrupt.GetCount()}
}

// isRelay reports whether it is the fault's node that sends a packet, and another that started it.
func isRelay(env Env, from int32, p *engine.Packet) bool {
	return from == env.Node.ID() && env.roster.Tally.Relayed(env.roster.Protocol.Identify(p), from, env.Now())
}

func relayCorruption(env Env) *engine.Obstacle {
	chooses := corruptible(env.Fault).chooser(env)
	return &engine.Obstacle{Name: env.GetId(), Alters: func(from int32, p *engine.Packet) *engine.Packet {
		if !isRelay(env, from, p) {
			return p
		}
		if !chooses(env.roster.Protocol.PacketType(p.Data)) {
			return p
		}
		return corrupted(env, p)
	}}
}

// corrupted changes the last byte by which nodes know a packet again: in MeshCore the payload's, and in Meshtastic
// one of its id.
func corrupted(env Env, p *engine.Packet) *engine.Packet {
	protocol, noise := env.roster.Protocol, byte(1+env.Random.IntN(255))
	id := protocol.Identify(p)
	for at := range slices.Backward(p.Data) {
		changed := &engine.Packet{Data: bytes.Clone(p.Data)}
		changed.Data[at] ^= noise
		if now := protocol.Identify(changed); now != id {
			env.Fired("%v", event.Corruption{Byte: at, Was: id, Now: now})
			return changed
		}
	}
	return p
}
