package judge

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/check"
	"github.com/meshbenchd/meshbench/server/session"
	"github.com/meshbenchd/meshbench/server/session/clock"
)

const (
	defaultReplyWait = time.Minute
	maxTries         = 100
)

// parties is who asks, and who may reply: anyone, if there are no senders.
type parties struct {
	node    int32
	senders []string
}

// Ask sends a message, and returns the first reply that was sent after it.
func Ask(ctx context.Context, s *session.Session, req *pb.AskRequest) (*pb.Message, error) {
	limit, tries := cmp.Or(req.GetTimeout().AsDuration(), defaultReplyWait), max(req.GetTries(), 1)
	if err := clock.CheckSpan("timeout", s.Now(), limit); err != nil {
		return nil, err
	}
	if tries > maxTries {
		return nil, apierr.Invalid.Errorf("%d tries are more than %d", tries, maxTries)
	}
	who, err := session.Read(ctx, s, func(st *session.State) (parties, error) { return partiesTo(st, req) })
	if err != nil {
		return nil, err
	}
	var reply *check.Check
	var end outcome
	var question uint64
	for range tries {
		asked := s.Now()
		send := &pb.SendRequest{Node: req.GetNode(), Text: req.GetText(), To: req.GetTo(), Channel: req.GetChannel()}
		sent, err := session.Submit[*pb.SendResponse](ctx, s, &pb.Input{Input: &pb.Input_Send{Send: send}})
		if err != nil {
			return nil, err
		}
		question = sent.GetId()
		if reply == nil { // a late reply to the first try is as good as any
			reply = check.Reply(who.node, req.GetNode(), who.senders, question, asked)
		}
		end, err = runUntil(ctx, s, reply, limit, 0)
		if err != nil || end.Answer == check.Held {
			return end.arrival, err
		}
	}
	return nil, unanswered(ctx, s, req, who, limit, question, end.Verdict)
}

func partiesTo(st *session.State, req *pb.AskRequest) (parties, error) {
	asker, err := st.Roster.Find(req.GetNode())
	if err != nil {
		return parties{}, err
	}
	who := parties{node: asker.ID()}
	if req.GetFrom() != "" {
		who.senders = []string{req.GetFrom()}
		_, err = st.Roster.Find(req.GetFrom())
		return who, err
	}
	if to := st.Roster.Named(req.GetTo()); to != nil && to.Spec().GetRole() != pb.Role_ROLE_ROOM {
		who.senders = []string{to.Name()}
		return who, nil
	}
	for _, n := range st.Roster.All() {
		if st.Links.Existing(n) != nil && st.Tally.Nodes[n.ID()].Attachments > 0 && n != asker {
			who.senders = append(who.senders, n.Name())
		}
	}
	return who, nil
}

// unanswered tells the journey of a reply that was lost, or else that of the last question.
func unanswered(
	ctx context.Context, s *session.Session, req *pb.AskRequest, who parties, limit time.Duration,
	question uint64, reply check.Verdict,
) error {
	from := cmp.Or(strings.Join(who.senders, " or "), "anyone")
	what := fmt.Sprintf("%s had no reply to %q from %s within %v", req.GetNode(), req.GetText(), from, limit)
	if req.GetTries() > 1 {
		what += fmt.Sprintf(" of any of %d tries", req.GetTries())
	}
	explainer := s.Recording().Explainer(ctx)
	if reply.Message != nil {
		journey := explainer.Explain(reply.Message.ID, req.GetNode())
		return apierr.Timeout.Errorf("%s: %q was %s\n%s", what, reply.Message.Text, reply.Detail, journey)
	}
	to := req.GetTo()
	if to == "" && len(who.senders) == 1 {
		to = who.senders[0]
	}
	return apierr.Timeout.Errorf("%s: none was sent. The question's journey:\n%s", what, explainer.Explain(question, to))
}
