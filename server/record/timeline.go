package record

import (
	"context"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/engine"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// grid splits a window into buckets of whole milliseconds.
type grid struct {
	start, width time.Duration
	buckets      int
}

func (w *window) grid(most int) grid {
	span := w.to.at - w.first()
	width := max((span/time.Duration(most) + time.Millisecond - 1).Truncate(time.Millisecond), time.Millisecond)
	return grid{w.first(), width, min(int(max(span-1, 0)/width)+1, most)}
}

func (g grid) bucket(at time.Duration) int {
	return min(max(int((at-g.start)/g.width), 0), g.buckets-1)
}

// counts is a bucket of a timeline.
type counts struct {
	transmissions          uint64
	airtime                time.Duration
	outcomes               [8]uint64 // as many as a reception's bits can name
	sent, delivered, acked uint64
	discarded              uint64
}

func (c *counts) add(r *row) {
	switch r.kind() {
	case kindPacket:
		c.transmissions++
		c.airtime += r.span()
		for got := range r.receptions() {
			c.outcomes[got.outcome()]++
		}
	case kindMessage:
		switch string(r.bytes(fieldType)) {
		case stepSent:
			c.sent++
		case stepDelivered:
			if !r.flag() { // from outside
				c.delivered++
			}
		case stepAcked:
			c.acked++
		case stepDiscarded:
			if r.flag() { // it had been delivered
				c.discarded++
			}
		}
	}
}

// addTo adds the counts to a bucket of the API.
func (c *counts) addTo(b *pb.TimelineResponse_Bucket) *pb.TimelineResponse_Bucket {
	b.Transmissions += c.transmissions
	b.Airtime = durationpb.New(b.Airtime.AsDuration() + c.airtime)
	b.Receptions += c.outcomes[engine.Received]
	b.TooWeak += c.outcomes[engine.TooWeak]
	b.Collided += c.outcomes[engine.Collided]
	b.Transmitting += c.outcomes[engine.Transmitting]
	b.PoweredOff += c.outcomes[engine.PoweredOff]
	b.Faulted += c.outcomes[engine.Faulted]
	b.MessagesSent += c.sent
	b.MessagesDelivered += c.delivered
	b.MessagesAcked += c.acked
	b.MessagesDiscarded += c.discarded
	return b
}

// Timeline answers recorder.timeline. It decodes nothing.
func (r *Recording) Timeline(ctx context.Context, req *pb.TimelineRequest) (*pb.TimelineResponse, error) {
	most, err := limit("buckets", req.GetBuckets(), 100, 2000)
	if err != nil {
		return nil, err
	}
	w, err := r.window(ctx, req.GetStart(), req.GetEnd())
	if err != nil {
		return nil, err
	}
	g := w.grid(most)
	buckets := make([]counts, g.buckets)
	err = w.each(func(r *row) bool {
		buckets[g.bucket(r.at())].add(r)
		return true
	})
	if err != nil {
		return nil, err
	}
	res := &pb.TimelineResponse{
		Width:  durationpb.New(g.width),
		Total:  &pb.TimelineResponse_Bucket{At: durationpb.New(g.start)},
		Window: w.describe(),
	}
	for i, c := range buckets {
		res.Buckets = append(
			res.Buckets,
			c.addTo(&pb.TimelineResponse_Bucket{At: durationpb.New(g.start + time.Duration(i)*g.width)}),
		)
		c.addTo(res.Total)
	}
	return res, nil
}
