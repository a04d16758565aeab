package server

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/fault"
	"github.com/meshbenchd/meshbench/server/judge"
	"github.com/meshbenchd/meshbench/server/session"
)

func (b bench) Ask(ctx context.Context, req *pb.AskRequest) (*pb.Message, error) {
	return in(ctx, b.Server, req, judge.Ask)
}

func (b bench) ReportStart(ctx context.Context, req *pb.ReportStartRequest) (*pb.ReportStartResponse, error) {
	return call(ctx, b.Server, req, (*session.State).ReportStart)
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
	var used []string
	about, err := session.Call(ctx, s, func(st *session.State) (*pb.Session, error) {
		report.Test, report.Acted, report.Death = st.Test(), st.Acted(), st.FirstDeath()
		allSupervised := true
		for _, n := range st.Roster.All() {
			if st.Tally.Nodes[n.ID()].Attachments > 0 {
				used = append(used, n.Name())
				allSupervised = allSupervised && st.Supervised(n.ID())
			}
		}
		report.Supervised = allSupervised && len(used) > 0
		return st.Describe(nil)
	})
	if err != nil {
		return nil, err
	}
	report.Fixture, report.Firmware, report.Seed = about.GetFixture(), about.GetFirmware(), about.GetSeed()
	report.Warnings = about.GetWarnings()
	for _, node := range used {
		site, err := b.FaultSite(ctx, &pb.FaultSiteRequest{Session: s.ID(), Node: node})
		if err != nil {
			return nil, err
		}
		report.Sites = append(report.Sites, site)
		simulated, err := absenceAt(ctx, s, node)
		if err != nil {
			return nil, err
		}
		away := time.Duration(float64(simulated) / cmp.Or(about.GetPacing().GetSpeed(), 1)) // as the app's timers count
		if away > max(fault.LongestOutage, report.GetAway().AsDuration()) {
			report.Away = durationpb.New(away)
			report.Absence = fmt.Sprintf("the app at %s did not come back in the %v after it lost its connection",
				node, away.Round(time.Second))
		}
	}
	return report, timeApps(ctx, s, report)
}

// eventsAt returns a node's events of some types.
func eventsAt(ctx context.Context, s *session.Session, node, types string) ([]*pb.Event, error) {
	const mostEvents = 10_000 // more comings and goings than a test has
	reply, err := s.Recording().Events(ctx, &pb.Query{Node: node, Type: types, After: new(uint64(0)), Max: mostEvents})
	return reply.GetEvents(), err
}

// absenceAt returns how long ago a fault ended the last connection to a node, or 0 if none did.
func absenceAt(ctx context.Context, s *session.Session, node string) (time.Duration, error) {
	visits, err := eventsAt(ctx, s, node, "attach|detach")
	if err != nil || len(visits) == 0 || visits[len(visits)-1].GetType() != "detach" {
		return 0, err
	}
	left := visits[len(visits)-1].GetAt().AsDuration()
	faults, err := eventsAt(ctx, s, node, "fault")
	thrownOff := slices.ContainsFunc(faults, func(e *pb.Event) bool {
		const closing = time.Second // that a connection may take to end
		_, about, _ := strings.Cut(e.GetText(), ": ")
		isStart, before := codec.Unmarshal([]byte(about), &pb.Fault{}) == nil, left-e.GetAt().AsDuration()
		return isStart && before >= 0 && before <= closing
	})
	if !thrownOff {
		return 0, err
	}
	return s.Now() - left, err
}

// timeApps gives a report the spans that faults are drawn within: from the last app's first attachment until the last
// was ready, and from then until the last one left.
func timeApps(ctx context.Context, s *session.Session, report *pb.ReportTestResponse) error {
	if len(report.GetSites()) == 0 {
		return nil
	}
	var attached, ready, left time.Duration
	allReady := true
	for _, site := range report.GetSites() {
		events, err := eventsAt(ctx, s, site.GetNode(), "attach|ready|detach")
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
