package session

import (
	"context"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/session/applink"
)

// Result takes what an input came to.
type Result func(proto.Message, error)

// Submit journals an input from the API, applies it, and waits for its result, which has the type R.
func Submit[R proto.Message](ctx context.Context, s *Session, in *pb.Input) (R, error) {
	return Await(ctx, s, func(st *State, done func(R, error)) func() {
		st.Input(in, func(m proto.Message, err error) {
			reply, _ := m.(R)
			done(reply, err)
		})
		return nil
	})
}

// Input is the one way by which anything outside changes the world.
func (st *State) Input(in *pb.Input, done Result) {
	st.replay.held = false
	st.journal(in)
	st.apply(in, done)
}

// InputNow is Input for one that takes no simulated time, and whose reply is not needed.
func (st *State) InputNow(in *pb.Input) (err error) {
	st.Input(in, func(_ proto.Message, failure error) { err = failure })
	return err
}

func (st *State) journal(in *pb.Input) {
	in.At = durationpb.New(st.Now())
	if st.recording.MustEndJournal(in) {
		st.endJournal(in)
	}
	st.Events.Emit(event.Event{Kind: event.Journaled, Node: event.NoNode, Input: in})
}

// endJournal leaves the digests that a replay of the whole journal comes to, since the records may be trimmed past it.
func (st *State) endJournal(next *pb.Input) {
	var digest, appDigest string
	if next.GetFailed() == nil { // a failure comes in the middle of an instant, where no replay stops
		digest, appDigest = st.Tally.Digest(), st.Tally.AppDigest()
	}
	why := st.recording.EndJournal(st.Now(), digest, appDigest)
	st.Events.Warn(event.NoNode, "the rest of this session cannot be replayed: %s", why)
}

// apply hands an input to the part that owns it.
func (st *State) apply(in *pb.Input, done Result) {
	switch input := in.GetInput().(type) {
	case *pb.Input_Serve:
		done(st.Links.MarkServed(input.Serve))
	case *pb.Input_Date:
		st.Roster.SetDate(input.Date.AsTime())
	case *pb.Input_Drop:
		done(st.Links.Drop(input.Drop))
	case *pb.Input_Attached:
		st.atLink(input.Attached, (*applink.Link).Attach)
	case *pb.Input_Wrote:
		st.atLink(input.Wrote, func(l *applink.Link) { l.FromApp(input.Wrote.GetData()) })
	case *pb.Input_Detached:
		st.atLink(input.Detached, (*applink.Link).Detach)
	case *pb.Input_Stray:
		_, err := st.Faults.Set(&pb.Fault{Node: input.Stray.GetNode(), Kind: &pb.Fault_Stray{Stray: &pb.StrayFault{}}})
		done(&pb.StrayResponse{}, err)
	case *pb.Input_Fault:
		done(st.Faults.Set(input.Fault))
	case *pb.Input_Lift:
		done(st.Faults.Lift(input.Lift))
	case *pb.Input_Power:
		done(st.nodeState(st.Roster.Power(input.Power)))
	case *pb.Input_AddNode:
		done(st.nodeState(st.Roster.Add(input.AddNode.GetNode(), input.AddNode.GetLinks())))
	case *pb.Input_MoveNode:
		done(st.nodeState(st.Roster.MoveNode(input.MoveNode)))
	case *pb.Input_SetReadings:
		done(st.nodeState(st.Roster.SetReadings(input.SetReadings)))
	case *pb.Input_RemoveNode:
		done(st.Roster.RemoveNode(input.RemoveNode))
	case *pb.Input_Wipe:
		done(st.Roster.Wipe(input.Wipe))
	case *pb.Input_Type:
		st.Roster.Type(input.Type, func(reply *pb.TypeResponse, err error) { done(reply, err) })
	case *pb.Input_Send:
		st.Roster.Send(input.Send, func(reply *pb.SendResponse, err error) { done(reply, err) })
	default:
		for _, a := range st.attached {
			if a.Apply(in, done) {
				return
			}
		}
		done(nil, apierr.Unsupported.Errorf("this version of meshbench does not know the input %T", input))
	}
}

func (st *State) atLink(in *pb.AppInput, f func(*applink.Link)) {
	if l := st.Links.Existing(st.Roster.Named(in.GetNode())); l != nil {
		l.SetSpeed(in.GetSpeed())
		f(l)
	}
}
