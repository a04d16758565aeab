package judge

import (
	"cmp"
	"context"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/check"
	"github.com/meshbenchd/meshbench/server/session"
	"github.com/meshbenchd/meshbench/server/session/clock"
	"github.com/meshbenchd/meshbench/server/session/roster"
	"github.com/meshbenchd/meshbench/server/tally"
)

// maxMessages bounds one reply of Messages, which keeps the newest.
const maxMessages = 10_000

// Messages lists the messages that have reached a companion, or waits for the next that has met no wait.
func Messages(ctx context.Context, s *session.Session, req *pb.MessagesRequest) (*pb.MessagesResponse, error) {
	reply, wait, since := &pb.MessagesResponse{}, req.GetWait().AsDuration(), time.Duration(-1)
	if req.Since != nil {
		since = req.GetSince().AsDuration()
	}
	node, err := session.Call(ctx, s, func(st *session.State) (int32, error) {
		m, err := st.Roster.Find(req.GetNode())
		if err == nil && m.Driver() == nil {
			err = apierr.Invalid.Errorf("%s runs no firmware, so no messages reach it", m.Name())
		}
		if err = cmp.Or(err, clock.CheckSpan("wait", st.Now(), wait)); err != nil {
			return 0, err
		}
		if wait == 0 {
			reply.Messages = messagesAt(st, m, req.GetContains(), since)
		}
		return m.ID(), nil
	})
	if err != nil {
		return nil, err
	}
	if wait == 0 {
		return reply, nil
	}
	end, err := runUntil(ctx, s, check.NextMessage(node, req.GetNode(), req.GetContains(), since), wait, 0)
	if err != nil {
		return nil, err
	}
	if end.Answer != check.Held {
		return nil, apierr.Timeout.Errorf(
			"no such message came to %s within %v; one that met an earlier wait does not count", req.GetNode(), wait)
	}
	return &pb.MessagesResponse{Messages: []*pb.Message{end.arrival}}, nil
}

func messagesAt(st *session.State, m *roster.Node, part string, since time.Duration) (found []*pb.Message) {
	for _, got := range st.Tally.At(m.ID()) {
		if got.At > since && strings.Contains(got.Message.Text, part) {
			found = append(found, messageOf(st, &got))
		}
	}
	return found[max(0, len(found)-maxMessages):]
}

// messageOf returns an arrival as the API has it, or nil for none.
func messageOf(st *session.State, got *tally.Arrival) *pb.Message {
	if got == nil {
		return nil
	}
	sent := got.Message
	return &pb.Message{
		Id: sent.ID, From: sent.From, To: st.Tally.Nodes[got.Node].Name, Channel: sent.Channel, Text: sent.Text,
		SentAt: durationpb.New(sent.SentAt), ReceivedAt: durationpb.New(got.At),
		Hops: uint32(max(got.Hops, 0)), HopsUnknown: got.Hops < 0,
	}
}
