package chaos

import (
	"context"
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// maxFaults is the most that the daemon draws for one seed.
const maxFaults = 4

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
