package fault

import (
	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

var rawPacket = &Kind{
	scope:     onNode,
	momentary: true,
	check: func(f *pb.Fault, _ *World) error {
		const longest = 255
		if size := len(f.GetRawPacket().GetData()); size > longest {
			return apierr.Invalid.Errorf("a LoRa packet has %d bytes at most, not %d", longest, size)
		}
		return nil
	},
	start: func(env Env) (func(), error) { return nil, sendRawPacket(env) },

	group: pb.FaultGroup_FAULT_GROUP_AIR,
	needs: &need{
		func(s *Site) bool { return len(s.GetNeighbours()) > 0 },
		"needs a node that the app's hears and is heard by; add one to the fixture",
	},
	draw: drawRawPacket,
}

func sendRawPacket(env Env) error {
	// retryAfter is how long it waits while the node is sending a packet of its own.
	const retryAfter = 10 * ms
	n, raw := env.Node, env.GetRawPacket()
	data, station := raw.GetData(), n.Station()
	if len(data) == 0 {
		data = n.LastPacket()
	}
	switch {
	case !station.On() || !station.Radio().Valid():
		return apierr.State.Errorf("%s is not on the simulated air, so it cannot send", n.Name())
	case len(data) == 0:
		return apierr.State.Errorf("%s has neither sent nor heard a packet yet; give data in hex", n.Name())
	case raw.GetTruncate() > 0:
		data = data[:min(len(data), int(raw.GetTruncate()))]
	}
	var send func()
	send = func() {
		sent := station.Inject(&engine.Packet{Data: data})
		if !sent && station.On() {
			env.After(retryAfter, send)
		}
	}
	send()
	return nil
}

// drawRawPacket has a neighbour send, since a node does not hear its own packets. They are random bytes, or else
// that node's last packet again, cut short within the headers of either protocol.
func drawRawPacket(d draw) *pb.Fault {
	const mostKept, mostMadeUp = 20, 64
	raw := &pb.RawPacketFault{Truncate: d.upTo(mostKept)}
	if d.either() {
		raw = &pb.RawPacketFault{Data: d.bytes(mostMadeUp)}
	}
	return &pb.Fault{Node: pick(d, d.site.GetNeighbours()), Kind: &pb.Fault_RawPacket{RawPacket: raw}}
}
