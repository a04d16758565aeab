package event

import (
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/internal/text"
)

// MaxWarnings bounds the warnings that a session lists. Its recording has them all.
const MaxWarnings = 20

// Stream stamps a session's events and hands them to its sinks. It belongs to the session's loop.
type Stream struct {
	now      func() time.Duration
	log      *slog.Logger
	sinks    []Sink
	event    Event // reused
	warnings []string

	watches  []*Watch
	occurred uint32 // a bit for each kind of event since the last Settle
}

// NewStream returns a Stream with no sinks, which logs each warning that it lists.
func NewStream(now func() time.Duration, log *slog.Logger) *Stream {
	return &Stream{now: now, log: log}
}

// Add has sinks read every event from now on, after those that are there.
func (s *Stream) Add(sinks ...Sink) { s.sinks = append(s.sinks, sinks...) }

// Emit puts an event on the stream, at the present time.
func (s *Stream) Emit(e Event) {
	s.event = e
	s.event.At = s.now()
	s.Touch(e.Kind)
	for _, sink := range s.sinks {
		sink.Observe(&s.event)
	}
}

// Note emits a Noted event.
func (s *Stream) Note(node int32, kind Note, format string, args ...any) {
	s.Emit(Event{Kind: Noted, Node: node, Note: kind, Text: text.Valid(fmt.Sprintf(format, args...))})
}

// Warn notes and lists something that limits the worth of the run.
func (s *Stream) Warn(node int32, format string, args ...any) {
	s.Note(node, Warning, format, args...)
	s.List(s.event.Text)
}

// WarnOf warns of an error, if there is one.
func (s *Stream) WarnOf(err error) {
	if err != nil {
		s.Warn(NoNode, "%v", err)
	}
}

// List adds a warning to those that the session lists, with no event.
func (s *Stream) List(warning string) {
	if len(s.warnings) < MaxWarnings && !slices.Contains(s.warnings, warning) {
		s.warnings = append(s.warnings, warning)
		s.log.Warn(warning)
	}
}

// Warnings returns those that are listed.
func (s *Stream) Warnings() []string { return s.warnings }

// Watch is a condition that is looked at after each instant that may have changed it.
type Watch struct {
	stream *Stream
	kinds  uint32
	check  func()
}

// forced is a bit of Stream.occurred that no kind of event has.
const forced = 1 << 31

// Watch has check called at the end of each instant with an event of these kinds.
func (s *Stream) Watch(kinds []Kind, check func()) *Watch {
	w := &Watch{stream: s, check: check}
	for _, kind := range kinds {
		w.kinds |= 1 << kind
	}
	s.watches = append(s.watches, w)
	return w
}

// Force has the watch checked at the end of this instant, whatever happens in it.
func (w *Watch) Force() {
	w.kinds |= forced
	w.stream.occurred |= forced
}

// Stop ends the watch.
func (w *Watch) Stop() {
	w.stream.watches = slices.DeleteFunc(w.stream.watches, func(other *Watch) bool { return other == w })
}

// Touch has the watches for a kind checked, as an event of that kind would.
func (s *Stream) Touch(kind Kind) { s.occurred |= 1 << kind }

// Settle ends an instant.
func (s *Stream) Settle() {
	occurred := s.occurred
	s.occurred = 0
	for _, w := range s.watches {
		if w.kinds&occurred != 0 {
			w.check()
		}
	}
}
