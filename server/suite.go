package server

import (
	"context"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/judge"
	"github.com/meshbenchd/meshbench/server/session"
)

func (b bench) Ask(ctx context.Context, req *pb.AskRequest) (*pb.Message, error) {
	return in(ctx, b.Server, req, judge.Ask)
}

func (b bench) ReportExit(ctx context.Context, req *pb.ReportExitRequest) (*pb.ReportExitResponse, error) {
	return call(ctx, b.Server, req, (*session.State).ReportExit)
}

func (b bench) ReportTest(ctx context.Context, req *pb.ReportTestRequest) (*pb.ReportTestResponse, error) {
	s, err := b.sessions.find(req.GetSession())
	if err != nil {
		return nil, err
	}
	s.Conclude(&pb.EndRequest{Keep: req.GetFailure() != ""})
	report := &pb.ReportTestResponse{Failure: req.GetFailure(), Recording: s.ID()}
	used, err := session.Call(ctx, s, func(st *session.State) (used []string, _ error) {
		about, err := st.Describe(nil)
		report.Test, report.Acted = st.Test(), st.Acted()
		report.Fixture, report.Firmware, report.Seed = about.GetFixture(), about.GetFirmware(), about.GetSeed()
		report.Warnings = about.GetWarnings()
		for _, n := range st.Roster.All() {
			if st.Tally.Nodes[n.ID()].Attachments > 0 {
				used = append(used, n.Name())
			}
		}
		return used, err
	})
	if err != nil {
		return nil, err
	}
	for _, node := range used {
		site, err := b.FaultSite(ctx, &pb.FaultSiteRequest{Session: s.ID(), Node: node})
		if err != nil {
			return nil, err
		}
		report.Sites = append(report.Sites, site)
	}
	return report, nil
}
