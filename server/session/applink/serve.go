package applink

import (
	"cmp"
	"errors"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/session/clock"
	"github.com/meshbenchd/meshbench/transports"
	"github.com/meshbenchd/meshbench/transports/registry"
)

var errOvertaken = apierr.State.Errorf("the node was dropped or served again while its endpoint was opening")

// opened is a link's real endpoint, and what it keeps from one to the next.
type opened struct {
	endpoint *endpoint // nil while there is none
	kind     pb.EndpointKind
	addrs    map[pb.EndpointKind]string // the last on each transport, to serve at again
	closes   int                        // so that an endpoint that opens too late is thrown away
	last     chan struct{}              // closed once the last task that opens or closes one is done
}

func (o *opened) addr() string { return o.addrs[o.kind] }

// Serve offers a node to an app, in place of its earlier endpoint. If that fails, the earlier one stays where it can.
func (ls *Links) Serve(req *pb.ServeRequest, done func(*pb.Endpoint, error)) {
	n, err := ls.ToServe(req.GetNode())
	var l *Link
	if err == nil {
		l, err = ls.Of(n)
	}
	if err == nil && l.unpluggedBy() != "" {
		err = apierr.State.Errorf("the fault %s keeps %s unplugged; lift it first", l.unpluggedBy(), n.Name())
	}
	if err != nil {
		done(nil, err)
		return
	}
	if l.addr() != "" && proto.Equal(req, &pb.ServeRequest{Session: req.GetSession(), Node: req.GetNode()}) {
		req = l.again()
	}
	req = proto.CloneOf(req)
	req.Session, req.Node, req.Kind = "", n.Name(), cmp.Or(req.GetKind(), pb.EndpointKind_ENDPOINT_KIND_TCP)
	l.open(req, func(err error) {
		if err == nil {
			err = ls.Input(&pb.Input{Input: &pb.Input_Serve{Serve: req}})
		}
		if err != nil {
			done(nil, err)
			return
		}
		ls.Roster.Loop.AutoStart()
		done(l.describe(), nil)
	})
}

// again returns the request that serves the link as it last was, at the same address.
func (l *Link) again() *pb.ServeRequest {
	req := proto.CloneOf(l.request)
	req.Listen = "" // it may have asked for any port, and the transport is told the one that it got
	return req
}

// reopen brings back the endpoint that the link last had. A replay has had none.
func (l *Link) reopen() {
	if l.addr() == "" {
		return
	}
	l.open(l.again(), func(err error) {
		if err != nil && !errors.Is(err, errOvertaken) {
			l.warn("%s could not be served again: %v", l.node.Name(), err)
		}
	})
}

// open calls done once a new endpoint has taken the old one's place, or has failed.
func (l *Link) open(req *pb.ServeRequest, done func(error)) {
	ls, kind := l.links, req.GetKind()
	opening, err := registry.Prepare(transports.Request{
		ServeRequest: req, Device: l.device(), Previous: l.addrs[kind], Dir: ls.Dir, Session: ls.Session,
	})
	if err == nil && opening.Reuses && l.endpoint != nil && l.kind == kind {
		err = ls.Input(&pb.Input{Input: &pb.Input_Drop{Drop: &pb.DropRequest{Node: l.node.Name()}}})
	}
	if err != nil {
		done(err)
		return
	}
	e, closes := newEndpoint(l), l.closes
	l.inTurn(func(block clock.Block) {
		block(func() { e.Endpoint, err = opening.Open(e) })
		if err == nil && l.closes != closes {
			block(func() { _ = e.close() }) // no one has been told of it
			err = errOvertaken
		}
		if err == nil {
			l.take(e, kind)
		}
		done(err)
		close(e.ready)
	})
}

// take makes e the link's endpoint.
func (l *Link) take(e *endpoint, kind pb.EndpointKind) {
	l.closeEndpoint()
	if l.addrs == nil {
		l.addrs = map[pb.EndpointKind]string{}
	}
	l.endpoint, l.kind, l.addrs[kind] = e, kind, e.Addr()
	l.setConditions()
}

func (l *Link) cancelOpening() { l.closes++ }

func (l *Link) closeEndpoint() {
	l.cancelOpening()
	e := l.endpoint
	if e == nil {
		return
	}
	l.endpoint = nil
	l.inTurn(func(block clock.Block) {
		var err error
		block(func() { err = e.close() })
		if err != nil {
			l.warn("%s was not closed cleanly: %v", e.Addr(), err)
		}
	})
}

// inTurn runs a task once the link's earlier ones are done. Opening and closing may take seconds.
func (l *Link) inTurn(task func(clock.Block)) {
	ls, earlier, done := l.links, l.last, make(chan struct{})
	l.last = done
	ls.tasks++
	if ls.busy == nil {
		ls.busy = make(chan struct{})
	}
	ls.Roster.Loop.Go(func(block clock.Block) {
		defer ls.taskDone()
		defer close(done)
		task(func(work func()) {
			block(func() {
				if earlier != nil {
					<-earlier
				}
				work()
			})
		})
	})
}

func (ls *Links) taskDone() {
	ls.tasks--
	if ls.tasks == 0 {
		close(ls.busy)
		ls.busy = nil
	}
}
