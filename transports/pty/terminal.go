//go:build unix

package pty

import (
	"bytes"
	"os"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/meshbenchd/meshbench/transports"
)

// terminal is the master end of one pseudo-terminal. Reading it fails once the client has closed the other.
type terminal struct {
	*os.File
	name string // of the client's end
	watch
}

func newTerminal() (*terminal, error) {
	master, slave, err := pty.Open()
	if err != nil {
		return nil, err
	}
	defer master.Close()
	defer slave.Close()
	if _, err := term.MakeRaw(int(slave.Fd())); err != nil {
		return nil, err
	}
	// Only a file that is non-blocking from the start has deadlines, and a Close that ends a Read.
	fd, err := unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	err = unix.SetNonblock(fd, true)
	t := &terminal{File: os.NewFile(uintptr(fd), master.Name()), name: slave.Name()}
	if err == nil {
		err = t.startWatch()
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// discard closes a terminal that has had no client.
func (t *terminal) discard() {
	t.stopWatch()
	t.Close()
}

func (t *terminal) WriteAll(writes [][]byte) error {
	_, err := t.Write(bytes.Join(writes, nil))
	return err
}

// Hangup first lets a client that is still there read, because the kernel discards its input on a hangup.
func (t *terminal) Hangup(bool) {
	defer t.discard()
	if !t.hasClient() {
		return
	}
	slave, err := unix.Open(t.name, unix.O_RDONLY|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(slave)
	for end := time.Now().Add(transports.Grace); polls(slave, unix.POLLIN) && time.Now().Before(end); {
		time.Sleep(time.Millisecond)
	}
}

func (t *terminal) hasClient() (open bool) {
	if raw, err := t.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { open = !polls(int(fd), unix.POLLHUP) })
	}
	return open
}

// polls reports whether an event holds for a descriptor right now.
func polls(fd int, event int16) bool {
	fds := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
	for {
		if _, err := unix.Poll(fds, 0); err != unix.EINTR {
			return fds[0].Revents&event != 0
		}
	}
}
