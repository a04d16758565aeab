package meshbench

import (
	"context"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Question is a message that is to be answered.
type Question struct {
	// It goes To a node, or on a Channel, or else on the first channel.
	Text, To, Channel string
	// From is who must reply. By default that is To; on a channel or in a room, a node with an app if there is one.
	From string
	// Timeout is the simulated time to wait after each of the Tries. By default it is a minute, and there is one.
	Timeout time.Duration
	Tries   uint32
}

// Ask sends a message, and returns the first reply that was sent after it. If none comes, the error is ErrTimeout
// and tells the journey of the message or of its reply.
func (n Node) Ask(ctx context.Context, q Question) (*pb.Message, error) {
	return n.wb.Bench.Ask(ctx, &pb.AskRequest{
		Node: n.Name, Text: q.Text, To: q.To, Channel: q.Channel, From: q.From,
		Timeout: durationpb.New(q.Timeout), Tries: q.Tries,
	})
}
