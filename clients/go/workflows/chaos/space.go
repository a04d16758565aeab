package chaos

import (
	"context"
	"math"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// space is what the daemon draws a search's schedules from. The run with no faults gives its sites and spans.
type space struct {
	*pb.DrawFaultsRequest
	kinds []*pb.FaultKindsResponse_Kind
}

// chooseKinds asks for the kinds to try. Once the sites are known, it leaves out those that have no place there.
func (s *searcher) chooseKinds(ctx context.Context) error {
	req := &pb.FaultKindsRequest{Survive: s.Survive, Except: s.Except, Sites: s.space.GetSites()}
	reply, err := s.daemon.Bench.FaultKinds(ctx, req)
	if err != nil {
		return err
	}
	s.space.kinds, s.space.Kinds = reply.GetKinds(), nil
	for _, kind := range reply.GetKinds() {
		s.space.Kinds = append(s.space.Kinds, kind.GetName())
	}
	s.result.Kinds = s.space.Kinds
	for _, reason := range reply.GetLeftOut() {
		s.result.Warnings = append(s.result.Warnings, "left out of the search: "+reason)
	}
	return nil
}

// schedule returns a seed's faults.
func (s *searcher) schedule(ctx context.Context, seed uint64) ([]*pb.Fault, error) {
	req := proto.CloneOf(s.space.DrawFaultsRequest)
	req.Seed = seed
	reply, err := s.daemon.Bench.DrawFaults(ctx, req)
	return reply.GetFaults(), err
}

// loses reports whether a fault can leave an app waiting for something that never comes.
func (s space) loses(f *pb.Fault) bool {
	return slices.ContainsFunc(s.kinds, func(kind *pb.FaultKindsResponse_Kind) bool {
		return kind.GetLossy() && kind.GetName() == kindOf(f)
	})
}

func kindOf(f *pb.Fault) string { return string(f.ProtoReflect().WhichOneof(kindField).Name()) }

var kindField = (*pb.Fault)(nil).ProtoReflect().Descriptor().Oneofs().ByName("kind")

// maxEvents is more comings and goings than a test has.
const maxEvents = 10_000

// measureSpans finds how long the app took to start in a run, and how long it stayed after that. It is an error if
// the app left a served node alone, since it would then pass under any fault.
func (s *searcher) measureSpans(ctx context.Context, o outcome) error {
	var attached, ready, left time.Duration // at the last site to see that
	for _, site := range s.space.Sites {
		events, err := s.comingsAndGoings(ctx, o, site.GetNode())
		if err != nil {
			return err
		}
		end := o.took
		if final := events[len(events)-1]; final.GetType() == "detach" {
			end = min(end, final.GetAt().AsDuration())
		}
		readyAt := time.Duration(math.MaxInt64)
		if i := slices.IndexFunc(events, func(e *pb.Event) bool { return e.GetType() == "ready" }); i >= 0 {
			readyAt = events[i].GetAt().AsDuration()
		}
		attached, ready, left = max(attached, events[0].GetAt().AsDuration()), max(ready, readyAt), max(left, end)
	}
	s.space.StartUp = durationpb.New(max(min(ready, left)-attached, ms))
	if ready < left {
		s.space.Ready, s.result.ReadyAfter = durationpb.New(left-ready), s.space.StartUp
	}
	return nil
}

func (s *searcher) comingsAndGoings(ctx context.Context, o outcome, node string) ([]*pb.Event, error) {
	reply, err := s.daemon.Recorder.Events(ctx, &pb.Query{
		Session: o.GetRecording(), Node: node, Type: "attach|ready|detach", After: new(uint64(0)), Max: maxEvents,
	})
	if err == nil && len(reply.GetEvents()) == 0 {
		err = apierr.Invalid.Errorf("the command never attached to %s, so no fault would reach it; "+
			"have it dial $%s, or give its tests the mesh of a client's test fixture", node, workflows.EndpointVariable(node))
	}
	return reply.GetEvents(), err
}
