package fault

import (
	"time"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/link"
)

var bandwidth = &Kind{
	directions: eitherWay,
	check: func(f *pb.Fault, _ *World) error {
		if f.GetBandwidth().GetBytesPerS() == 0 {
			return apierr.Invalid.Errorf("bandwidth needs bytes_per_s; a 9600 baud line carries 960")
		}
		return nil
	},
	start: inStream(func(s stream) link.Stage {
		return &bandwidthStage{s.delay(), int(s.GetBandwidth().GetBytesPerS())}
	}),
	target: anyBytes,

	group: pb.FaultGroup_FAULT_GROUP_TIMING,
	draw: func(d draw) *pb.Fault {
		slow := &pb.BandwidthFault{BytesPerS: 1920 * d.upTo(6)} // 19200 to 115200 baud
		return d.shaping(&pb.Fault{Kind: &pb.Fault_Bandwidth{Bandwidth: slow}})
	},
}

type bandwidthStage struct {
	link.Delay
	perSecond int
}

// Write hands the bytes on in pieces of about 10 ms each.
func (b *bandwidthStage) Write(c link.Chunk) {
	for len(c.Data) > 0 {
		var piece link.Chunk
		piece, c = c.Cut(max(b.perSecond/100, 1))
		b.Hold(piece, b.Last()+time.Duration(len(piece.Data))*time.Second/time.Duration(b.perSecond))
	}
}
