package applink

import (
	"cmp"
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/transports/link"
)

const (
	// An app is ready once it has done nothing new for quietListening if it takes messages, and else for
	// quietOtherwise. Real bots sleep for 2 s between the steps of their start-up, before they take any.
	quietListening = 2 * time.Second
	quietOtherwise = 5 * time.Second
	longestQuiet   = time.Hour
	// maxSteps bounds what is kept of one start-up. Past it nothing counts as new.
	maxSteps = 10_000
)

// startUp is how far the present client has come.
type startUp struct {
	ready      bool
	steps      map[step]bool
	unanswered bool // it waits for the end of a handshake
	listens    bool
	quiet      bool // it has done nothing new for long enough
	timer      *engine.Timer
	written    link.Stage // finds the frames in what it writes, before any fault
}

type step struct {
	name   string
	toNode bool
}

// CheckReadiness returns what is wrong with the fixture's `ready`.
func (ls *Links) CheckReadiness() error {
	rule := ls.Roster.Fixture.GetReady()
	switch quiet := rule.GetQuiet().AsDuration(); {
	case rule.GetQuiet() != nil && (quiet <= 0 || quiet > longestQuiet):
		return apierr.Invalid.Errorf("quiet must be above zero and up to 1h, such as 10s")
	case rule.GetFrame() == "":
		return nil
	case rule.GetQuiet() != nil:
		return apierr.Invalid.Errorf("an app is ready at a frame or after a quiet time; give one of frame and quiet")
	}
	return apierr.InProtocol("frame", []string{rule.GetFrame()}, ls.Roster.Protocol.FrameNames())
}

// Reached reports whether some node is served, and every one that is has had an app come that far.
func (ls *Links) Reached(m pb.Milestone) bool {
	come := func(l *Link) bool {
		return l.attachments() > 0 && (m != pb.Milestone_MILESTONE_READY || l.timesReady() > 0)
	}
	awaited := func(l *Link) bool { return l.plugged && !come(l) }
	return slices.ContainsFunc(ls.links, come) && !slices.ContainsFunc(ls.links, awaited)
}

// SetSpeed takes the speed of an app's input. The app's pauses are by the wall clock, so a fast clock stretches them.
func (l *Link) SetSpeed(speed float64) { l.speed = speed }

// speedToJournal returns the speed for an app's input, or 0 where it bears on nothing.
func (l *Link) speedToJournal(attaching bool) float64 {
	pacing := l.links.Roster.Loop.Pacing()
	if pacing.GetClock() != pb.Clock_CLOCK_PACED || pacing.GetSpeed() <= 1 || l.startUp.ready && !attaching {
		return 0
	}
	return pacing.GetSpeed()
}

func (l *Link) timesReady() uint32 { return l.links.Roster.Tally.Nodes[l.node.ID()].TimesReady }

func (l *Link) beginStartUp() {
	l.startUp.steps = map[step]bool{}
	follow := link.Func(func(token link.Chunk) { l.followStartUp(token.Data, true) })
	l.startUp.written = link.Tokens(l.framing.Split(true), follow, func(link.Chunk) {})
	l.awaitQuiet()
}

func (l *Link) endStartUp(ready bool) {
	l.startUp.timer.Stop()
	l.startUp = startUp{ready: ready}
}

// followStartUp takes a token as the app has written it, or as it has reached the app.
func (l *Link) followStartUp(token []byte, toNode bool) {
	s := &l.startUp
	if !l.attached || s.ready {
		return
	}
	if frame := l.links.Roster.Fixture.GetReady().GetFrame(); frame != "" {
		if toNode && l.framing.Name(token, toNode) == frame {
			l.becomeReady()
		}
		return
	}
	starter, ok := l.framing.(nodes.Starter)
	if !ok {
		return
	}
	p := starter.Progress(token, toNode)
	s.unanswered = p.Greets || s.unanswered && !p.Answers
	s.listens = s.listens || p.Listens
	if taken := (step{p.Step, toNode}); p.Step != "" && !s.steps[taken] && len(s.steps) < maxSteps {
		s.steps[taken] = true
		l.awaitQuiet()
	}
	l.judgeStartUp()
}

// awaitQuiet starts the quiet time afresh.
func (l *Link) awaitQuiet() {
	s, rule := &l.startUp, l.links.Roster.Fixture.GetReady()
	if rule.GetFrame() != "" {
		return
	}
	usual := quietOtherwise
	if s.listens {
		usual = quietListening
	}
	wait := float64(cmp.Or(rule.GetQuiet().AsDuration(), usual)) * max(l.speed, 1)
	s.timer.Stop()
	s.quiet = false
	s.timer = l.links.Roster.World.After(time.Duration(wait), func() {
		s.quiet = true
		l.judgeStartUp()
	})
}

func (l *Link) judgeStartUp() {
	if l.startUp.quiet && !l.startUp.unanswered {
		l.becomeReady()
	}
}

func (l *Link) becomeReady() {
	l.endStartUp(true)
	l.note(event.Ready, "")
	l.links.Progressed()
}
