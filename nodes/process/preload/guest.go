// Package preload runs an unmodified Linux program on a simulated clock and a simulated board.
//
// A library in C (src, built into lib) stands between the program and libc, and forwards its calls for time, sleep,
// randomness, files, sockets, SPI and GPIO. The two sides take turns over shared memory, with a byte on a socket
// pair to hand over. The program keeps its own clock, and runs on without a turn for as long as it has been told
// that nothing it looks at will change.
//
// The program has one thread, no real device or socket, and cannot set the system's clock or start another program.
// This keeps firmware from doing harm by accident. It is no sandbox for a program that means harm.
//
// A program that already takes its time from a connection needs none of that. For it there is a Relay: a build of
// the library that moves the connection into shared memory, and leaves every other call alone.
package preload

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Board is the hardware that a program reaches. Each method gets the program's time.
type Board interface {
	// Transfer is one SPI transaction. It replaces data with what came back.
	Transfer(now time.Duration, data []byte)
	// SetLine drives a GPIO line.
	SetLine(now time.Duration, line int, high bool)
}

// Config describes a program and its surroundings.
type Config struct {
	Path string
	Args []string
	// Dir is its working directory and its home.
	Dir string
	// Input is its standard input, which it may also open as /dev/stdin.
	Input string
	// Devices are the paths at which it finds the Board.
	Devices []string
	Board   Board
	Random  *rand.ChaCha8
}

// Outlook is what a program may count on until its next call.
type Outlook struct {
	// Present is the time up to which all that was written to its connection has been given to Write.
	Present time.Duration
	// Horizon is the time up to which Lines hold. The program runs no further without a call.
	Horizon time.Duration
	Lines   [Lines]Line
}

// Line is the level of a GPIO line.
type Line struct {
	High bool
	// FlipsAt is when it changes to the other level, or 0 if it does not.
	FlipsAt time.Duration
}

// ErrRestart is the error of a program that wants to replace itself with a new run.
var ErrRestart = errors.New("restarts")

// ErrDone is the error of a program that has ended of its own accord.
var ErrDone = errors.New("ended (exit status 0)")

const (
	// epoch is the date at uptime zero, since 1970. It is not 0, which programs take for "not set".
	epoch = time.Second
	// pollCost is the time that it takes to look at the clock, a line or a socket.
	pollCost = time.Microsecond
	// yieldCost is the time that a program gives up by yielding the processor.
	yieldCost = 20 * time.Microsecond
)

// Guest is a running program. Between the calls of its methods, it is stopped in a call of its own.
type Guest struct {
	config Config
	*child

	connected bool
	// unsent is what was given to Write, and has not been put in the page.
	unsent  []byte
	printed []byte
}

// Start starts a program, which is then stopped in its first call. Like all errors of a Guest, its own
// complete a sentence about the program.
func Start(c Config) (*Guest, error) {
	if err := Check(c.Path); err != nil {
		return nil, err
	}
	child, err := startChild(c)
	if err != nil {
		return nil, err
	}
	child.page.epoch, child.page.pollCost, child.page.yieldCost = epoch, pollCost, yieldCost
	return &Guest{config: c, child: child}, nil
}

// Now returns the time of the call that the program is stopped in.
func (g *Guest) Now() time.Duration { return g.page.now }

// Waiting reports whether the program is stopped only because time has passed.
func (g *Guest) Waiting() bool { return g.page.op == opWait }

// SkipTo moves the program's clock on, as if it had been suspended.
func (g *Guest) SkipTo(now time.Duration) { g.page.now = max(g.page.now, now) }

// Write sends bytes to the program. It connects to the program's listening socket if there is no connection.
// Bytes that the program has not read when it closes a connection go to the next.
func (g *Guest) Write(data []byte) { g.unsent = append(g.unsent, data...) }

// Serve does what the program has asked for. After an error it can only be stopped.
func (g *Guest) Serve() error {
	p := g.page
	data := p.data[:p.size]
	p.result = 0
	switch p.op {
	case opWait:
	case opHello:
		p.size = int32(copy(p.data[:], filter()))
	case opRandom:
		_, _ = g.config.Random.Read(data)
	case opOpen:
		p.result = g.open(string(data))
	case opTransfer:
		g.config.Board.Transfer(p.now, data)
	case opSetLine:
		g.config.Board.SetLine(p.now, int(p.arg[0]), p.arg[1] != 0)
	case opSocket:
		if p.arg != [2]int32{syscall.AF_INET, syscall.SOCK_STREAM} {
			p.result = -int32(syscall.EAFNOSUPPORT)
		}
	case opConnect:
		p.result = -int32(syscall.ENETUNREACH)
	case opAccept, opHangUp:
		g.connected = p.op == opAccept
	case opExec:
		if string(data) == g.config.Path {
			return ErrRestart
		}
		p.result = -int32(syscall.EPERM)
	case opThread:
		return g.fail(errors.New("starts a second thread, which cannot be run on the simulated clock"))
	default:
		return g.fail(fmt.Errorf("made call %d, which the preload library does not have", p.op))
	}
	return nil
}

// Resume lets the program go on from a call that has been served, and waits for its next. It returns what the
// program wrote to its connection meanwhile, which holds until the next Resume. After an error it has ended.
func (g *Guest) Resume(o Outlook) ([]byte, error) {
	p := g.page
	g.offerInput()
	p.horizon, p.writeUntil, p.readUntil = o.Horizon, o.Present, o.Present
	if len(g.unsent) > 0 {
		p.readUntil = -1
	}
	for i, line := range o.Lines {
		p.lines[i].high, p.lines[i].flipsAt = int64(one(line.High)), line.FlipsAt
		if line.FlipsAt == 0 {
			p.lines[i].flipsAt = math.MaxInt64
		}
	}
	before := p.now
	if err := g.takeTurns(); err != nil {
		return nil, err
	}
	if !p.sound() || p.now < before {
		return nil, g.fail(errors.New("overwrote the memory that it shares with the daemon"))
	}
	g.printed = append(g.printed[:0], p.out[:p.outEnd]...)
	p.outEnd = 0
	return g.printed, nil
}

func (g *Guest) offerInput() {
	p := g.page
	if p.inStart == p.inEnd {
		taken := copy(p.in[:], g.unsent)
		p.inStart, p.inEnd = 0, int32(taken)
		g.unsent = g.unsent[taken:]
	}
	p.dialing = one(!g.connected && p.inStart < p.inEnd)
}

func one(is bool) int32 {
	if is {
		return 1
	}
	return 0
}

// open decides what a path is to the program. The machine's devices, and what it says of itself, are not there.
func (g *Guest) open(path string) int32 {
	const missing = -int32(syscall.ENOENT)
	if !filepath.IsAbs(path) {
		path = filepath.Join(g.config.Dir, path)
	}
	path = filepath.Clean(path)
	under := func(dir string) bool { return strings.HasPrefix(path+"/", filepath.Clean(dir)+"/") }
	switch {
	case slices.Contains(g.config.Devices, path):
		return device
	case path == "/dev/null" || path == "/dev/stdin":
		return realFile
	case !under(g.config.Dir) && (under("/dev") || under("/proc") || under("/sys")):
		return missing
	}
	info, err := os.Stat(path)
	if err == nil && info.Mode()&os.ModeDevice != 0 {
		return missing
	}
	return realFile
}

// Stop ends the program. It may be called again, but no other method may.
func (g *Guest) Stop() { g.stop() }
