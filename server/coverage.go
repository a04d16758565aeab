package server

import (
	"context"

	"github.com/meshbenchd/meshbench/fixtures/survey"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/coverage"
	"github.com/meshbenchd/meshbench/server/session"
)

func (s *Server) registerCoverage() {
	pb.RegisterCoverageServer(s, coverage.Service{Ground: s.terrainOf, Store: coverage.StoreIn(s.config.Home)})
}

// terrainOf returns the terrain that a request asks for: flat, the home's or a session's.
func (s *Server) terrainOf(ctx context.Context, asked *pb.Ground) (_ survey.Terrain, err error) {
	ground := survey.Terrain{Cache: &s.tiles}
	switch {
	case asked.GetPulled() && asked.GetSession() != "":
		err = apierr.Invalid.Errorf("the ground is either the pulled terrain or a session's; leave out one")
	case asked.GetPulled():
		ground.Dir, err = coverage.StoreIn(s.config.Home).Pulled()
	case asked.GetSession() != "":
		ground.Dir, err = s.terrainOfSession(ctx, asked.GetSession())
	}
	return ground, err
}

func (s *Server) terrainOfSession(ctx context.Context, id string) (string, error) {
	running, err := s.sessions.find(id)
	if err != nil {
		return "", err
	}
	return session.Read(ctx, running, func(st *session.State) (string, error) { return st.Terrain(), nil })
}
