package feed

import (
	"context"
	"strings"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/session"
	"github.com/meshbenchd/meshbench/transports/tak"
)

// Bridge starts a node's CoT server, and the clock, as serving a node does. A server that the node has
// already stays, with its clients, unless another port is asked for.
func Bridge(st *session.State, req *pb.BridgeRequest) (*pb.LoadState, error) {
	f, err := session.Attached[*feeds](st).find(req.GetNode())
	if err != nil {
		return nil, err
	}
	var opened *tak.Server
	if f.cot == nil || !listensAt(f.cot, req.GetListen()) {
		opened, err = tak.Listen(req.GetListen(), cotClients{st.Session, f.node.Name(), f.node.ID()})
		if err != nil {
			return nil, err
		}
	}
	unused := f.cot
	if opened != nil {
		f.cot = opened // first, so that it gets what the input publishes
	}
	err = st.InputNow(&pb.Input{Input: &pb.Input_Bridge{Bridge: req}})
	if err != nil {
		f.cot, unused = unused, opened
	}
	if unused != nil && unused != f.cot {
		unused.Close()
	}
	if err != nil {
		return nil, err
	}
	st.Loop.AutoStart()
	return f.describe(), nil
}

func (f *feed) publish(unit string, xml []byte) {
	if f.cot != nil {
		f.cot.Publish(unit, xml)
	}
}

func (f *feed) closeBridge() {
	if f.cot != nil {
		f.cot.Close()
		f.cot = nil
	}
}

// cotClients turns what a CoT server's clients send into journaled inputs.
type cotClients struct {
	session *session.Session
	node    string
	id      int32
}

func (c cotClients) Event(ctx context.Context, xml []byte) {
	in := &pb.Input{Input: &pb.Input_SendCot{SendCot: &pb.SendCotRequest{Node: c.node, Xml: xml}}}
	_, _ = session.Submit[*pb.InjectResponse](ctx, c.session, in) // the node counts and logs an event that it cannot send
}

func (c cotClients) Warn(text string) {
	c.session.Post(func(st *session.State) { st.Events.Warn(c.id, "%s: %s", c.node, text) })
}

// listensAt reports whether a request's address leaves the server as it is.
func listensAt(server *tak.Server, addr string) bool {
	onlyPort := strings.HasPrefix(addr, ":")
	return addr == "" || addr == server.Addr() || onlyPort && strings.HasSuffix(server.Addr(), addr)
}
