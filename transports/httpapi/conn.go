package httpapi

import (
	"io"
	"net"
	"time"

	"github.com/meshbenchd/meshbench/transports"
)

// maxWaiting is how many frames are ready for requests to take. More wait in the slot's backlog.
const maxWaiting = 4096

// conn is the requests of all clients, as one transports.Conn.
type conn struct {
	*io.PipeReader
	toNode  *io.PipeWriter
	frames  *transports.Unframer
	mailbox chan []byte
	leaving chan struct{}
}

func newConn(framing transports.Framing) *conn {
	reader, writer := io.Pipe()
	return &conn{
		PipeReader: reader, toNode: writer, frames: transports.NewUnframer(framing),
		mailbox: make(chan []byte, maxWaiting), leaving: make(chan struct{}),
	}
}

// put returns once the slot has read a frame.
func (c *conn) put(frame []byte) error {
	_, err := c.toNode.Write(frame)
	return err
}

// take returns the next frame for the app, or nil.
func (c *conn) take() []byte {
	select {
	case frame := <-c.mailbox:
		return frame
	default:
		return nil
	}
}

func (c *conn) WriteAll(writes [][]byte) error {
	return c.frames.Each(writes, func(_, value []byte) error {
		select {
		case c.mailbox <- value:
			return nil
		case <-c.leaving:
			return net.ErrClosed
		}
	})
}

// SetWriteDeadline ends the writing at once: it is called as the app leaves, and no later request finds this mailbox.
func (c *conn) SetWriteDeadline(time.Time) error {
	close(c.leaving)
	return nil
}

func (c *conn) Hangup(bool) { c.Close() }
