//go:build unix

package native

import (
	"errors"
	"io"
	"net"
	"os"

	"golang.org/x/sys/unix"

	"github.com/meshbenchd/meshbench/nodes/process"
)

// socket is the connection to a build. A call on it fails with os.ErrDeadlineExceeded after process.LookEvery.
//
// It blocks in the kernel, and Go's poller does not know it. A build answers each tick with four
// writes, and the poller would be woken by every one, from every build that is running.
type socket struct{ fd int }

// adopt takes over a connection, which it closes if it fails.
func adopt(conn *net.TCPConn) (*socket, error) {
	defer conn.Close()
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil, err
	}
	s := &socket{}
	if closed := raw.Control(func(fd uintptr) { s.fd, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) }); closed != nil {
		return nil, closed
	} else if err != nil {
		return nil, err
	}
	timeout := unix.NsecToTimeval(process.LookEvery.Nanoseconds())
	err = errors.Join(unix.SetNonblock(s.fd, false),
		unix.SetsockoptTimeval(s.fd, unix.SOL_SOCKET, unix.SO_RCVTIMEO, &timeout),
		unix.SetsockoptTimeval(s.fd, unix.SOL_SOCKET, unix.SO_SNDTIMEO, &timeout))
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *socket) read(buf []byte) (int, error) {
	n, err := s.call(unix.Read, buf)
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return n, err
}

// write may take a part of data and still succeed.
func (s *socket) write(data []byte) (int, error) { return s.call(unix.Write, data) }

func (s *socket) call(syscall func(int, []byte) (int, error), data []byte) (int, error) {
	for {
		switch n, err := syscall(s.fd, data); {
		case err == nil:
			return n, nil
		case errors.Is(err, unix.EAGAIN):
			return 0, os.ErrDeadlineExceeded
		case !errors.Is(err, unix.EINTR):
			return 0, &net.OpError{Op: "bridge", Net: "tcp", Err: err}
		}
	}
}

func (s *socket) close() {
	_ = unix.Close(s.fd)
	s.fd = -1 // the number may be given out again
}
