package session

import (
	"sync"
	"time"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports"
)

// line is one endpoint, and its transports.Handler: it turns what clients do into journaled inputs.
// Its methods run on the transport's goroutines.
type line struct {
	transports.Endpoint
	port   *port
	ready  chan struct{} // closed once the port has taken it, or never will
	closed chan struct{}
	once   sync.Once
}

func (l *line) close() {
	l.once.Do(func() {
		close(l.closed)
		if err := l.Close(); err != nil {
			l.port.member.session.config.Log.Warn("closing an endpoint", "addr", l.Addr(), "error", err)
		}
	})
}

// wait returns once c is closed, or the line is.
func (l *line) wait(c <-chan struct{}) {
	select {
	case <-c:
	case <-l.closed:
	}
}

// journal applies an input, if this is still the port's line by then.
func (l *line) journal(in *pb.Input, then func()) {
	s := l.port.member.session
	s.post(func() {
		if l.port.line == l {
			s.input(in, ignore)
		}
		then()
	})
}

func (l *line) app(data []byte) *pb.AppInput {
	return &pb.AppInput{Node: l.port.member.name(), Data: data}
}

func (l *line) Attached(string) {
	l.wait(l.ready)
	l.journal(&pb.Input{Input: &pb.Input_Attached{Attached: l.app(nil)}}, func() {})
}

func (l *line) Detached() {
	l.journal(&pb.Input{Input: &pb.Input_Detached{Detached: l.app(nil)}}, func() {})
}

func (l *line) Received(data []byte) {
	p, taken := l.port, make(chan struct{})
	l.journal(&pb.Input{Input: &pb.Input_Wrote{Wrote: l.app(data)}}, func() {
		if now := p.member.Now(); now >= p.writtenSince+time.Second {
			p.written, p.writtenSince = 0, now
		}
		if p.written += len(data); p.written > appRate {
			p.member.After(time.Second, func() { close(taken) })
		} else {
			close(taken)
		}
	})
	l.wait(taken)
}

func (l *line) Warn(text string) {
	m := l.port.member
	m.session.post(func() { m.session.warn(m.id(), "%s: %s", m.name(), text) })
}
