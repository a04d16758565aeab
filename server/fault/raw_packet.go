package fault

import (
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	maxPacket = 255
	// retryAfter is how long a raw packet waits while the node is sending one of its own.
	retryAfter = 10 * time.Millisecond
)

func rawPacket(f *pb.RawPacketFault) (Start, error) {
	if len(f.GetData()) > maxPacket {
		return nil, apierr.Invalid.Errorf("a LoRa packet has %d bytes at most, not %d", maxPacket, len(f.GetData()))
	}
	return onNode(func(env Env, node Node) (func(), error) {
		data, station := f.GetData(), node.Station()
		if len(data) == 0 {
			data = node.LastPacket()
		}
		switch {
		case !station.On() || !station.Radio().Valid():
			return nil, apierr.State.Errorf("%s is not on the simulated air, so it cannot send", node.Name())
		case len(data) == 0:
			return nil, apierr.State.Errorf("%s has neither sent nor heard a packet yet; give data in hex", node.Name())
		case f.GetTruncate() > 0:
			data = data[:min(len(data), int(f.GetTruncate()))]
		}
		var send func()
		send = func() {
			if !station.Inject(&engine.Packet{Data: data}) && station.On() {
				env.After(retryAfter, send)
			}
		}
		send()
		return nil, nil
	}), nil
}
