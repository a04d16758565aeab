package server

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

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
	return report, timeApps(ctx, s, report)
}

// timeApps gives a report the spans that faults are drawn within: from the last app's first attachment until the last
// was ready, and from then until the last one left.
func timeApps(ctx context.Context, s *session.Session, report *pb.ReportTestResponse) error {
	const mostEvents = 10_000 // more comings and goings than a test has
	var attached, ready, left time.Duration
	allReady := true
	for _, site := range report.GetSites() {
		query := &pb.Query{Node: site.GetNode(), Type: "attach|ready|detach", After: new(uint64(0)), Max: mostEvents}
		reply, err := s.Recording().Events(ctx, query)
		events := reply.GetEvents()
		if err != nil || len(events) == 0 {
			return err
		}
		attached = max(attached, events[0].GetAt().AsDuration())
		if i := slices.IndexFunc(events, func(e *pb.Event) bool { return e.GetType() == "ready" }); i >= 0 {
			ready = max(ready, events[i].GetAt().AsDuration())
		} else {
			allReady = false
		}
		if last := events[len(events)-1]; last.GetType() == "detach" {
			left = max(left, last.GetAt().AsDuration())
		} else {
			left = s.Now()
		}
	}
	if !allReady {
		report.StartUp = durationpb.New(max(left-attached, time.Millisecond))
		return nil
	}
	report.StartUp = durationpb.New(max(ready-attached, time.Millisecond))
	report.Ready = durationpb.New(max(left-ready, time.Millisecond))
	return nil
}
