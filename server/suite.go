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
		report.Test, report.Acted, report.Death = st.Test(), st.Acted(), st.FirstDeath()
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
		absence, err := absenceAt(ctx, s, node)
		if err != nil {
			return nil, err
		}
		report.Sites, report.Absence = append(report.Sites, site), cmp.Or(report.Absence, absence)
	}
	return report, timeApps(ctx, s, report)
}

// eventsAt returns a node's events of some types.
func eventsAt(ctx context.Context, s *session.Session, node, types string) ([]*pb.Event, error) {
	const mostEvents = 10_000 // more comings and goings than a test has
	reply, err := s.Recording().Events(ctx, &pb.Query{Node: node, Type: types, After: new(uint64(0)), Max: mostEvents})
	return reply.GetEvents(), err
}

// absenceAt says so if a fault ended the last connection to a node, and the app has had time to come back.
func absenceAt(ctx context.Context, s *session.Session, node string) (string, error) {
	visits, err := eventsAt(ctx, s, node, "attach|detach")
	if err != nil || len(visits) == 0 || visits[len(visits)-1].GetType() != "detach" {
		return "", err
	}
	left := visits[len(visits)-1].GetAt().AsDuration()
	away := s.Now() - left
	faults, err := eventsAt(ctx, s, node, "fault")
	thrownOff := slices.ContainsFunc(faults, func(e *pb.Event) bool {
		const closing = time.Second // that a connection may take to end
		_, about, _ := strings.Cut(e.GetText(), ": ")
		isStart, before := codec.Unmarshal([]byte(about), &pb.Fault{}) == nil, left-e.GetAt().AsDuration()
		return isStart && before >= 0 && before <= closing
	})
	if !thrownOff || away <= fault.LongestOutage {
		return "", err
	}
	return fmt.Sprintf("the app at %s did not come back in the %v after it lost its connection",
		node, away.Round(time.Second)), nil
}

// timeApps gives a report the spans that faults are drawn within: from the last app's first attachment until the last
// was ready, and from then until the last one left.
func timeApps(ctx context.Context, s *session.Session, report *pb.ReportTestResponse) error {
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
