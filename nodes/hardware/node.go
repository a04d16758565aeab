package hardware

import (
	"bytes"
	"context"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

// rigStep is how often a node on a Rig looks for the radio's output.
const rigStep = time.Millisecond

// Node is an engine.Node for one Line. Booting it and halting it do nothing to the radio.
//
// It starts as on a Rig, whose time it holds back to the wall clock so that a driver's timeouts are real.
// In a World it must never wait: there its owner calls Stir, first at once and then whenever the line stirs.
type Node struct {
	engine.Listener // it hears nothing, and ignores what is handed to it past the air
	line            *Line
	port            engine.Port
	booted          time.Time
	inWorld         bool
}

// NewNode returns a node that talks over a line. Halt closes the line.
func NewNode(l *Line) *Node { return &Node{line: l} }

// Boot implements engine.Node.
func (n *Node) Boot(port engine.Port) error {
	n.port, n.booted, n.inWorld = port, time.Now(), false
	port.Wake(0)
	return context.Cause(n.line.life)
}

// Halt implements engine.Node.
func (n *Node) Halt() {
	n.port = nil
	n.line.Close()
}

// Stir has the node pass on what the line has for it. It is called on the World's goroutine.
func (n *Node) Stir() {
	if n.inWorld = true; n.port != nil {
		n.port.Wake(0)
	}
}

// Advance implements engine.Node. It fails once the line has ended.
func (n *Node) Advance(now time.Duration) error {
	if !n.inWorld {
		time.Sleep(time.Until(n.booted.Add(now)))
		n.port.Wake(now + rigStep)
	}
	ended := context.Cause(n.line.life)
	for range len(n.line.in) {
		n.port.Print(<-n.line.in)
	}
	return ended
}

// Write implements engine.Node.
func (n *Node) Write(_ time.Duration, data []byte) {
	select {
	case n.line.out <- bytes.Clone(data):
	default:
		n.line.end(apierr.Unavailable.Errorf("%s has stopped taking bytes: %d writes are waiting", n.line.place, cap(n.line.out)))
	}
}
