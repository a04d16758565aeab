//go:build amd64 || arm64

package preload

import (
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/meshbenchd/meshbench/nodes/process"
)

// Whose turn it is.
const (
	programsTurn uint32 = iota
	awaitedTurn         // the program's, and the daemon sleeps until it is over
	daemonsTurn
)

// relayPage is the memory that the daemon shares with the relay, as src/relay/relay.c describes it. A usual turn
// touches only its first 4 kB. The program may have damaged it, so sizes are checked before they are used.
type relayPage struct {
	turn                   atomic.Uint32
	daemon, port, attached int32
	inStart, inEnd, outEnd uint32
	in                     [2020]byte
	out                    [14336]byte
}

// Relay carries a program's TCP connection to the daemon through shared memory. However many reads and writes the
// program makes of one Write, it is woken once, and the daemon is woken only if it is waiting.
//
// One goroutine at a time may use it.
type Relay struct {
	page   *relayPage
	memory []byte
	file   *os.File

	conn    net.Conn
	hungUp  atomic.Bool
	watched chan struct{} // closed once nothing watches conn

	running bool // the program has been given a turn, and its output has not been taken
	full    bool // it stopped for want of room to write
	unsent  []byte
}

// OfferRelay prepares a command that will dial a port of the daemon's. A program that cannot load the library, or
// does not dial through libc, is left as it is. The Relay must be closed.
func OfferRelay(cmd *exec.Cmd, port int) (*Relay, error) {
	code, err := library("relay-" + runtime.GOARCH)
	if err != nil {
		return nil, err
	}
	r := &Relay{running: true}
	r.memory, r.file, err = sharedMemory(unsafe.Sizeof(relayPage{}))
	if err != nil {
		return nil, err
	}
	r.page = (*relayPage)(unsafe.Pointer(unsafe.SliceData(r.memory)))
	r.page.daemon, r.page.port = int32(os.Getpid()), int32(port)
	cmd.ExtraFiles = []*os.File{r.file, code}
	cmd.Env = append(cmd.Environ(), "LD_PRELOAD="+strings.TrimSpace(os.Getenv("LD_PRELOAD")+" /proc/self/fd/4"))
	return r, nil
}

// Adopt takes over the connection that the program has made, and reports false if the library is not behind it.
func (r *Relay) Adopt(conn net.Conn) bool {
	r.file.Close()
	if r.page.attached == 0 {
		return false
	}
	// This byte is never read. It keeps a program that polls its socket from waiting there.
	_, _ = conn.Write([]byte{0})
	r.conn, r.watched = conn, make(chan struct{})
	go r.watch()
	return true
}

// watch waits for the end of the connection, on which nothing is sent.
func (r *Relay) watch() {
	defer close(r.watched)
	for unused := make([]byte, 1); !r.hungUp.Load(); {
		_, err := r.conn.Read(unused)
		r.hungUp.Store(err != nil)
	}
	r.page.turn.CompareAndSwap(awaitedTurn, programsTurn)
	r.wake()
}

// Write sends bytes to the program, and does not wait for it.
func (r *Relay) Write(data []byte) {
	r.unsent = append(r.unsent, data...)
	r.resume()
}

// resume gives the program a turn, if it has none and can go on.
func (r *Relay) resume() {
	if r.running || !r.full && len(r.unsent) == 0 {
		return
	}
	p := r.page
	if p.inStart == p.inEnd {
		taken := copy(p.in[:], r.unsent)
		p.inStart, p.inEnd = 0, uint32(taken)
		r.unsent = consume(r.unsent, taken)
	}
	r.running = true
	p.turn.Store(programsTurn)
	r.wake()
}

// consume drops the start of a buffer, and keeps its room if nothing is left.
func consume(buf []byte, n int) []byte {
	if n == len(buf) {
		return buf[:0]
	}
	return buf[n:]
}

// Read appends to buf what the program wrote in its next turn, which may be nothing. It fails with
// os.ErrDeadlineExceeded after process.LookEvery, and with io.EOF once all that an ended program wrote is read.
func (r *Relay) Read(buf []byte) ([]byte, error) {
	r.resume()
	ended, err := r.await()
	if err != nil {
		return buf, err
	}
	p := r.page
	size := int(p.outEnd)
	if size > len(p.out) {
		return buf, errors.New("overwrote the memory that it shares with the daemon")
	}
	if ended && size == 0 {
		return buf, io.EOF
	}
	p.outEnd = 0
	r.running, r.full = false, size == len(p.out)
	return append(buf, p.out[:size]...), nil
}

// await waits until the program's turn is over, or it has ended. One that has no turn can only end.
func (r *Relay) await() (ended bool, err error) {
	turn := &r.page.turn
	timeout := unix.NsecToTimespec(process.LookEvery.Nanoseconds())
	for {
		// Once this is announced, both the program and watch change the word before they wake the daemon.
		turn.CompareAndSwap(programsTurn, awaitedTurn)
		seen := turn.Load()
		switch {
		case seen == daemonsTurn && r.running:
			return false, nil
		case r.hungUp.Load():
			return true, nil
		case seen == programsTurn:
			continue
		}
		_, _, errno := unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(turn)), futexWait, uintptr(seen),
			uintptr(unsafe.Pointer(&timeout)), 0, 0)
		if errno == unix.ETIMEDOUT {
			return false, os.ErrDeadlineExceeded
		}
	}
}

// The operations of futex(2).
const futexWait, futexWake = 0, 1

func (r *Relay) wake() {
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(&r.page.turn)), futexWake, 1)
}

// Close frees the Relay and the connection that it adopted. No method may be called after it.
func (r *Relay) Close() {
	r.file.Close()
	if r.conn != nil {
		r.conn.Close()
		<-r.watched
	}
	_ = unix.Munmap(r.memory)
}
