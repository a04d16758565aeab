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
	"strings"
	"sync"
	"syscall"
	"time"
)

// process is a running build and the socket to it.
type process struct {
	cmd   *exec.Cmd
	conn  *socket
	log   tail          // standard output and error
	ended chan struct{} // closed when those end
}

// start runs a build in dir, and waits for it to dial in.
func start(path, dir string, seed uint32) (*process, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, notStarted(err)
	}
	defer listener.Close()
	r, w, err := os.Pipe()
	if err != nil {
		return nil, notStarted(err)
	}
	p := &process{ended: make(chan struct{})}
	p.cmd = exec.Command(path, "--bridge", listener.Addr().String(), "--seed", strconv.FormatUint(uint64(seed), 10))
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = dir, w, w
	err = spawn(p.cmd)
	w.Close()
	if err != nil {
		r.Close()
		return nil, notStarted(err)
	}
	go func() {
		_, _ = io.CopyBuffer(&p.log, struct{ io.Reader }{r}, make([]byte, tailSize)) // a File's own WriteTo takes 32 kB
		r.Close()
		close(p.ended)
		listener.Close()
	}()
	if err = p.accept(listener); errors.Is(err, syscall.EMFILE) {
		err = notStarted(syscall.EMFILE)
	}
	if err != nil {
		return nil, p.fail(err)
	}
	return p, nil
}

func (p *process) accept(listener *net.TCPListener) error {
	return p.patiently(func() error {
		_ = listener.SetDeadline(time.Now().Add(lookEvery))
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

func notStarted(err error) error {
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.EAGAIN) {
		return fmt.Errorf("cannot be started: %w; each node takes a process and 3 descriptors, so raise `ulimit -u` and `ulimit -Hn`", cause(err))
	}
	return fmt.Errorf("cannot be started: %w", cause(err))
}

// cause leaves out the path, which is the library's and means nothing to a user.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func (p *process) write(data []byte) error {
	return p.patiently(func() (err error) {
		for n := 0; len(data) > 0 && err == nil; data = data[n:] {
			n, err = p.conn.write(data)
		}
		return err
	})
}

// read appends to buf what the build has sent, waiting until there is something.
func (p *process) read(buf []byte) ([]byte, error) {
	buf = slices.Grow(buf, 1024)
	err := p.patiently(func() error {
		n, err := p.conn.read(buf[len(buf):cap(buf)])
		buf = buf[:len(buf)+n]
		return err
	})
	return buf, err
}

// patiently repeats an operation that times out after lookEvery, for as long as the process is not hung.
func (p *process) patiently(try func() error) error {
	dog := watchdog{pid: p.cmd.Process.Pid}
	for {
		if err := try(); !errors.Is(err, os.ErrDeadlineExceeded) {
			return err
		}
		if err := dog.look(); err != nil {
			return err
		}
	}
}

// stop ends the process and whatever it started. It may be called again.
func (p *process) stop() {
	if p.cmd.ProcessState != nil {
		return
	}
	kill(p.cmd.Process)
	_ = p.cmd.Wait()
	if p.conn != nil {
		p.conn.close()
	}
	p.awaitEnd()
}

func (p *process) awaitEnd() {
	select {
	case <-p.ended:
	case <-time.After(time.Second):
	}
}

// hungUp reports whether an error shows that the process has closed its socket. If so, it has been waited for.
func (p *process) hungUp(err error) bool {
	_, broken := errors.AsType[*net.OpError](err)
	if !broken && !errors.Is(err, io.EOF) {
		return false
	}
	p.awaitEnd()
	p.stop()
	return true
}

// endedWell reports whether an error shows that the process has ended with status 0.
func (p *process) endedWell(err error) bool { return p.hungUp(err) && p.cmd.ProcessState.Success() }

// fail stops the process, and returns why it failed with its last output, given the error that showed it.
func (p *process) fail(err error) error {
	if p.hungUp(err) {
		err = fmt.Errorf("ended (%v)", p.cmd.ProcessState)
	}
	p.stop()
	if log := p.log.String(); log != "" {
		return fmt.Errorf("%w; its last output was %q", err, log)
	}
	return err
}

// tail keeps the end of a stream.
type tail struct {
	mu   sync.Mutex
	data []byte
}

const tailSize = 400

// Write never fails.
func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, data[max(0, len(data)-tailSize):]...)
	t.data = slices.Delete(t.data, 0, max(0, len(t.data)-tailSize))
	return len(data), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(string(t.data))
}
