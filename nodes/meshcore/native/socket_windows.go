package native

import (
	"net"
	"time"

	"github.com/meshbenchd/meshbench/nodes/process"
)

// socket is the connection to a build. A call on it fails with os.ErrDeadlineExceeded after process.LookEvery.
type socket struct{ conn *net.TCPConn }

func adopt(conn *net.TCPConn) (*socket, error) { return &socket{conn}, nil }

func (s *socket) read(buf []byte) (int, error) {
	_ = s.conn.SetReadDeadline(time.Now().Add(process.LookEvery))
	return s.conn.Read(buf)
}

func (s *socket) write(data []byte) (int, error) {
	_ = s.conn.SetWriteDeadline(time.Now().Add(process.LookEvery))
	return s.conn.Write(data)
}

func (s *socket) close() { _ = s.conn.Close() }
