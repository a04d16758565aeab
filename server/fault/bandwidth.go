package fault

import (
	"time"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/link"
)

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

func bandwidth(f *pb.BandwidthFault) (Start, error) {
	if f.GetBytesPerS() == 0 {
		return nil, apierr.Invalid.Errorf("bandwidth needs bytes_per_s; a 9600 baud line carries 960")
	}
	return inStream(func(s stream) link.Stage { return &bandwidthStage{s.delay(), int(f.GetBytesPerS())} }), nil
}
