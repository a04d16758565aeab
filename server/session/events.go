package session

import (
	"context"
	"fmt"
	"slices"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/internal/text"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

// maxWarnings bounds the warnings that a session lists. Its recording has them all.
const maxWarnings = 20

// emit puts an event on the stream, at the present time.
func (s *Session) emit(e event.Event) {
	s.event = e
	s.event.At = s.world.Now()
	s.stirred |= 1 << e.Kind
	for _, sink := range s.sinks {
		sink.Observe(&s.event)
	}
}

func (s *Session) note(node int32, kind event.Note, format string, args ...any) {
	s.emit(event.Event{Kind: event.Noted, Node: node, Note: kind, Text: text.Valid(fmt.Sprintf(format, args...))})
}

// warn reports something that limits the worth of the run.
func (s *Session) warn(node int32, format string, args ...any) {
	s.note(node, event.Warning, format, args...)
	s.listWarning(s.event.Text)
}

func (s *Session) warnOf(err error) {
	if err != nil {
		s.warn(event.NoNode, "%v", err)
	}
}

func (s *Session) listWarning(warning string) {
	if len(s.warnings) < maxWarnings && !slices.Contains(s.warnings, warning) {
		s.warnings = append(s.warnings, warning)
		s.config.Log.Warn(warning, "session", s.ID())
	}
}

// Mark puts a user's note in the recording.
func (s *Session) Mark(ctx context.Context, name string) error {
	_, err := query(ctx, s, func() (any, error) {
		s.note(event.NoNode, event.Mark, "%s", name)
		return nil, nil
	})
	return err
}

// airEvents takes what the engine reports.
type airEvents struct{ *Session }

func (s airEvents) Transmitted(t *engine.Transmission) {
	id := s.protocol.Identify(t.Packet)
	s.emit(event.Event{Kind: event.Transmitted, Node: t.From, Transmission: t, PacketID: id, Relay: s.tally.Relayed(id, t.From, t.End)})
	if sender := s.members[t.From]; sender.running {
		sender.last = t.Packet
		sender.driver.Transmitted(t.Packet)
	}
	for i := range t.Receptions {
		if got := &t.Receptions[i]; got.Outcome == engine.Received {
			if m := s.members[got.Station]; m.running {
				m.last = t.Packet
				m.driver.Heard(t.Packet)
			}
		}
	}
}

func (s airEvents) Printed(at *engine.Station, data []byte) {
	if m := s.members[at.ID()]; m.running {
		m.driver.Printed(data)
	}
}

func (s airEvents) Rebooting(at *engine.Station) { s.members[at.ID()].Reboot() }

// Failed journals the failure: whether a node hangs is judged by the wall clock.
func (s airEvents) Failed(at *engine.Station, err error) {
	m := s.members[at.ID()]
	s.journal(&pb.Input{Input: &pb.Input_Failed{Failed: &pb.NodeFailure{Node: m.name(), Reason: text.Valid(err.Error())}}})
	m.fail(err)
}
