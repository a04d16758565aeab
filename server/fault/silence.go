package fault

import (
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/link"
)

var silence = &Kind{
	directions: eitherWay,
	start:      inStream(silenceStage),
	target:     anyBytes,

	group: pb.FaultGroup_FAULT_GROUP_OUTAGE,
	draw:  func(d draw) *pb.Fault { return d.brief(&pb.Fault{Kind: &pb.Fault_Silence{}}) },
}

// silenceStage swallows whole tokens, so that the stream is in step when it is lifted.
func silenceStage(s stream) link.Stage {
	return s.byToken(link.Func(func(token link.Chunk) { token.Drop(s.GetId()) }))
}
