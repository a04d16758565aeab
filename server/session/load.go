package session

import (
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/tak"
)

// feed is what a member has for the Load service beside its driver: sockets and the wall clock.
// Nothing in the simulation depends on it.
type feed struct {
	cot *tak.Server // nil without one, and in a replay
	// closes says that the server is closed with the member and the session.
	closes bool
	watch  *stopwatch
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
	if w.since = (time.Time{}); flowing {
		w.since = now
	}
}

var _ nodes.Networked = (*member)(nil)

func (m *member) OverTCP() bool {
	return m.port != nil && m.port.request.GetKind() == pb.EndpointKind_ENDPOINT_KIND_TCP
}

// fed is a member whose app can be fed directly.
type fed struct {
	*member
	nodes.Loader
}

// toFeed returns the named member, or else the one that is or would be served.
func (s *Session) toFeed(name string) (fed, error) {
	if _, err := s.theServed(); name == "" && errors.Is(err, apierr.Invalid) {
		return fed{}, err // several are served
	}
	m, err := s.toServe(name)
	if err != nil {
		return fed{}, err
	}
	loader, ok := m.driver.(nodes.Loader)
	if !ok {
		return fed{}, apierr.Unsupported.Errorf("%s takes no load: that is for Meshtastic nodes, as in the fixture meshtastic-town", m.name())
	}
	return fed{m, loader}, nil
}

// applyLoad applies the inputs of the Load service.
func (s *Session) applyLoad(in *pb.Input, done result) {
	with := func(node string, do func(fed)) {
		if f, err := s.toFeed(node); err != nil {
			done(nil, err)
		} else {
			do(f)
		}
	}
	change := func(node string, do func(fed) error) {
		with(node, func(f fed) {
			err := do(f)
			done(f.state(), err)
		})
	}
	switch input := in.GetInput().(type) {
	case *pb.Input_Populate:
		change(input.Populate.GetNode(), func(f fed) error { return f.Populate(input.Populate) })
	case *pb.Input_Play:
		change(input.Play.GetNode(), func(f fed) error { return f.play(input.Play) })
	case *pb.Input_Squad:
		change(input.Squad.GetNode(), func(f fed) error { return f.Squad(input.Squad) })
	case *pb.Input_Bridge:
		change(input.Bridge.GetNode(), func(f fed) error { return f.Bridge(input.Bridge, f.feed.publish) })
	case *pb.Input_StopLoad:
		change(input.StopLoad.GetNode(), fed.stop)
	case *pb.Input_Inject:
		with(input.Inject.GetNode(), func(f fed) { done(f.inject(input.Inject)) })
	case *pb.Input_SendCot:
		with(input.SendCot.GetNode(), func(f fed) {
			f.SendCot(input.SendCot.GetXml(), func(reply *pb.InjectResponse, err error) { done(reply, err) })
		})
	default:
		done(nil, apierr.Unsupported.Errorf("this version of meshbench does not know the input %T", input))
	}
}

func (f fed) inject(req *pb.InjectRequest) (*pb.InjectResponse, error) {
	if err := f.ready(); err != nil {
		return nil, err
	}
	return f.Inject(req)
}

func (f fed) play(req *pb.PlayRequest) error {
	watch := &stopwatch{}
	err := f.Play(req, watch.pulse)
	if err == nil {
		f.feed.watch = watch
	}
	return err
}

func (f fed) stop() error {
	f.StopLoad()
	f.feed.close()
	return nil
}

func (f fed) state() *pb.LoadState {
	state := f.LoadState()
	state.Node = f.name()
	if watch := f.feed.watch; watch != nil && watch.elapsed > 0 {
		state.WallRate = float64(state.GetPacketsSent()) / watch.elapsed.Seconds()
	}
	if server := f.feed.cot; server != nil {
		state.CotAddr, state.CotClients = server.Addr(), uint32(server.Clients())
	}
	return state
}

// Progress reports what a node's app is being fed.
func (s *Session) Progress(ctx context.Context, req *pb.ProgressRequest) (*pb.LoadState, error) {
	return query(ctx, s, func() (*pb.LoadState, error) {
		f, err := s.toFeed(req.GetNode())
		if err != nil {
			return nil, err
		}
		return f.state(), nil
	})
}

// Bridge starts a node's CoT server. One that it has already stays, with its clients, unless another port is asked for.
func (s *Session) Bridge(ctx context.Context, req *pb.BridgeRequest) (*pb.LoadState, error) {
	return query(ctx, s, func() (state *pb.LoadState, err error) {
		f, err := s.toFeed(req.GetNode())
		if err != nil {
			return nil, err
		}
		old := f.feed.cot
		if old == nil || req.GetListen() != "" && req.GetListen() != old.Addr() && req.GetListen() != ":"+portOf(old.Addr()) {
			if f.feed.cot, err = tak.Listen(req.GetListen(), cotClients{f.member}); err != nil {
				f.feed.cot = old
				return nil, err
			}
		}
		s.input(&pb.Input{Input: &pb.Input_Bridge{Bridge: req}}, func(m proto.Message, failure error) { state, err = m.(*pb.LoadState), failure })
		unused := old
		if err != nil {
			unused, f.feed.cot = f.feed.cot, old
		}
		if unused != nil && unused != f.feed.cot {
			unused.Close()
		}
		if err != nil {
			return nil, err
		}
		return state, s.bridged(f.member)
	})
}

// bridged has a member's server closed in the end, and starts the clock, as serving a node does.
func (s *Session) bridged(m *member) error {
	if !m.feed.closes {
		m.feed.closes = true
		m.atRemove(m.feed.close)
		s.atEnd(m.feed.close)
	}
	if s.mode == pb.Clock_CLOCK_UNSPECIFIED {
		return s.setPacing(pb.Clock_CLOCK_PACED, 1)
	}
	return nil
}

func (f *feed) publish(unit string, xml []byte) {
	if f.cot != nil {
		f.cot.Publish(unit, xml)
	}
}

func (f *feed) close() {
	if f.cot != nil {
		f.cot.Close()
		f.cot = nil
	}
}

// cotClients turns what a CoT server's clients send into journaled inputs. It runs on their goroutines.
type cotClients struct{ m *member }

func (c cotClients) Event(ctx context.Context, xml []byte) {
	// The node counts and logs an event that it cannot send.
	_, _ = Submit[*pb.InjectResponse](ctx, c.m.session, &pb.Input{Input: &pb.Input_SendCot{SendCot: &pb.SendCotRequest{Node: c.m.name(), Xml: xml}}})
}

func (c cotClients) Warn(text string) {
	c.m.session.post(func() { c.m.session.warn(c.m.id(), "%s: %s", c.m.name(), text) })
}
