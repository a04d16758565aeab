// Package testapp is the smallest MeshCore app, for tests that look at a node from the app's side of its endpoint.
package testapp

import (
	"bufio"
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// patience bounds every read. It is long, since it only decides how soon a broken test gives up.
const patience = time.Minute

// Conn is a socket or an open serial port.
type Conn interface {
	io.ReadWriteCloser
	SetReadDeadline(time.Time) error
}

// App is one connection to a companion. Its methods fail the test if the connection does.
type App struct {
	Conn
	t  testing.TB
	in *bufio.Reader
}

// Dial connects to an endpoint. The connection ends with the test.
func Dial(t testing.TB, addr string) *App {
	t.Helper()
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		t.Fatal(err)
	}
	return Over(t, conn)
}

// Over is Dial for a connection that is open already.
func Over(t testing.TB, conn Conn) *App {
	t.Cleanup(func() { _ = conn.Close() })
	return &App{Conn: conn, t: t, in: bufio.NewReader(conn)}
}

// RemoteAddr returns the address of a TCP endpoint.
func (a *App) RemoteAddr() net.Addr { return a.Conn.(net.Conn).RemoteAddr() }

// Send writes one frame.
func (a *App) Send(payload []byte) {
	a.t.Helper()
	if _, err := a.Write(wire.AppendFrame(nil, payload, true)); err != nil {
		a.t.Fatal(err)
	}
}

// Read reads what the node has written, byte for byte.
func (a *App) Read(p []byte) (int, error) {
	_ = a.SetReadDeadline(time.Now().Add(patience))
	return a.in.Read(p)
}

// Bytes reads exactly n bytes.
func (a *App) Bytes(n int) []byte {
	a.t.Helper()
	data := make([]byte, n)
	if _, err := io.ReadFull(a, data); err != nil {
		a.t.Fatalf("reading from the node: %v", err)
	}
	return data
}

// Next returns the payload of the next frame. The stream must be in step.
func (a *App) Next() []byte {
	a.t.Helper()
	header := a.Bytes(wire.FrameHeader)
	if header[0] != '>' {
		a.t.Fatalf("the stream is out of step at % x", header)
	}
	return a.Bytes(int(header[1]) | int(header[2])<<8)
}

// Await returns the next frame with that code, and passes over the others.
func (a *App) Await(code wire.Code) []byte {
	a.t.Helper()
	for {
		if frame := a.Next(); wire.Code(frame[0]) == code {
			return frame
		}
	}
}

// Ask sends a command, and returns the next frame that is not a push.
func (a *App) Ask(command wire.Command, parts ...[]byte) []byte {
	a.t.Helper()
	a.Send(command.Frame(parts...))
	for {
		if frame := a.Next(); !wire.Code(frame[0]).Push() {
			return frame
		}
	}
}

// Self returns what the node says of itself.
func (a *App) Self() wire.SelfInfo {
	a.t.Helper()
	reply := a.Ask(wire.CmdAppStart, make([]byte, 7))
	info, ok := wire.ParseSelfInfo(reply)
	if !ok {
		a.t.Fatalf("the node answered app_start with % x", reply)
	}
	return info
}

// AwaitHangUp reads until the other end has closed the connection.
func (a *App) AwaitHangUp() {
	a.t.Helper()
	if _, err := io.Copy(io.Discard, a); errors.Is(err, os.ErrDeadlineExceeded) {
		a.t.Fatal("the connection is still open")
	}
}
