package server

import (
	"cmp"
	"context"
	"time"

	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/fixtures/generate"
	"github.com/meshbenchd/meshbench/fixtures/importer"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Fixtures is the service of that name. It stores nothing, so meshctl calls it without a daemon.
type Fixtures struct {
	pb.UnsafeFixturesServer
	// Terrain is a directory of SRTM tiles, or "" for flat ground. No request can name one.
	Terrain string
	// daemon has the terrain that a request may ask for as its `ground`. Without one, Terrain stands.
	daemon *Server
}

func (s Fixtures) terrainDir(ctx context.Context, asked *pb.Ground) (string, error) {
	if s.daemon == nil {
		return s.Terrain, nil
	}
	ground, err := s.daemon.terrainOf(ctx, asked)
	return ground.Dir, err
}

// Read implements pb.FixturesServer.
func (Fixtures) Read(_ context.Context, req *pb.FixturesReadRequest) (*pb.FixtureReply, error) {
	f, err := fixtures.From(req.GetSource())
	if err == nil && req.GetDefaults() {
		f, err = fixtures.Resolve(f)
	}
	if err != nil {
		return nil, err
	}
	return inForm(f, req.GetForm())
}

// Check implements pb.FixturesServer.
func (s Fixtures) Check(ctx context.Context, req *pb.FixturesCheckRequest) (*pb.FixtureReport, error) {
	terrain, err := s.terrainDir(ctx, req.GetGround())
	if err != nil {
		return nil, err
	}
	return fixtures.ReviewSource(req.GetSource(), terrain)
}

// Generate implements pb.FixturesServer.
func (Fixtures) Generate(_ context.Context, req *pb.FixturesGenerateRequest) (*pb.FixtureReply, error) {
	options := generate.Options{
		Shape: req.GetShape(), Protocol: req.GetProtocol(),
		Nodes: int(*cmp.Or(req.Nodes, new(int32(20)))), Companions: int(req.GetCompanions()),
		Seed: *cmp.Or(req.Seed, new(uint64(1))), SpacingKm: req.GetSpacingKm(),
		FloodEvery: time.Minute, Duration: req.GetDuration().AsDuration(),
	}
	if req.GetFloodEvery() != nil {
		options.FloodEvery = req.GetFloodEvery().AsDuration()
	}
	f, err := generate.Fixture(options)
	if err != nil {
		return nil, err
	}
	return inForm(f, req.GetForm())
}

// Import implements pb.FixturesServer. If no row gives a node, the remarks come with the error.
func (Fixtures) Import(ctx context.Context, req *pb.FixturesImportRequest) (*pb.FixturesImportResponse, error) {
	f, reply, err := importer.Import(ctx, req)
	if err == nil {
		reply.Fixture, err = inForm(f, req.GetForm())
	}
	return reply, err
}

// Budget implements pb.FixturesServer.
func (s Fixtures) Budget(ctx context.Context, req *pb.FixturesBudgetRequest) (*pb.FixturesBudgetResponse, error) {
	f, err := fixtures.From(req.GetSource())
	if err != nil {
		return nil, err
	}
	terrain, err := s.terrainDir(ctx, req.GetGround())
	if err != nil {
		return nil, err
	}
	return fixtures.BudgetOf(f, req.GetFrom(), req.GetTo(), terrain)
}

func inForm(f *pb.Fixture, form pb.FixtureForm) (*pb.FixtureReply, error) {
	reply := &pb.FixtureReply{Nodes: uint32(len(f.GetNodes()))}
	if form == pb.FixtureForm_FIXTURE_FORM_UNSPECIFIED {
		reply.Definition = f
		return reply, nil
	}
	text, err := fixtures.Encode(f, form == pb.FixtureForm_FIXTURE_FORM_JSON)
	if err != nil {
		return nil, err
	}
	reply.Text = string(text)
	return reply, nil
}
