package fault

import (
	"slices"

	"github.com/meshbenchd/meshbench/engine"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

var losePackets = &Kind{
	scope:  onMesh,
	check:  func(f *pb.Fault, w *World) error { return losable(f).checkPackets(w) },
	start:  func(env Env) (func(), error) { return env.Obstruct(packetLoss(env)), nil },
	target: sparedPacket,

	group: pb.FaultGroup_FAULT_GROUP_AIR,
	draw: func(d draw) *pb.Fault {
		return &pb.Fault{Kind: &pb.Fault_LosePackets{LosePackets: &pb.LosePacketsFault{Count: d.upTo(3)}}}
	},
}

func losable(f *pb.Fault) choice {
	lose := f.GetLosePackets()
	return choice{lose.GetTypes(), lose.Probability, lose.GetCount()}
}

func losesAt(env Env, receiver int32) bool { return env.Node == nil || env.Node.ID() == receiver }

// packetLoss decides once for a transmission, and not for each of its receivers.
func packetLoss(env Env) *engine.Obstacle {
	chooses := losable(env.Fault).chooser(env)
	var decided uint64
	var lost bool
	return &engine.Obstacle{Name: env.GetId(), Drops: func(t *engine.Transmission, to int32) bool {
		if !losesAt(env, to) {
			return false
		}
		if t.ID != decided {
			kind := env.roster.Protocol.PacketType(t.Packet.Data)
			decided, lost = t.ID, chooses(kind)
			if lost {
				env.Fired("lost a packet of type %s", kind)
			}
		}
		return lost
	}}
}

// sparedPacket is met by a packet that chance has spared. One that is lost is told by Env.Fired.
func sparedPacket(env Env) Target {
	received := func(got engine.Reception) bool { return got.Outcome == engine.Received && losesAt(env, got.Station) }
	return packets(env, "no such packet arrived", func(t *engine.Transmission) bool {
		kind := env.roster.Protocol.PacketType(t.Packet.Data)
		return slices.ContainsFunc(t.Receptions, received) && losable(env.Fault).covers(kind)
	})
}
