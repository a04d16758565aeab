package applink

import (
	"cmp"
	"time"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/session/clock"
	"github.com/meshbenchd/meshbench/transports"
)

// appRate is how many bytes an app may write in a simulated second before it is made to wait.
// It is 20 times what a radio's UART takes, and bounds what an app can pile up in front of a node.
const appRate = 256 << 10

// endpoint is a transport's endpoint and its transports.Handler: it turns what clients do into journaled inputs.
type endpoint struct {
	transports.Endpoint
	node   string
	link   clock.Handle[*Link]
	rate   clock.Handle[*rate]
	ready  chan struct{} // closed once the link has taken it, or never will
	closed chan struct{}
}

func newEndpoint(l *Link) *endpoint {
	loop := l.links.Roster.Loop
	return &endpoint{
		node: l.node.Name(), link: clock.Share(loop, l), rate: clock.Share(loop, &rate{link: l}),
		ready: make(chan struct{}), closed: make(chan struct{}),
	}
}

func (e *endpoint) close() error {
	close(e.closed)
	return e.Close()
}

// wait returns once c is closed, or the endpoint is.
func (e *endpoint) wait(c <-chan struct{}) {
	select {
	case <-c:
	case <-e.closed:
	}
}

// input journals and applies an input, if this is still the link's endpoint by then.
func (e *endpoint) input(in *pb.Input) {
	e.link.Post(func(l *Link) {
		if l.endpoint != e {
			return
		}
		if app := cmp.Or(in.GetAttached(), in.GetWrote()); app != nil {
			app.Speed = l.speedToJournal(in.GetAttached() != nil)
		}
		_ = l.links.Input(in) // what an app does has no result
	})
}

func (e *endpoint) Attached(string) {
	e.wait(e.ready)
	e.input(&pb.Input{Input: &pb.Input_Attached{Attached: &pb.AppInput{Node: e.node}}})
}

func (e *endpoint) Detached() {
	e.input(&pb.Input{Input: &pb.Input_Detached{Detached: &pb.AppInput{Node: e.node}}})
}

func (e *endpoint) Received(data []byte) {
	e.input(&pb.Input{Input: &pb.Input_Wrote{Wrote: &pb.AppInput{Node: e.node, Data: data}}})
	allowed := make(chan struct{})
	e.rate.Post(func(r *rate) { r.charge(len(data), func() { close(allowed) }) })
	e.wait(allowed)
}

func (e *endpoint) Warn(text string) {
	e.link.Post(func(l *Link) { l.warn("%s: %s", e.node, text) })
}

// rate holds an app to appRate.
type rate struct {
	link    *Link
	written int
	since   time.Duration
}

// charge counts bytes, and calls allow once the app may write more.
func (r *rate) charge(size int, allow func()) {
	world := r.link.links.Roster.World
	if world.Now() >= r.since+time.Second {
		r.written, r.since = 0, world.Now()
	}
	r.written += size
	if r.written > appRate {
		world.After(time.Second, allow)
	} else {
		allow()
	}
}
