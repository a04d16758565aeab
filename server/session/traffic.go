package session

import (
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/nodes"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/check"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/fault"
)

// checkTimeline refuses a fixture whose faults or assertions could not be honoured, before any node starts.
func (s *Session) checkTimeline() error {
	for i, f := range s.fixture.GetFaults() {
		if _, err := fault.Prepare(f, faultWorld{s}); err != nil {
			return fmt.Errorf("%s: fault %d: %w", s.fixture.GetName(), i+1, err)
		}
	}
	for i, a := range s.fixture.GetAssertions() {
		c, err := check.For(a, s.number, s.protocol)
		if err != nil {
			return fmt.Errorf("%s: assertion %d: %w", s.fixture.GetName(), i+1, err)
		}
		s.checks = append(s.checks, c)
	}
	return nil
}

// startTimeline schedules the fixture's traffic and faults, with their times counted from now.
func (s *Session) startTimeline() {
	s.held, s.timelineStart = false, s.world.Now()
	for _, t := range s.fixture.GetTraffic() {
		var fire func()
		fire = func() {
			if every := t.GetEvery().AsDuration(); every > 0 {
				s.world.After(every, fire)
			}
			s.sendTraffic(t)
		}
		s.world.After(t.GetAt().AsDuration(), fire)
	}
	s.scheduleFaults(false)
}

// scheduleFaults schedules those of the fixture's faults that are standing, or the others.
func (s *Session) scheduleFaults(standing bool) {
	for _, f := range s.fixture.GetFaults() {
		if fault.Standing(f) != standing {
			continue
		}
		set, start, err := s.listFault(f, s.world.Now()+f.GetAt().AsDuration())
		if s.warnOf(err); err == nil {
			s.startLater(set, start)
		}
	}
}

func (s *Session) sendTraffic(t *pb.Traffic) {
	if m := s.byName[t.GetFrom()]; m == nil || !m.station.On() {
		return
	}
	report := func(_ proto.Message, err error) {
		if err != nil {
			s.warn(event.NoNode, "the fixture's traffic from %s was not sent: %v", t.GetFrom(), err)
		}
	}
	if t.GetCommand() != "" {
		s.typeLine(&pb.TypeRequest{Node: t.GetFrom(), Command: t.GetCommand()}, report)
	} else {
		s.send(&pb.SendRequest{Node: t.GetFrom(), To: t.GetTo(), Channel: t.GetChannel(), Text: t.GetText()}, report)
	}
}

// getsMessages reports whether the member takes messages from the simulated air.
func (m *member) getsMessages() bool {
	return !m.isHardware() && (m.spec.GetRole() == pb.Role_ROLE_COMPANION || m.spec.GetRole() == pb.Role_ROLE_ROOM)
}

// audience returns how many nodes a message is meant for.
func (s *Session) audience(sent nodes.Message) int {
	if sent.To != "" {
		if to := s.byName[sent.To]; to != nil && to.getsMessages() {
			return 1
		}
		return 0
	}
	const everyone = ""
	if s.audiences == nil {
		s.audiences = map[string]int{}
		for _, m := range s.byOrder() {
			if m.getsMessages() && m.spec.GetRole() == pb.Role_ROLE_COMPANION {
				s.audiences[everyone]++
				for _, c := range m.spec.GetChannels() {
					s.audiences[c.GetName()]++
				}
			}
		}
	}
	n, named := s.audiences[sent.Channel]
	if !named {
		n = s.audiences[everyone]
	}
	return max(n-1, 0)
}
