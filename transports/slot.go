package transports

import (
	"bytes"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

// Grace is how long a client that is being thrown off is given to take what was queued for it.
const Grace = 100 * time.Millisecond

// Conn is one client's connection, as a transport hands it to a ClientSlot.
type Conn interface {
	io.Reader
	// WriteAll writes each slice in order. It may block until the write deadline.
	WriteAll(writes [][]byte) error
	SetWriteDeadline(t time.Time) error
	// Hangup ends the connection, and with it a Read that is under way. It is called once.
	Hangup(abrupt bool)
}

// ClientSlot is the part of an Endpoint that every transport shares: the place of its one client, the queue
// of writes to that client, and the order of calls to the Handler.
type ClientSlot struct {
	handler Handler
	// attached is the client that the Handler knows of. It lags last while one replaces another.
	attached atomic.Pointer[client]

	mu              sync.Mutex
	last            *client
	refused, closed bool
}

// NewClientSlot returns an empty slot.
func NewClientSlot(h Handler) *ClientSlot { return &ClientSlot{handler: h} }

type client struct {
	conn    Conn
	peer    string
	queue   *queue
	leaving sync.Once
	abrupt  atomic.Bool
	gone    chan struct{} // closed once the Handler has heard the last of it
}

// leave has the writer finish what it can and hang up.
func (c *client) leave(abrupt bool) {
	if c == nil {
		return
	}
	c.leaving.Do(func() {
		c.abrupt.Store(abrupt)
		_ = c.conn.SetWriteDeadline(time.Now().Add(Grace)) // fails only if the connection has ended
		c.queue.end()
	})
}

// Admit takes a client in place of the last, or hangs up on it if the slot is refused or closed.
func (s *ClientSlot) Admit(peer string, conn Conn) {
	s.mu.Lock()
	if s.refused || s.closed {
		s.mu.Unlock()
		conn.Hangup(true)
		return
	}
	defer s.mu.Unlock()
	before := s.last
	before.leave(false)
	s.last = &client{conn: conn, peer: peer, queue: newQueue(), gone: make(chan struct{})}
	go s.serve(s.last, before)
}

func (s *ClientSlot) serve(c, before *client) {
	defer close(c.gone)
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(c.write)
	if before != nil {
		<-before.gone
	}

	s.attached.Store(c)
	s.handler.Attached(c.peer)
	for buf := make([]byte, 16<<10); ; {
		n, err := c.conn.Read(buf)
		if n > 0 {
			s.handler.Received(bytes.Clone(buf[:n]))
		}
		if err != nil {
			break
		}
	}
	s.attached.Store(nil)
	c.leave(false)
	s.handler.Detached()
}

// write drains the queue. After a failed write it only discards, since what the app sent last may still be unread.
func (c *client) write() {
	var err error
	for batch, size := c.queue.take(0); size > 0; batch, size = c.queue.take(size) {
		if err == nil {
			err = c.conn.WriteAll(batch)
		}
	}
	c.conn.Hangup(c.abrupt.Load())
}

// Send implements Endpoint.
func (s *ClientSlot) Send(data []byte) {
	if c := s.attached.Load(); c != nil && c.queue.put(data) {
		s.handler.Warn(
			fmt.Sprintf(
				"the app at %s has left %d MiB unread, so further output is dropped until it reads",
				c.peer,
				Backlog>>20,
			),
		)
	}
}

// Reset implements Endpoint.
func (s *ClientSlot) Reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last.leave(true)
}

// Set implements Endpoint for a byte stream, which can only refuse.
func (s *ClientSlot) Set(c Conditions) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refused = c.Refuse
	if s.refused {
		s.last.leave(true)
	}
}

// CutFrames implements Endpoint for a byte stream, which carries frames of any size.
func (*ClientSlot) CutFrames() uint64 { return 0 }

// Shut throws the client off, admits no more, and waits for the last call to the Handler.
func (s *ClientSlot) Shut() {
	s.mu.Lock()
	s.closed = true
	last := s.last
	s.mu.Unlock()
	if last != nil {
		last.leave(false)
		<-last.gone
	}
}
