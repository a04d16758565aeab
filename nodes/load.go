package nodes

import (
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Loader is a Driver that can feed its app directly, past the air and the firmware's limits.
// Its methods run on the session's goroutine. One that fails has changed nothing.
type Loader interface {
	Populate(r *pb.PopulateRequest) error
	Inject(r *pb.InjectRequest) (*pb.InjectResponse, error)
	// Play takes a request whose recording has been turned into frames. It tells pulse when the stream
	// starts, sends, waits or ends, so that the session can time it by the wall clock.
	Play(r *pb.PlayRequest, pulse func(flowing bool)) error
	Squad(r *pb.SquadRequest) error
	// Bridge has every TAK event that the node sees passed to publish, which keeps xml.
	// A unit's later event replaces its earlier one; unit is "" for an event that replaces nothing.
	Bridge(r *pb.BridgeRequest, publish func(unit string, xml []byte)) error
	// SendCot puts an event on the air. It calls done exactly once, and may do so before it returns.
	SendCot(xml []byte, done func(*pb.InjectResponse, error))
	// StopLoad ends what Play, Squad and Bridge started.
	StopLoad()
	// LoadState leaves out what only the session knows: the wall clock and the CoT server's sockets.
	LoadState() *pb.LoadState
}

// Networked is a Host that knows how its app comes, for firmware that treats TCP apart.
type Networked interface {
	// OverTCP reports whether the node was last served over TCP.
	OverTCP() bool
}
