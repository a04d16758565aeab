package server

import (
	"context"
	"errors"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/internal/invoke"
	"github.com/meshbenchd/meshbench/internal/version"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/judge"
	"github.com/meshbenchd/meshbench/server/radio"
	"github.com/meshbenchd/meshbench/server/session"
	"github.com/meshbenchd/meshbench/server/session/roster"
)

// progressEvery is how often bench.open reports the nodes that have started.
const progressEvery = 100 * time.Millisecond

type bench struct {
	pb.UnsafeBenchServer
	*Server
}

// submit journals an input in the session that the request names, and returns its result.
func submit[R proto.Message](ctx context.Context, s *Server, req sessionRequest, input *pb.Input) (R, error) {
	return in(ctx, s, req, func(ctx context.Context, found *session.Session, _ sessionRequest) (R, error) {
		return session.Submit[R](ctx, found, input)
	})
}

func (b bench) Status(ctx context.Context, _ *pb.StatusRequest) (*pb.StatusResponse, error) {
	reply := &pb.StatusResponse{Version: version.String(), Addr: b.addr, Tcp: b.tcpAddr, Http: b.httpURL, Token: b.token}
	for _, s := range b.sessions.list() {
		if about, err := describe(ctx, s); err == nil { // else it has just ended
			reply.Sessions = append(reply.Sessions, about)
		}
	}
	return reply, ctx.Err()
}

func (bench) Fixtures(context.Context, *pb.FixturesRequest) (*pb.FixturesResponse, error) {
	return fixtures.List()
}

func (b bench) Open(req *pb.OpenRequest, stream grpc.ServerStreamingServer[pb.OpenResponse]) error {
	ctx, reported := stream.Context(), time.Now()
	s, err := b.start(ctx, req.GetSpec(), func(started, total int) {
		if time.Since(reported) >= progressEvery {
			reported = time.Now()
			_ = stream.Send(&pb.OpenResponse{Started: uint32(started), Total: uint32(total)}) // ctx tells if the owner has gone
		}
	})
	if err != nil {
		return err
	}
	about, err := describe(ctx, s)
	if err == nil &&
		stream.Send(&pb.OpenResponse{Started: about.GetNodes(), Total: about.GetNodes(), Session: about}) == nil {
		if req.GetStay() {
			return nil
		}
		select {
		case <-ctx.Done():
		case <-s.Ended():
		}
	}
	_, err = b.sessions.end(s)
	return err
}

func (b bench) Create(ctx context.Context, req *pb.CreateRequest) (*pb.Session, error) {
	s, err := b.start(ctx, req.GetSpec(), nil)
	if err != nil {
		return nil, err
	}
	about, err := describe(ctx, s)
	if err != nil { // the caller will never learn its id
		_, failure := b.sessions.end(s)
		return nil, errors.Join(err, failure)
	}
	return about, nil
}

func (b bench) End(_ context.Context, req *pb.EndRequest) (*pb.Session, error) {
	s, err := b.sessions.find(req.GetSession())
	if err != nil {
		return nil, err
	}
	s.Conclude(req)
	return b.sessions.end(s)
}

func (b bench) Call(ctx context.Context, req *pb.CallRequest) (*pb.CallResponse, error) {
	if req.GetMethod() == "bench.call" {
		return nil, apierr.Invalid.Errorf("bench.call cannot call itself; name the method that you want")
	}
	result, err := invoke.Call(ctx, b.self, req.GetMethod(), []byte(req.GetParams()), req.GetSession())
	return &pb.CallResponse{Result: string(result)}, err
}

func (b bench) Describe(ctx context.Context, req *pb.DescribeRequest) (*pb.Session, error) {
	return read(ctx, b.Server, req, (*session.State).Describe)
}

func (b bench) Nodes(ctx context.Context, req *pb.NodesRequest) (*pb.NodesResponse, error) {
	return read(ctx, b.Server, req, (*session.State).Nodes)
}

func (b bench) Links(ctx context.Context, req *pb.LinksRequest) (*pb.LinksResponse, error) {
	return read(ctx, b.Server, req, ofRoster((*roster.Roster).Links))
}

func (b bench) Budget(ctx context.Context, req *pb.BudgetRequest) (*pb.BudgetResponse, error) {
	return read(ctx, b.Server, req, ofRoster((*roster.Roster).Budget))
}

func (b bench) Serve(ctx context.Context, req *pb.ServeRequest) (*pb.Endpoint, error) {
	return in(ctx, b.Server, req, method((*session.Session).Serve))
}

func (b bench) Drop(ctx context.Context, req *pb.DropRequest) (*pb.DropResponse, error) {
	return submit[*pb.DropResponse](ctx, b.Server, req, &pb.Input{Input: &pb.Input_Drop{Drop: req}})
}

func (b bench) Faults(ctx context.Context, req *pb.FaultsRequest) (*pb.FaultsResponse, error) {
	return read(ctx, b.Server, req, func(st *session.State, _ *pb.FaultsRequest) (*pb.FaultsResponse, error) {
		return st.Faults.List(), nil
	})
}

func (b bench) Advance(ctx context.Context, req *pb.AdvanceRequest) (*pb.AdvanceResponse, error) {
	return in(ctx, b.Server, req, judge.Advance)
}

func (b bench) Pace(ctx context.Context, req *pb.PaceRequest) (*pb.Session, error) {
	return call(ctx, b.Server, req, (*session.State).Pace)
}

func (b bench) AddNode(ctx context.Context, req *pb.AddNodeRequest) (*pb.NodeState, error) {
	return in(ctx, b.Server, req, method((*session.Session).AddNode))
}

func (b bench) Check(ctx context.Context, req *pb.CheckRequest) (*pb.CheckResponse, error) {
	return in(ctx, b.Server, req, judge.Check)
}

func (b bench) Stray(ctx context.Context, req *pb.StrayRequest) (*pb.StrayResponse, error) {
	return submit[*pb.StrayResponse](ctx, b.Server, req, &pb.Input{Input: &pb.Input_Stray{Stray: req}})
}

func (b bench) Fault(ctx context.Context, req *pb.Fault) (*pb.FaultResponse, error) {
	return submit[*pb.FaultResponse](ctx, b.Server, req, &pb.Input{Input: &pb.Input_Fault{Fault: req}})
}

func (b bench) Lift(ctx context.Context, req *pb.LiftRequest) (*pb.LiftResponse, error) {
	return submit[*pb.LiftResponse](ctx, b.Server, req, &pb.Input{Input: &pb.Input_Lift{Lift: req}})
}

func (b bench) Power(ctx context.Context, req *pb.PowerRequest) (*pb.NodeState, error) {
	return in(ctx, b.Server, req, radio.Power)
}

func (b bench) MoveNode(ctx context.Context, req *pb.MoveNodeRequest) (*pb.NodeState, error) {
	if err := requireCoordinates(req.Lat, req.Lon); err != nil {
		return nil, err
	}
	return submit[*pb.NodeState](ctx, b.Server, req, &pb.Input{Input: &pb.Input_MoveNode{MoveNode: req}})
}

func (b bench) RemoveNode(ctx context.Context, req *pb.RemoveNodeRequest) (*pb.RemoveNodeResponse, error) {
	return submit[*pb.RemoveNodeResponse](ctx, b.Server, req, &pb.Input{Input: &pb.Input_RemoveNode{RemoveNode: req}})
}

func (b bench) SetReadings(ctx context.Context, req *pb.SetReadingsRequest) (*pb.NodeState, error) {
	return submit[*pb.NodeState](ctx, b.Server, req, &pb.Input{Input: &pb.Input_SetReadings{SetReadings: req}})
}

func (b bench) Verify(ctx context.Context, req *pb.VerifyRequest) (*pb.VerifyResponse, error) {
	return in(ctx, b.Server, req, method((*session.Session).Verify))
}
