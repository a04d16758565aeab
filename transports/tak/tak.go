// Package tak is a Cursor-on-Target server over plain TCP, as ATAK, WinTAK and pytak connect to one.
// It knows where events end and which are only pings, and nothing of the mesh.
package tak

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/meshbenchd/meshbench/transports"
	"github.com/meshbenchd/meshbench/transports/tcp"
)

// The limits of a Server.
const (
	MaxClients = 64
	// maxUnits is how many units' last events are kept for clients that come later.
	maxUnits = 5000
)

// Handler is told what clients do, on their goroutines.
type Handler interface {
	// Event is one whole event, which the handler may keep. It may block to slow the client down, until ctx ends.
	Event(ctx context.Context, xml []byte)
	Warn(text string)
}

// Server passes each client's events to its Handler and to the other clients. Any goroutine may call it.
type Server struct {
	listener net.Listener
	handler  Handler
	ctx      context.Context
	cancel   context.CancelFunc
	running  sync.WaitGroup

	mu      sync.Mutex
	clients map[*client]bool
	slots   int
	latest  map[string][]byte
}

// Listen serves at addr, which is read as tcp.Listen reads it.
func Listen(addr string, h Handler) (*Server, error) {
	listener, err := tcp.Bind(addr)
	if err != nil {
		return nil, err
	}
	s := &Server{listener: listener, handler: h, clients: map[*client]bool{}, latest: map[string][]byte{}}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.running.Go(s.accept)
	return s, nil
}

// Addr returns the host and port.
func (s *Server) Addr() string { return s.listener.Addr().String() }

// Clients returns how many are connected.
func (s *Server) Clients() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.clients)
}

// Close throws the clients off. The Handler is not called once it has returned.
func (s *Server) Close() {
	s.cancel()
	_ = s.listener.Close() // fails only when it is closed already
	s.running.Wait()
}

// Publish sends every client an event, which it keeps, without waiting. If the event is a unit's, clients
// that come later get it too, until that unit's next.
func (s *Server) Publish(unit string, xml []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if unit != "" && (len(s.latest) < maxUnits || s.latest[unit] != nil) {
		s.latest[unit] = xml
	}
	s.sendAll(xml, nil)
}

func (s *Server) sendAll(xml []byte, except *client) {
	for c := range s.clients {
		if c != except {
			c.slot.Send(xml)
		}
	}
}

func (s *Server) accept() {
	for {
		conn, err := s.listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(transports.Grace) // out of file descriptors, which may pass
		case s.reserve(1):
			s.running.Go(func() { s.serve(conn) })
		default:
			s.handler.Warn(fmt.Sprintf("the CoT server has %d clients, and turned one more away", MaxClients))
			conn.Close()
		}
	}
}

// reserve takes or gives back a slot, and reports whether there was room.
func (s *Server) reserve(slots int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	room := s.slots+slots <= MaxClients
	if room {
		s.slots += slots
	}
	return room
}

func (s *Server) serve(conn net.Conn) {
	defer s.reserve(-1)
	c := &client{Server: s, gone: make(chan struct{})}
	c.slot = transports.NewClientSlot(c)
	c.slot.Admit(conn.RemoteAddr().String(), tcp.Wrap(conn))
	select {
	case <-c.gone:
	case <-s.ctx.Done():
	}
	c.slot.Shut()
}

// client is the transports.Handler of one connection.
type client struct {
	*Server
	slot   *transports.ClientSlot
	peer   string
	stream stream
	gone   chan struct{}
}

func (c *client) Warn(text string) { c.handler.Warn(text) }

func (c *client) Attached(peer string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.peer, c.clients[c] = peer, true
	for _, unit := range slices.Sorted(maps.Keys(c.latest)) {
		c.slot.Send(c.latest[unit])
	}
}

func (c *client) Detached() {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.clients, c)
	close(c.gone)
}

func (c *client) Received(data []byte) {
	if err := c.stream.feed(data, c.event); err != nil {
		c.Warn(fmt.Sprintf("the CoT client at %s was thrown off: %v", c.peer, err))
		c.slot.Reset()
	}
}

func (c *client) event(kind string, xml []byte) {
	switch {
	case kind == ping:
		c.slot.Send(pong(time.Now()))
	case !control(kind):
		c.mu.Lock()
		c.sendAll(xml, c)
		c.mu.Unlock()
		c.handler.Event(c.ctx, xml)
	}
}
