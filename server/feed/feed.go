// Package feed attaches the Load service to a session: it feeds a node's app directly, plays captures, and bridges
// TAK clients. The node's driver does the feeding. This package adds what no replay needs: sockets and the
// wall clock.
package feed

import (
	"errors"
	"time"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/session"
	"github.com/meshbenchd/meshbench/server/session/roster"
	"github.com/meshbenchd/meshbench/transports/tak"
)

// feeds is the session.Attachment.
type feeds struct {
	state    *session.State
	byNode   map[*roster.Node]*feed
	captures map[*roster.Node]*playback
}

// feed is one node whose app can be fed.
type feed struct {
	nodes.Loader
	node  *roster.Node
	cot   *tak.Server // nil without one, and in a replay
	watch *stopwatch
}

// Attach is one of a session's Config.Attachments.
func Attach(st *session.State) {
	fs := &feeds{state: st, byNode: map[*roster.Node]*feed{}, captures: map[*roster.Node]*playback{}}
	st.Attach(fs)
	st.Roster.OnRemove(func(n *roster.Node) {
		fs.captures[n].stop()
		delete(fs.captures, n)
		if f := fs.byNode[n]; f != nil {
			f.closeBridge()
			delete(fs.byNode, n)
		}
	})
}

func (fs *feeds) Close() {
	for _, f := range fs.byNode {
		f.closeBridge()
	}
}

// target returns the named node, or else the one that is or would be served.
func (fs *feeds) target(name string) (*roster.Node, error) {
	if _, err := fs.state.Links.FindServed(name); errors.Is(err, apierr.Invalid) {
		return nil, err // several are served
	}
	return fs.state.Links.ToServe(name)
}

// find returns the feed of the target.
func (fs *feeds) find(name string) (*feed, error) {
	n, err := fs.target(name)
	if err != nil {
		return nil, err
	}
	loader, ok := n.Driver().(nodes.Loader)
	if !ok {
		return nil, apierr.Unsupported.Errorf(
			"%s takes no load: that is for Meshtastic nodes, as in the fixture meshtastic-town", n.Name())
	}
	if fs.byNode[n] == nil {
		fs.byNode[n] = &feed{Loader: loader, node: n}
	}
	return fs.byNode[n], nil
}

func (fs *feeds) Apply(in *pb.Input, done session.Result) bool {
	with := func(node string, do func(*feed)) {
		if f, err := fs.find(node); err != nil {
			done(nil, err)
		} else {
			do(f)
		}
	}
	change := func(node string, do func(*feed) error) {
		with(node, func(f *feed) {
			err := do(f)
			done(f.describe(), err)
		})
	}
	switch input := in.GetInput().(type) {
	case *pb.Input_Populate:
		change(input.Populate.GetNode(), func(f *feed) error { return f.Populate(input.Populate) })
	case *pb.Input_Play:
		change(input.Play.GetNode(), func(f *feed) error { return f.play(input.Play) })
	case *pb.Input_Squad:
		change(input.Squad.GetNode(), func(f *feed) error { return f.Squad(input.Squad) })
	case *pb.Input_Bridge:
		change(input.Bridge.GetNode(), func(f *feed) error { return f.Bridge(input.Bridge, f.publish) })
	case *pb.Input_StopLoad:
		if p := fs.captureOf(input.StopLoad.GetNode()); p != nil {
			p.stop()
			done(p.describe(), nil)
		} else {
			change(input.StopLoad.GetNode(), (*feed).stop)
		}
	case *pb.Input_PlayCapture:
		done(fs.playCapture(input.PlayCapture))
	case *pb.Input_Inject:
		with(input.Inject.GetNode(), func(f *feed) { done(f.inject(input.Inject)) })
	case *pb.Input_SendCot:
		with(input.SendCot.GetNode(), func(f *feed) {
			f.SendCot(input.SendCot.GetXml(), func(reply *pb.InjectResponse, err error) { done(reply, err) })
		})
	default:
		return false
	}
	return true
}

// Progress reports what a node's app is being fed.
func Progress(st *session.State, req *pb.ProgressRequest) (*pb.LoadState, error) {
	fs := session.Attached[*feeds](st)
	if p := fs.captureOf(req.GetNode()); p != nil {
		return p.describe(), nil
	}
	f, err := fs.find(req.GetNode())
	if err != nil {
		return nil, err
	}
	return f.describe(), nil
}

func (f *feed) inject(req *pb.InjectRequest) (*pb.InjectResponse, error) {
	if err := f.node.Ready(); err != nil {
		return nil, err
	}
	return f.Inject(req)
}

func (f *feed) play(req *pb.PlayRequest) error {
	watch := &stopwatch{}
	err := f.Play(req, watch.pulse)
	if err == nil {
		f.watch = watch
	}
	return err
}

func (f *feed) stop() error {
	f.StopLoad()
	f.closeBridge()
	return nil
}

func (f *feed) describe() *pb.LoadState {
	state := f.LoadState()
	state.Node = f.node.Name()
	if f.watch != nil && f.watch.elapsed > 0 {
		state.WallRate = float64(state.GetPacketsSent()) / f.watch.elapsed.Seconds()
	}
	if f.cot != nil {
		state.CotAddr, state.CotClients = f.cot.Addr(), uint32(f.cot.Clients())
	}
	return state
}

// stopwatch is the wall time for which a stream has flowed, up to its last pulse.
type stopwatch struct {
	elapsed time.Duration
	since   time.Time // zero while the stream waits
}

func (w *stopwatch) pulse(flowing bool) {
	now := time.Now()
	if !w.since.IsZero() {
		w.elapsed += now.Sub(w.since)
	}
	w.since = time.Time{}
	if flowing {
		w.since = now
	}
}
