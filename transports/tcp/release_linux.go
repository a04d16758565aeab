package tcp

import (
	"net"
	"sync/atomic"
	"syscall"
)

// releasing returns a listener whose port is free once Close returns. A process that is being started,
// such as a native node, holds a copy of every descriptor for a moment, and would keep the port in use.
func releasing(l net.Listener) net.Listener { return &listener{TCPListener: l.(*net.TCPListener)} }

type listener struct {
	*net.TCPListener
	closed atomic.Bool
}

func (l *listener) Accept() (net.Conn, error) {
	c, err := l.TCPListener.Accept()
	if err != nil && l.closed.Load() {
		return nil, net.ErrClosed
	}
	return c, err
}

func (l *listener) Close() error {
	l.closed.Store(true)
	if raw, err := l.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = syscall.Shutdown(int(fd), syscall.SHUT_RD) }) // which acts on every copy
	}
	return l.TCPListener.Close()
}
