// Package applink is each app's link to its node: the stream that faults act on, and the endpoint behind it.
// Links and Link belong to the session's loop.
//
// A Link follows from journaled inputs alone, so a replay has the same. Its endpoint is the real port or
// peripheral that an app reaches, which a replay lacks.
package applink

import (
	"slices"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/session/roster"
)

// Config is what a session lends its links.
type Config struct {
	Roster *roster.Roster
	// Dir holds the stable paths of serial endpoints, and Session is the session's id.
	Dir, Session string
	// Input journals an input from an endpoint, and applies it.
	Input func(in *pb.Input) error
	// Served is called after a node has been served, and Progressed after a client has attached or become ready.
	Served, Progressed func()
}

// Links is the links of one session.
type Links struct {
	Config
	links  []*Link // in the order in which they were made
	byNode map[*roster.Node]*Link
	// busy is closed once the endpoints that are opening or closing have done so. It is nil if there are none.
	busy  chan struct{}
	tasks int
}

// New returns the links of a session in which no node is served.
func New(c Config) *Links {
	ls := &Links{Config: c, byNode: map[*roster.Node]*Link{}}
	c.Roster.OnRemove(ls.remove)
	return ls
}

func (ls *Links) remove(n *roster.Node) {
	if l := ls.byNode[n]; l != nil {
		l.Drop()
		l.cancelOpening()
		delete(ls.byNode, n)
		ls.links = slices.DeleteFunc(ls.links, func(other *Link) bool { return other == l })
	}
}

// Existing returns a node's link, or nil if none has been needed.
func (ls *Links) Existing(n *roster.Node) *Link { return ls.byNode[n] }

// Of returns a node's link, whether or not it is served, or an error if it runs no firmware.
func (ls *Links) Of(n *roster.Node) (*Link, error) {
	if n.Driver() == nil {
		return nil, n.Ready()
	}
	if ls.byNode[n] == nil {
		l := newLink(ls, n)
		ls.byNode[n], n.App = l, l
		ls.links = append(ls.links, l)
	}
	return ls.byNode[n], nil
}

// FindServed returns the named node, or for no name the only one that has been served.
func (ls *Links) FindServed(name string) (found *roster.Node, err error) {
	if name != "" {
		return ls.Roster.Find(name)
	}
	for _, l := range ls.links {
		if l.request == nil {
			continue
		}
		if found != nil {
			return nil, apierr.Invalid.Errorf("both %s and %s have been served; name the node", found.Name(), l.node.Name())
		}
		found = l.node
	}
	if found == nil {
		return nil, apierr.State.Errorf("no node is served; name the node, or serve one first")
	}
	return found, nil
}

// ToServe returns the named node, or else the one that is or was served, or else the first companion.
func (ls *Links) ToServe(name string) (*roster.Node, error) {
	n, err := ls.FindServed(name)
	if err == nil || name != "" {
		return n, err
	}
	for _, n := range ls.Roster.All() {
		if n.Spec().GetRole() == pb.Role_ROLE_COMPANION {
			return n, nil
		}
	}
	return nil, apierr.State.Errorf("%s has no companion; name the node to serve", ls.Roster.Fixture.GetName())
}

// Endpoints describes the links that are served.
func (ls *Links) Endpoints() (endpoints []*pb.Endpoint) {
	for _, l := range ls.links {
		if l.plugged {
			endpoints = append(endpoints, l.describe())
		}
	}
	return endpoints
}

// Dropped describes the links whose endpoints have been taken away.
func (ls *Links) Dropped() (endpoints []*pb.Endpoint) {
	for _, l := range ls.links {
		if !l.plugged && l.request != nil {
			endpoints = append(endpoints, l.describe())
		}
	}
	return endpoints
}

// Describe returns a node as it is now, with its endpoint.
func (ls *Links) Describe(n *roster.Node) *pb.NodeState {
	state := n.Describe()
	if l := ls.byNode[n]; l != nil && l.plugged {
		state.Endpoint = l.describe()
	}
	return state
}

// Settled returns a channel that is closed once no endpoint is opening or closing, or nil if none is.
func (ls *Links) Settled() <-chan struct{} { return ls.busy }

// Close starts to close every endpoint. The loop's tasks finish that.
func (ls *Links) Close() {
	for _, l := range ls.links {
		l.closeEndpoint()
	}
}

// MarkServed applies the input that follows the opening of an endpoint.
func (ls *Links) MarkServed(req *pb.ServeRequest) (*pb.Endpoint, error) {
	n, err := ls.Roster.Find(req.GetNode())
	if err != nil {
		return nil, err
	}
	l, err := ls.Of(n)
	if err != nil {
		return nil, err
	}
	l.Detach()
	l.request, l.plugged = req, true
	n.Driver().Serve()
	ls.Served()
	l.noteServed()
	return l.describe(), nil
}

// Drop takes away the endpoint of the named node, or of every one.
func (ls *Links) Drop(req *pb.DropRequest) (*pb.DropResponse, error) {
	chosen, err := ls.Roster.FindOrAll(req.GetNode())
	if err != nil {
		return nil, err
	}
	reply := &pb.DropResponse{}
	for _, n := range chosen {
		if l := ls.byNode[n]; l != nil && l.Drop() {
			reply.Dropped++
		}
	}
	return reply, nil
}
