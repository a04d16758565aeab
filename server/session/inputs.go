package session

import (
	"context"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

// result takes what an input came to.
type result func(proto.Message, error)

func ignore(proto.Message, error) {}

// Submit journals an input from the API, applies it, and waits for its result, which has the type R.
func Submit[R proto.Message](ctx context.Context, s *Session, in *pb.Input) (R, error) {
	reply, err := await(ctx, s, func(done func(R, error)) func() {
		s.input(in, func(m proto.Message, err error) {
			reply, _ := m.(R)
			done(reply, err)
		})
		return nil
	})
	if err == nil && s.rewiring.Load() > 0 {
		err = s.settleAll(ctx) // so that an address that was dropped is free, and one that is back answers
	}
	return reply, err
}

// input is the one way by which anything outside changes the world.
func (s *Session) input(in *pb.Input, done result) {
	s.journal(in)
	s.apply(in, done)
}

func (s *Session) journal(in *pb.Input) {
	in.At = durationpb.New(s.world.Now())
	if s.recording.MustEndJournal(in) {
		s.endJournal(in)
	}
	s.emit(event.Event{Kind: event.Journaled, Node: event.NoNode, Input: in})
}

// endJournal leaves the digests that a replay of the whole journal comes to, since the records may be trimmed past it.
func (s *Session) endJournal(next *pb.Input) {
	var digest, appDigest string
	if next.GetFailed() == nil { // a failure comes in the middle of an instant, where no replay stops
		digest, appDigest = s.tally.Digest(), s.tally.AppDigest()
	}
	s.warn(event.NoNode, "the rest of this session cannot be replayed: %s", s.recording.EndJournal(s.world.Now(), digest, appDigest))
}

func (s *Session) apply(in *pb.Input, done result) {
	switch input := in.GetInput().(type) {
	case *pb.Input_Serve:
		done(s.markServed(input.Serve))
	case *pb.Input_Drop:
		done(s.drop(input.Drop))
	case *pb.Input_Stray:
		done(s.stray(input.Stray))
	case *pb.Input_Fault:
		done(s.setFault(input.Fault))
	case *pb.Input_Lift:
		done(s.lift(input.Lift))
	case *pb.Input_Power:
		done(s.power(input.Power))
	case *pb.Input_AddNode:
		done(s.addNode(input.AddNode))
	case *pb.Input_MoveNode:
		done(s.moveNode(input.MoveNode))
	case *pb.Input_RemoveNode:
		done(s.removeNode(input.RemoveNode))
	case *pb.Input_SetReadings:
		done(s.setReadings(input.SetReadings))
	case *pb.Input_Wipe:
		done(s.wipe(input.Wipe))
	case *pb.Input_Type:
		s.typeLine(input.Type, done)
	case *pb.Input_Send:
		s.send(input.Send, done)
	case *pb.Input_Attached:
		s.atPort(input.Attached, (*port).attach)
	case *pb.Input_Wrote:
		s.atPort(input.Wrote, func(p *port) { p.wrote(input.Wrote.GetData()) })
	case *pb.Input_Detached:
		s.atPort(input.Detached, (*port).detach)
	default:
		s.applyLoad(in, done)
	}
}

func (s *Session) atPort(in *pb.AppInput, f func(*port)) {
	if m := s.byName[in.GetNode()]; m != nil && m.port != nil {
		f(m.port)
	}
}
