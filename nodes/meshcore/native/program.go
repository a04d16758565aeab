package native

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/meshbenchd/meshbench/nodes/process"
	"github.com/meshbenchd/meshbench/nodes/process/preload"
)

// plainBridge names a variable that, if it is set, keeps the preload library out of builds.
const plainBridge = "MESHBENCH_PLAIN_BRIDGE"

// program is a running build and the connection to it. The same bytes go over the relay, where the build has
// loaded it, or else over the socket.
type program struct {
	process *process.Process
	relay   *preload.Relay
	conn    *socket
}

// start runs a build in dir, and waits for it to dial in.
func start(path, dir string, seed uint32) (*program, error) {
	p := &program{}
	err := p.start(path, dir, seed, os.Getenv(plainBridge) == "")
	if p.process != nil && p.relay != nil && hungUp(err) {
		// Some programs end at once when a library is preloaded, as those built with AddressSanitizer do.
		p.stop()
		p = &program{}
		err = p.start(path, dir, seed, false)
	}
	if err == nil {
		return p, nil
	}
	if p.process == nil {
		p.disconnect()
		return nil, err
	}
	return nil, p.fail(err)
}

func (p *program) start(path, dir string, seed uint32, offerRelay bool) error {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return process.NotStarted(err)
	}
	defer listener.Close()
	cmd := exec.Command(path, "--bridge", listener.Addr().String(), "--seed", strconv.FormatUint(uint64(seed), 10))
	cmd.Dir = dir
	if offerRelay {
		p.relay, _ = preload.OfferRelay(cmd, listener.Addr().(*net.TCPAddr).Port) // the socket does without it
	}
	p.process, err = process.Start(cmd, func() { listener.Close() })
	if err != nil {
		return err
	}
	err = p.accept(listener)
	if errors.Is(err, syscall.EMFILE) {
		return process.NotStarted(syscall.EMFILE)
	}
	return err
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
		if p.relay != nil && p.relay.Adopt(conn) {
			p.process.RunAsBatch()
			return nil
		}
		p.disconnect()
		p.conn, err = adopt(conn)
		return err
	})
}

func (p *program) write(data []byte) error {
	if p.relay != nil {
		p.relay.Write(data)
		return nil
	}
	return p.process.Await(func() (err error) {
		for n := 0; len(data) > 0 && err == nil; data = data[n:] {
			n, err = p.conn.write(data)
		}
		return err
	})
}

// read waits for the build, and appends to buf what it has sent.
func (p *program) read(buf []byte) ([]byte, error) {
	err := p.process.Await(func() (err error) {
		if p.relay != nil {
			buf, err = p.relay.Read(buf)
			return err
		}
		buf = slices.Grow(buf, 1024)
		n, err := p.conn.read(buf[len(buf):cap(buf)])
		buf = buf[:len(buf)+n]
		return err
	})
	return buf, err
}

// stop ends the build. It may be called again.
func (p *program) stop() {
	p.process.Stop()
	p.disconnect()
}

func (p *program) disconnect() {
	if p.relay != nil {
		p.relay.Close()
	}
	if p.conn != nil {
		p.conn.close()
	}
	p.relay, p.conn = nil, nil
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
