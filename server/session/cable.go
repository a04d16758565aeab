package session

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/nodefs"
	"github.com/meshbenchd/meshbench/transports"
	"github.com/meshbenchd/meshbench/transports/pty"
	"github.com/meshbenchd/meshbench/transports/tcp"
)

// appRate is how many bytes an app may write in a simulated second before it is made to wait.
// It is 20 times what a radio's UART takes, and bounds what an app can pile up in front of a node.
const appRate = 256 << 10

var errOvertaken = apierr.State.Errorf("the node was dropped or served again while its endpoint was opening")

// opener makes an endpoint. It may take seconds, so it never runs on the loop.
type opener func(transports.Handler) (transports.Endpoint, error)

// cable is the real endpoint behind a port.
type cable struct {
	line    *line // nil while there is none
	addr    string
	tcpAddr string        // the last TCP address, to serve at again
	epoch   int           // counts closes, so that an endpoint that opens too late is thrown away
	idle    chan struct{} // closed once the opening and closing that was asked for is done

	written      int
	writtenSince time.Duration
}

func newCable() cable {
	c := cable{idle: make(chan struct{})}
	close(c.idle)
	return c
}

// offLoop runs f after the cable's earlier work, on another goroutine.
func (p *port) offLoop(f func()) {
	before, after, pending := p.idle, make(chan struct{}), &p.member.session.rewiring
	p.idle = after
	pending.Add(1)
	go func() {
		defer pending.Add(-1)
		defer close(after)
		<-before
		f()
	}()
}

func (c *cable) send(data []byte) {
	if c.line != nil {
		c.line.Send(bytes.Clone(data))
	}
}

func (c *cable) reset() {
	if c.line != nil {
		c.line.Reset()
	}
}

func (p *port) close() {
	p.epoch++
	if l := p.line; l != nil {
		p.line = nil
		p.offLoop(l.close)
	}
}

// Serve offers a node to an app, in place of its earlier endpoint. If that fails, the earlier one stays where it can.
func (s *Session) Serve(ctx context.Context, req *pb.ServeRequest) (*pb.Endpoint, error) {
	req = proto.CloneOf(req)
	var endpoint *pb.Endpoint
	var failure error
	p, err := query(ctx, s, func() (*port, error) {
		m, err := s.toServe(req.GetNode())
		if err != nil {
			return nil, err
		}
		p := s.portOf(m)
		if proto.Equal(req, &pb.ServeRequest{Session: req.GetSession(), Node: req.GetNode()}) && p.addr != "" {
			req = p.again()
		}
		req.Session, req.Node, req.Kind = "", m.name(), cmp.Or(req.GetKind(), pb.EndpointKind_ENDPOINT_KIND_TCP)
		return p, p.open(req, func(err error) {
			if failure = err; err == nil {
				s.input(&pb.Input{Input: &pb.Input_Serve{Serve: req}}, func(m proto.Message, err error) {
					endpoint, failure = m.(*pb.Endpoint), err
				})
			}
			if failure == nil && s.mode == pb.Clock_CLOCK_UNSPECIFIED {
				failure = s.setPacing(pb.Clock_CLOCK_PACED, 1)
			}
		})
	})
	if err != nil {
		return nil, err
	}
	// Twice: once for the new endpoint to open, and once for the old one to close.
	if err := errors.Join(s.settle(ctx, p), s.settle(ctx, p)); err != nil {
		return nil, err
	}
	return endpoint, failure
}

// settleAll waits until the endpoints that are opening or closing have done so.
func (s *Session) settleAll(ctx context.Context) error {
	ports, err := query(ctx, s, func() ([]*port, error) { return s.served, nil })
	for _, p := range ports {
		err = cmp.Or(err, s.settle(ctx, p))
	}
	return err
}

func (s *Session) settle(ctx context.Context, p *port) error {
	idle, err := query(ctx, s, func() (chan struct{}, error) { return p.idle, nil })
	if err != nil {
		return err
	}
	select {
	case <-idle:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// open starts to open an endpoint, and calls done on the loop once it has taken the old one's place or failed.
func (p *port) open(req *pb.ServeRequest, done func(error)) error {
	s := p.member.session
	open, sameAddress, err := p.opener(req)
	if err != nil {
		return err
	}
	if sameAddress && p.line != nil {
		s.input(&pb.Input{Input: &pb.Input_Drop{Drop: &pb.DropRequest{Node: p.member.name()}}}, ignore)
	}
	l, epoch := &line{port: p, ready: make(chan struct{}), closed: make(chan struct{})}, p.epoch
	p.offLoop(func() {
		var err error
		l.Endpoint, err = open(l)
		taken := make(chan bool, 1)
		s.post(func() {
			if err == nil && (p.epoch != epoch || p.member.removed) {
				err = errOvertaken
			}
			if taken <- err == nil; err == nil {
				p.take(l, req)
			}
			done(err)
			close(l.ready)
		})
		if l.Endpoint == nil {
			return
		}
		select {
		case ok := <-taken:
			if !ok {
				l.close()
			}
		case <-s.stopped:
			l.close()
		}
	})
	return nil
}

// take makes l the port's endpoint.
func (p *port) take(l *line, req *pb.ServeRequest) {
	p.close()
	p.line, p.addr = l, l.Addr()
	if req.GetKind() == pb.EndpointKind_ENDPOINT_KIND_TCP {
		p.tcpAddr = p.addr
	}
	if p.refusals > 0 {
		l.Refuse(true)
	}
	p.tuneBLE()
}

// reopen brings back the endpoint that the port last had. A replay has had none.
func (p *port) reopen() {
	report := func(err error) {
		if err != nil && !errors.Is(err, errOvertaken) {
			p.member.session.warn(p.member.id(), "%s could not be served again: %v", p.member.name(), err)
		}
	}
	if p.addr != "" {
		report(p.open(p.again(), report))
	}
}

// again returns the request that serves the port as it last was, at the same address.
func (p *port) again() *pb.ServeRequest {
	req := proto.CloneOf(p.request)
	req.Listen = "" // it may have asked for any port; tcpAddr has the one that it got
	return req
}

// opener checks a request, and reports whether the port's present endpoint is in its way.
func (p *port) opener(req *pb.ServeRequest) (open opener, sameAddress bool, err error) {
	s, kind := p.member.session, req.GetKind()
	sameAddress = kind == p.request.GetKind()
	if kind != pb.EndpointKind_ENDPOINT_KIND_TCP && (req.GetListen() != "" || req.GetMdns()) {
		return nil, false, apierr.Invalid.Errorf("listen and mdns are for TCP endpoints, not for %s", kindWord(kind))
	}
	switch kind {
	case pb.EndpointKind_ENDPOINT_KIND_TCP:
		addr := cmp.Or(req.GetListen(), p.tcpAddr)
		open = func(h transports.Handler) (transports.Endpoint, error) { return tcp.Listen(addr, h) }
		if req.GetMdns() {
			open, err = s.announced(p.member, open)
		}
		return open, sameAddress && portOf(addr) == portOf(p.addr), err
	case pb.EndpointKind_ENDPOINT_KIND_SERIAL:
		open = func(h transports.Handler) (transports.Endpoint, error) { return s.openSerial(p.member.name(), h) }
	case pb.EndpointKind_ENDPOINT_KIND_BLE:
		open, err = s.bleOpener(p.member, req)
	default:
		err = apierr.Invalid.Errorf("kind %d is none of tcp, serial and ble", kind)
	}
	return open, sameAddress, err
}

// openSerial uses a path that follows from the node's name, so that it is the same from run to run.
// While another session has that path, the session's id is added. Any goroutine may call it.
func (s *Session) openSerial(name string, h transports.Handler) (transports.Endpoint, error) {
	path := filepath.Join(s.config.PortDir, nodefs.FileName(name))
	endpoint, err := pty.Open(path, h)
	if errors.Is(err, apierr.InUse) {
		return pty.Open(fmt.Sprintf("%s-%s", path, s.ID()), h)
	}
	return endpoint, err
}

func portOf(addr string) string { return addr[strings.LastIndex(addr, ":")+1:] }

func kindWord(kind pb.EndpointKind) string {
	return strings.ToLower(strings.TrimPrefix(kind.String(), "ENDPOINT_KIND_"))
}
