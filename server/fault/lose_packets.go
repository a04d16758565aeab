package fault

import (
	"cmp"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func losePackets(f *pb.LosePacketsFault, world World) (Start, error) {
	c := chance{f.Probability, f.GetCount()}
	return func(env Env) (func(), error) {
		const anywhere = -1
		only, strikes := int32(anywhere), c.striker(env)
		if env.GetNode() != "" {
			node, err := env.World.Node(env.GetNode())
			if err != nil {
				return nil, err
			}
			only = node.Station().ID()
		}
		// Decided once for a transmission, and not for each of its receivers.
		var decided uint64
		var lost bool
		return env.Obstruct(&engine.Obstacle{Name: env.GetId(), Drops: func(t *engine.Transmission, to int32) bool {
			if only != anywhere && to != only {
				return false
			}
			if t.ID != decided {
				kind := env.Protocol().PacketType(t.Packet.Data)
				if decided, lost = t.ID, matches(f.GetTypes(), kind) && strikes(); lost {
					env.Fired("lost a packet of type %s", kind)
				}
			}
			return lost
		}}), nil
	}, cmp.Or(c.check(), apierr.InProtocol("packet type", f.GetTypes(), world.Protocol().PacketTypes()))
}
