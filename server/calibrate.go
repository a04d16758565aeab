package server

import (
	"context"

	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/fixtures/calibrate"
	"github.com/meshbenchd/meshbench/fixtures/importer"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Calibrate implements pb.FixturesServer.
func (s Fixtures) Calibrate(ctx context.Context, req *pb.FixturesCalibrateRequest) (*pb.FixturesCalibrateResponse, error) {
	sources, err := importer.Sources(req.GetFiles())
	if err != nil {
		return nil, err
	}
	return s.CalibrateTo(ctx, req, sources)
}

// CalibrateTo is Calibrate with sources in place of the request's files, which a long capture does not fit.
// If there is too little to fit to, the warnings come with the error.
func (s Fixtures) CalibrateTo(
	ctx context.Context, req *pb.FixturesCalibrateRequest, sources []importer.Source,
) (*pb.FixturesCalibrateResponse, error) {
	f, err := fixtures.From(req.GetSource())
	if err != nil {
		return nil, err
	}
	options := calibrate.Options{Node: req.GetNode(), Mobile: req.GetMobile()}
	if options.Terrain, err = s.terrainDir(ctx, req.GetGround()); err != nil {
		return nil, err
	}
	fitted, reply, err := calibrate.Fixture(ctx, f, sources, options)
	if err == nil {
		reply.Fixture, err = inForm(fitted, req.GetForm())
	}
	return reply, err
}
