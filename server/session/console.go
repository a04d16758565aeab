package session

import (
	"cmp"
	"context"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

const (
	// defaultTimeout leaves time for a reply from across the mesh, as to a login.
	defaultTimeout = time.Minute
	// maxMessages bounds one reply of Messages, which keeps the newest.
	maxMessages = 10_000
)

// findReady returns the named member if it can take a command.
func (s *Session) findReady(name string) (*member, error) {
	m, err := s.find(name)
	if err != nil {
		return nil, err
	}
	return m, m.ready()
}

func (s *Session) typeLine(req *pb.TypeRequest, done result) {
	m, err := s.findReady(req.GetNode())
	timeout := cmp.Or(req.GetTimeout().AsDuration(), defaultTimeout)
	if err = cmp.Or(err, s.span("timeout", timeout)); err != nil {
		done(nil, err)
		return
	}
	m.driver.Type(req.GetCommand(), timeout, func(reply string, err error) {
		done(&pb.TypeResponse{Reply: text.Valid(reply)}, err)
	})
}

func (s *Session) send(req *pb.SendRequest, done result) {
	m, err := s.findReady(req.GetNode())
	if err == nil && req.GetTo() != "" && req.GetChannel() != "" {
		err = apierr.Invalid.Errorf("a message goes to a node or on a channel, not both")
	}
	if err != nil {
		done(nil, err)
		return
	}
	m.driver.Send(nodes.Outgoing{To: req.GetTo(), Channel: req.GetChannel(), Text: req.GetText()}, func(key string, err error) {
		done(&pb.SendResponse{Id: s.tally.ID(key)}, err)
	})
}

// Messages lists the messages that have reached a companion, and waits for one if asked to.
func (s *Session) Messages(ctx context.Context, req *pb.MessagesRequest) (*pb.MessagesResponse, error) {
	return await(ctx, s, func(done func(*pb.MessagesResponse, error)) func() {
		m, err := s.find(req.GetNode())
		wait := req.GetWait().AsDuration()
		if err == nil && m.driver == nil {
			err = apierr.Invalid.Errorf("%s runs no firmware, so no messages reach it", m.name())
		}
		if err = cmp.Or(err, s.span("wait", wait)); err != nil {
			done(nil, err)
			return nil
		}
		return s.until(wait, []event.Kind{event.MessageDelivered}, func(last bool) {
			if found := s.messagesAt(m, req); len(found) > 0 || last {
				done(&pb.MessagesResponse{Messages: found}, nil)
			}
		})
	})
}

func (s *Session) messagesAt(m *member, req *pb.MessagesRequest) (found []*pb.Message) {
	for _, got := range s.tally.At(m.id()) {
		sent := got.Message
		if (req.Since == nil || got.At > req.GetSince().AsDuration()) && strings.Contains(sent.Text, req.GetContains()) {
			found = append(found, &pb.Message{
				Id: sent.ID, From: sent.From, To: m.name(), Channel: sent.Channel, Text: sent.Text,
				SentAt: durationpb.New(sent.SentAt), ReceivedAt: durationpb.New(got.At), Hops: uint32(got.Hops),
			})
		}
	}
	return found[max(0, len(found)-maxMessages):]
}
