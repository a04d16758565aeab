package ws

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/meshbenchd/meshbench/transports"
	"github.com/meshbenchd/meshbench/transports/ble"
	"github.com/meshbenchd/meshbench/transports/ble/bluez"
	"github.com/meshbenchd/meshbench/transports/tcp"
)

// maxMessage is the most bytes of the stream that an app may put in one message.
const maxMessage = 1 << 20

var errText = errors.New("a text message ended the connection; send the node's bytes in binary messages")

// conn is one client's WebSocket, as a transports.Conn.
type conn struct {
	endpoint *endpoint
	way      way
	socket   *websocket.Conn
	raw      net.Conn // under the socket; its deadlines bound every wait for the app
	limit    int64    // of a message from the app
	frames   *transports.Unframer
	unread   []byte
	sentText atomic.Bool
}

func newConn(e *endpoint, by way, socket *websocket.Conn, raw net.Conn) *conn {
	c := &conn{endpoint: e, way: by, socket: socket, raw: raw, limit: maxMessage}
	if by == bluetooth {
		c.limit, c.frames = bluez.MaxValue, transports.NewUnframer(e.device.Framing)
	}
	socket.SetReadLimit(c.limit)
	return c
}

func (c *conn) Read(buf []byte) (n int, err error) {
	for len(c.unread) == 0 && err == nil {
		c.unread, err = c.receive()
	}
	n = copy(buf, c.unread)
	c.unread = c.unread[n:]
	return n, err
}

// receive returns the bytes of the stream that the next message holds.
func (c *conn) receive() ([]byte, error) {
	kind, data, err := c.socket.Read(context.Background())
	switch {
	case errors.Is(err, websocket.ErrMessageTooBig):
		c.endpoint.Report(fmt.Sprintf("a message of over %d bytes ended the connection; send shorter ones", c.limit))
		return nil, err
	case err != nil:
		return nil, err
	case kind == websocket.MessageText:
		c.sentText.Store(true)
		c.endpoint.Report(errText.Error())
		return nil, errText
	case c.way == bluetooth && len(data) > 0:
		return c.endpoint.device.Framing.Wrap(data, true), nil
	}
	return data, nil
}

func (c *conn) WriteAll(writes [][]byte) error {
	if c.way == bluetooth {
		return c.frames.Each(writes, c.sendFrame)
	}
	for _, data := range writes {
		if err := c.send(data); err != nil {
			return err
		}
	}
	return nil
}

func (c *conn) send(data []byte) error {
	return c.socket.Write(context.Background(), websocket.MessageBinary, data)
}

func (c *conn) sendFrame(token, value []byte) error {
	e := c.endpoint
	now, _ := e.watch()
	kept, why := ble.Cut(*e.device.GATT, value, now.MTU)
	if why != "" {
		e.cut.Add(1)
		e.handler.Warn(ble.CutWarning(e.device.Framing, token, value, why))
	}
	return c.send(kept)
}

func (c *conn) SetWriteDeadline(t time.Time) error { return c.raw.SetWriteDeadline(t) }

func (c *conn) Hangup(abrupt bool) {
	if abrupt {
		tcp.Wrap(c.raw).Hangup(true)
		_ = c.socket.CloseNow() // frees what the socket holds
		return
	}
	status, reason := websocket.StatusGoingAway, "the node was unplugged, or another client has taken it"
	if c.sentText.Load() {
		status, reason = websocket.StatusUnsupportedData, errText.Error()
	}
	_ = c.raw.SetDeadline(time.Now().Add(transports.Grace)) // fails only if the connection has ended
	_ = c.socket.Close(status, reason)                      // the app need not answer
}
