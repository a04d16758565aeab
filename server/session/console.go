package session

import (
	"cmp"
	"context"
	"strings"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/session/clock"
	"github.com/meshbenchd/meshbench/server/session/roster"
)

// maxMessages bounds one reply of Messages, which keeps the newest.
const maxMessages = 10_000

// Messages lists the messages that have reached a companion, and waits for one if asked to.
func (s *Session) Messages(ctx context.Context, req *pb.MessagesRequest) (*pb.MessagesResponse, error) {
	return Await(ctx, s, func(st *State, done func(*pb.MessagesResponse, error)) func() {
		m, err := st.Roster.Find(req.GetNode())
		wait := req.GetWait().AsDuration()
		if err == nil && m.Driver() == nil {
			err = apierr.Invalid.Errorf("%s runs no firmware, so no messages reach it", m.Name())
		}
		if err = cmp.Or(err, clock.CheckSpan("wait", st.Now(), wait)); err != nil {
			done(nil, err)
			return nil
		}
		return st.Until(wait, []event.Kind{event.MessageDelivered}, func(last bool) {
			if found := st.messagesAt(m, req); len(found) > 0 || last {
				done(&pb.MessagesResponse{Messages: found}, nil)
			}
		})
	})
}

func (st *State) messagesAt(m *roster.Node, req *pb.MessagesRequest) (found []*pb.Message) {
	for _, got := range st.Tally.At(m.ID()) {
		sent := got.Message
		if (req.Since == nil || got.At > req.GetSince().AsDuration()) && strings.Contains(sent.Text, req.GetContains()) {
			found = append(found, &pb.Message{
				Id: sent.ID, From: sent.From, To: m.Name(), Channel: sent.Channel, Text: sent.Text,
				SentAt: durationpb.New(sent.SentAt), ReceivedAt: durationpb.New(got.At), Hops: uint32(got.Hops),
			})
		}
	}
	return found[max(0, len(found)-maxMessages):]
}
