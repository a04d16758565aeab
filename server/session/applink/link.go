package applink

import (
	"bytes"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/session/roster"
	"github.com/meshbenchd/meshbench/server/tally"
	"github.com/meshbenchd/meshbench/transports"
	"github.com/meshbenchd/meshbench/transports/link"
	"github.com/meshbenchd/meshbench/transports/registry"
)

// Link is one node's link to its app.
type Link struct {
	links   *Links
	node    *roster.Node
	framing nodes.Framing

	toApp    *link.Pipe
	toNode   *link.Pipe
	atApp    link.Stage       // counts the frames that come out of toApp
	atNode   link.Stage       // and of toNode
	request  *pb.ServeRequest // as it was last served
	plugged  bool
	attached bool
	conn     *connection // nil unless attached
	startUp  startUp
	speed    float64 // of the clock, at the app's last input

	limits
	opened
}

func newLink(ls *Links, n *roster.Node) *Link {
	l := &Link{links: ls, node: n, framing: ls.Roster.Protocol.Framing(n.Spec().GetRole())}
	l.toApp = link.NewPipe(link.Ends{
		Out: l.reachApp, Absent: pb.FrameFate_FRAME_FATE_NO_APP, Report: l.recordToApp, Now: ls.Roster.World.Now,
	})
	l.toNode = link.NewPipe(link.Ends{
		Out: l.reachNode, Absent: pb.FrameFate_FRAME_FATE_NODE_OFF, Report: l.recordToNode, Now: ls.Roster.World.Now,
		Split: l.framing.Split(true),
	})
	l.atApp, l.atNode = l.frameCounter(false), l.frameCounter(true)
	return l
}

// Framing returns where the frames of its stream end.
func (l *Link) Framing() nodes.Framing { return l.framing }

// Attached reports whether it has a client.
func (l *Link) Attached() bool { return l.attached }

// Pipe returns one direction of its stream, for a fault to sit in.
func (l *Link) Pipe(toNode bool) *link.Pipe {
	if toNode {
		return l.toNode
	}
	return l.toApp
}

// Attach applies the input of a client that has come.
func (l *Link) Attach() {
	l.Detach()
	l.attached, l.conn = true, &connection{}
	l.node.Driver().Attach()
	l.note(event.Attached, "")
	l.beginStartUp()
	l.links.Progressed()
}

// Detach applies the input of a client that has gone.
func (l *Link) Detach() {
	if !l.attached {
		return
	}
	l.attached = false
	l.endStartUp(false)
	l.toApp.Reset()
	l.toNode.Reset()
	l.endConnection()
	l.atApp.Flush()
	l.atNode.Flush()
	l.node.Driver().Detach()
	l.note(event.Detached, "")
}

// FromApp applies the input of bytes that the client wrote.
func (l *Link) FromApp(data []byte) {
	if written := l.startUp.written; written != nil {
		written.Write(link.Bytes(bytes.Clone(data))) // first, since a node may answer at once
	}
	l.toNode.Write(data)
}

// ToApp implements roster.App.
func (l *Link) ToApp(token []byte) { l.toApp.Write(token) }

func (l *Link) recordToApp(frame []byte, p link.Passage) {
	if left := l.cutByMTU(frame); left != nil && p.Fate == pb.FrameFate_FRAME_FATE_DELIVERED {
		p.Fate, p.Fault, p.Arrived = pb.FrameFate_FRAME_FATE_CHANGED, l.leastMTU().fault, left
	}
	l.links.Roster.Events.Emit(event.Event{Kind: event.Frame, Node: l.node.ID(), Data: frame, Passage: p})
}

// recordToNode leaves out a frame that has arrived, since the driver records what it gives the node.
func (l *Link) recordToNode(frame []byte, p link.Passage) {
	if p.Fate != pb.FrameFate_FRAME_FATE_DELIVERED {
		e := event.Event{Kind: event.Frame, Node: l.node.ID(), Data: frame, ToNode: true, Passage: p}
		l.links.Roster.Events.Emit(e)
	}
}

// Disconnect implements roster.App.
func (l *Link) Disconnect() {
	switch {
	case l.transport().Wire, l.conn.lost():
	case l.HalfOpen():
		l.lose(l.conn.cause)
	default:
		l.Reset()
	}
}

// OverNetwork implements roster.App.
func (l *Link) OverNetwork() bool { return l.transport().Network }

// Drop takes the endpoint away with its client, and reports whether there was one.
func (l *Link) Drop() bool {
	if !l.plugged {
		return false
	}
	l.Detach()
	l.plugged = false
	l.closeEndpoint()
	l.note(event.Dropped, "")
	return true
}

// reachNode is the end of the link's faults toward the node.
func (l *Link) reachNode(data []byte) bool {
	if !l.node.Running() {
		return false
	}
	l.atNode.Write(link.Bytes(data))
	l.node.Driver().FromApp(data)
	return true
}

// reachApp is the end of the link's faults toward the app.
func (l *Link) reachApp(data []byte) bool {
	if !l.attached {
		return false
	}
	l.links.Roster.Tally.ToApp(l.node.ID(), data)
	l.atApp.Write(link.Bytes(data))
	if l.endpoint != nil {
		l.endpoint.Send(bytes.Clone(data))
	}
	return true
}

// frameCounter returns a stage that tallies the whole frames in what it is given. A Flush forgets half a frame.
func (l *Link) frameCounter(toNode bool) link.Stage {
	r := l.links.Roster
	return link.Tokens(l.framing.Split(toNode), link.Func(func(token link.Chunk) {
		if name := l.framing.Name(token.Data, toNode); name != "" {
			r.Tally.Crossed(l.node.ID(), tally.FrameKind{Name: name, ToNode: toNode}, r.World.Now())
			r.Events.Touch(event.Frame) // on a slow link, the frame's own event is long past
		}
		if !toNode {
			l.followStartUp(token.Data, false)
		}
	}), func(link.Chunk) {})
}

func (l *Link) transport() transports.Transport { return registry.For(l.request.GetKind()) }

func (l *Link) attachments() uint32 { return l.links.Roster.Tally.Nodes[l.node.ID()].Attachments }

func (l *Link) describe() *pb.Endpoint {
	e := &pb.Endpoint{
		Node: l.node.Name(), Kind: l.request.GetKind(), Addr: l.addr(), Attached: l.attached, Attachments: l.attachments(),
		AllowOrigins: l.request.GetAllowOrigins(), Ready: l.startUp.ready, TimesReady: l.timesReady(),
		UnpluggedBy: l.unpluggedBy(),
	}
	if l.endpoint != nil {
		e.CutFrames = l.endpoint.CutFrames()
	}
	return e
}

func (l *Link) note(kind event.Note, format string, args ...any) {
	l.links.Roster.Events.Note(l.node.ID(), kind, format, args...)
}

func (l *Link) noteServed() { l.note(event.Served, "%s %s", codec.Word(l.request.GetKind()), l.addr()) }

func (l *Link) warn(format string, args ...any) {
	l.links.Roster.Events.Warn(l.node.ID(), format, args...)
}
