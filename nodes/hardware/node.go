package hardware

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Backend returns the backend of the radio at a place. It serves every protocol.
func Backend(place Place) *nodes.Backend {
	return &nodes.Backend{
		Name:   "hardware",
		Kind:   pb.NodeKind_NODE_KIND_HARDWARE,
		About:  "a real radio: what it sends goes out on real air",
		Traits: nodes.Traits{RestartsItself: true},
		New:    func(*nodes.Spec) (engine.Node, error) { return &node{place: place}, nil },
	}
}

// node is a nodes.Remote. Booting it and halting it do nothing to the radio.
type node struct {
	engine.Listener // it hears nothing, and ignores what is handed to it past the air
	place           Place
	line            *Line
	port            engine.Port
}

func (n *node) String() string { return fmt.Sprint("the radio at ", n.place) }

func (n *node) Dial(ctx context.Context, wake func()) (err error) {
	n.line, err = Dial(ctx, n.place, wake)
	return err
}

func (n *node) Boot(port engine.Port) error {
	n.port = port
	return nil
}

// Halt frees the port.
func (n *node) Halt() { n.line.Close() }

// Advance passes on what has arrived. It fails once the line has ended.
func (n *node) Advance(time.Duration) error {
	ended := context.Cause(n.line.life)
	for range len(n.line.in) {
		n.port.Print(<-n.line.in)
	}
	return ended
}

func (n *node) Write(_ time.Duration, data []byte) {
	select {
	case n.line.out <- bytes.Clone(data):
	default:
		n.line.end(apierr.Unavailable.Errorf("%s has stopped taking bytes: %d writes are waiting", n.place, cap(n.line.out)))
	}
}
