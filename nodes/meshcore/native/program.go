package native

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/meshbenchd/meshbench/nodes/process"
)

// program is a running build and the socket to it.
type program struct {
	process *process.Process
	conn    *socket // nil once it is stopped
}

// start runs a build in dir, and waits for it to dial in.
func start(path, dir string, seed uint32) (*program, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, process.NotStarted(err)
	}
	defer listener.Close()
	cmd := exec.Command(path, "--bridge", listener.Addr().String(), "--seed", strconv.FormatUint(uint64(seed), 10))
	cmd.Dir = dir
	p := &program{}
	p.process, err = process.Start(cmd, func() { listener.Close() })
	if err != nil {
		return nil, err
	}
	err = p.accept(listener)
	if errors.Is(err, syscall.EMFILE) {
		err = process.NotStarted(syscall.EMFILE)
	}
	if err != nil {
		return nil, p.fail(err)
	}
	return p, nil
}

func (p *program) accept(listener *net.TCPListener) error {
	return p.process.Await(func() error {
		_ = listener.SetDeadline(time.Now().Add(process.LookEvery))
		conn, err := listener.AcceptTCP()
		if err != nil {
			return err
		}
		// With thousands of restarts, closed sockets that linger would use up the ports.
		_ = conn.SetLinger(0)
		p.conn, err = adopt(conn)
		return err
	})
}

func (p *program) write(data []byte) error {
	return p.process.Await(func() (err error) {
		for n := 0; len(data) > 0 && err == nil; data = data[n:] {
			n, err = p.conn.write(data)
		}
		return err
	})
}

// read appends to buf what the build has sent, waiting until there is something.
func (p *program) read(buf []byte) ([]byte, error) {
	buf = slices.Grow(buf, 1024)
	err := p.process.Await(func() error {
		n, err := p.conn.read(buf[len(buf):cap(buf)])
		buf = buf[:len(buf)+n]
		return err
	})
	return buf, err
}

// stop ends the build. It may be called again.
func (p *program) stop() {
	p.process.Stop()
	if p.conn != nil {
		p.conn.close()
		p.conn = nil
	}
}

// hungUp reports whether an error shows that the build has closed its socket, as it does when it ends.
func hungUp(err error) bool {
	_, broken := errors.AsType[*net.OpError](err)
	return broken || errors.Is(err, io.EOF)
}

// endedWell reports whether an error shows that the build has ended with status 0.
func (p *program) endedWell(err error) bool { return hungUp(err) && p.process.Exit().Success() }

// fail stops the build, and returns why it failed with its last output, given the error that showed it.
func (p *program) fail(err error) error {
	if hungUp(err) {
		err = fmt.Errorf("ended (%v)", p.process.Exit())
	}
	p.stop()
	return p.process.Fail(err)
}
