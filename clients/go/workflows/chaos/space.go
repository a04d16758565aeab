package chaos

import (
	"context"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// space is what the daemon draws a search's schedules from. The run with no faults gives its sites and spans.
type space struct {
	*pb.DrawFaultsRequest
	kinds []*pb.FaultKindsResponse_Kind
	// supervised says that the apps must keep running.
	supervised bool
}

// measure takes from the run with no faults how long the app took to start, and how long it stayed after that.
func (s *searcher) measure(report *pb.ReportTestResponse) {
	s.space.StartUp, s.space.Ready, s.space.supervised = report.GetStartUp(), report.GetReady(), report.GetSupervised()
	if report.GetReady() != nil {
		s.result.ReadyAfter = report.GetStartUp()
	}
}

// chooseKinds asks for the kinds to try. Once the sites are known, it leaves out those that have no place there.
func (s *searcher) chooseKinds(ctx context.Context) error {
	req := &pb.FaultKindsRequest{
		Survive: s.Survive, Except: s.Except, Sites: s.space.GetSites(), Supervised: s.space.supervised,
	}
	reply, err := s.daemon.Bench.FaultKinds(ctx, req)
	if err != nil {
		return err
	}
	s.space.kinds, s.space.Kinds, s.space.OnlyAlone = reply.GetKinds(), nil, nil
	for _, kind := range reply.GetKinds() {
		if kind.GetOnlyAlone() {
			s.space.OnlyAlone = append(s.space.OnlyAlone, kind.GetName())
		} else {
			s.space.Kinds = append(s.space.Kinds, kind.GetName())
		}
	}
	s.result.Kinds = slices.Concat(s.space.Kinds, s.space.OnlyAlone)
	slices.Sort(s.result.Kinds)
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

// checkAttached returns an error if the app left a served node alone, since it would then pass under any fault.
func (s space) checkAttached(report *pb.ReportTestResponse) error {
	for _, site := range s.Sites {
		node := site.GetNode()
		isIt := func(used *pb.FaultSiteResponse) bool { return used.GetNode() == node }
		if !slices.ContainsFunc(report.GetSites(), isIt) {
			return apierr.Invalid.Errorf("the command never attached to %s, so no fault would reach it; "+
				"have it dial $%s, or run a test that uses the mesh of a client's test fixture",
				node, workflows.EndpointVariable(node))
		}
	}
	return nil
}
