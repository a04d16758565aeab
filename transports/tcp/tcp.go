// Package tcp serves a node on a TCP port, byte for byte, as a radio with Wi-Fi does.
package tcp

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/transports"
)

type endpoint struct {
	*transports.ClientSlot
	listener  net.Listener
	addr      string
	accepting sync.WaitGroup
}

// Listen serves at addr, as Bind takes it.
func Listen(addr string, h transports.Handler) (transports.Endpoint, error) {
	listener, err := Bind(addr)
	if err != nil {
		return nil, err
	}
	e := &endpoint{ClientSlot: transports.NewClientSlot(h), listener: listener, addr: listener.Addr().String()}
	e.accepting.Go(func() { e.accept(h) })
	return e, nil
}

// Bind listens at addr, which is HOST:PORT. Port 0 takes a free one. An empty host means loopback,
// and so does an empty addr: only 0.0.0.0 or [::] listens on every interface.
func Bind(addr string) (net.Listener, error) {
	if addr == "" {
		addr = ":0"
	}
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, apierr.Invalid.Errorf("%q is not an address to listen on; write HOST:PORT, such as 127.0.0.1:5000", addr)
	}
	network := "tcp"
	switch host {
	case "":
		host = "127.0.0.1"
	case "0.0.0.0":
		network = "tcp4" // or Go would take IPv6 as well
	}
	addr = net.JoinHostPort(host, port)
	listener, err := net.Listen(network, addr)
	if err != nil {
		return nil, explain(addr, err)
	}
	return releasing(listener), nil
}

func explain(addr string, err error) error {
	const windowsAddrInUse = syscall.Errno(10048)
	switch {
	case errors.Is(err, syscall.EADDRINUSE), errors.Is(err, windowsAddrInUse):
		return apierr.InUse.Errorf(
			"%s is already in use; stop what listens there, or choose another port (0 takes a free one)",
			addr,
		)
	case errors.Is(err, fs.ErrPermission):
		return apierr.Denied.Errorf("this user may not listen on %s; choose a port above 1023", addr)
	case errors.Is(err, syscall.EADDRNOTAVAIL):
		return apierr.Invalid.Errorf(
			"%s is not an address of this machine; use 127.0.0.1, or 0.0.0.0 for every interface",
			addr,
		)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	return apierr.Invalid.Errorf("cannot listen on %s: %w", addr, err)
}

func (e *endpoint) accept(h transports.Handler) {
	for failing := false; ; {
		c, err := e.listener.Accept()
		switch {
		case err == nil:
			e.Admit(c.RemoteAddr().String(), Wrap(c))
		case errors.Is(err, net.ErrClosed):
			return
		case !failing:
			h.Warn(fmt.Sprintf("%s cannot take a client: %v", e.addr, err))
		default:
			time.Sleep(transports.Grace) // out of file descriptors, which may pass
		}
		failing = err != nil
	}
}

func (e *endpoint) Addr() string { return e.addr }

func (e *endpoint) Close() error {
	_ = e.listener.Close() // fails only when it is closed already
	e.accepting.Wait()
	e.Shut()
	return nil
}

// Wrap makes a connection that was accepted from Bind's listener fit for a ClientSlot.
func Wrap(c net.Conn) transports.Conn { return conn{c.(*net.TCPConn)} }

type conn struct{ *net.TCPConn }

func (c conn) WriteAll(writes [][]byte) error {
	buffers := net.Buffers(writes)
	_, err := buffers.WriteTo(c.TCPConn)
	return err
}

func (c conn) Hangup(abrupt bool) {
	if abrupt {
		_ = c.SetLinger(0) // closing then sends RST
	}
	c.Close()
}
