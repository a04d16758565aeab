// Package hardware puts a real radio behind engine.Node, over a serial port or TCP. It moves bytes and
// knows no protocol. The node never tunes the simulated radio, so nothing passes between the two airs.
package hardware

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/meshbenchd/meshbench/proto/apierr"
)

// Place is where a radio is: at a serial port, or at a TCP address.
type Place struct {
	Port string
	Baud int // 115200 by default
	Addr string
}

func (p Place) String() string { return cmp.Or(p.Port, p.Addr) }

// Check returns an error unless the place names one port or one address.
func (p Place) Check() error {
	if (p.Port == "") == (p.Addr == "") {
		return apierr.Invalid.Errorf(
			"give either the radio's serial port or its TCP address; `meshctl ports` lists the ports",
		)
	}
	if _, _, err := net.SplitHostPort(p.Addr); p.Addr != "" && err != nil {
		return apierr.Invalid.Errorf(
			"%q is not a TCP address; write HOST:PORT, where the port is 5000 for MeshCore and 4403 for Meshtastic unless it was changed",
			p.Addr,
		)
	}
	const bootloader = 1200
	if p.Baud == bootloader {
		return apierr.Invalid.Errorf("%d baud restarts many boards into their bootloader; radios talk at 115200", bootloader)
	}
	return nil
}

// Line is an open connection to a radio. Neither reading nor writing it waits for the radio.
type Line struct {
	place   Place
	in, out chan []byte
	life    context.Context
	end     context.CancelCauseFunc
	running sync.WaitGroup
}

// Dial opens a radio. From another goroutine, wake is called whenever bytes have arrived, and when the line has ended.
func Dial(ctx context.Context, p Place, wake func()) (*Line, error) {
	conn, err := p.open(ctx)
	if err != nil {
		return nil, err
	}
	l := &Line{place: p, in: make(chan []byte, 1024), out: make(chan []byte, 4096)}
	l.life, l.end = context.WithCancelCause(context.Background())
	l.running.Go(func() { l.read(conn, wake) })
	l.running.Go(func() { l.write(conn) })
	l.running.Go(func() {
		<-l.life.Done()
		conn.Close()
		wake()
	})
	return l, nil
}

func (p Place) open(ctx context.Context) (io.ReadWriteCloser, error) {
	if p.Port != "" {
		return openSerial(p.Port, cmp.Or(p.Baud, 115200))
	}
	// The probes notice a radio that lost power without a word.
	dialer := net.Dialer{
		Timeout:         5 * time.Second,
		KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 5 * time.Second, Interval: 2 * time.Second, Count: 3},
	}
	conn, err := dialer.DialContext(ctx, "tcp", p.Addr)
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return nil, apierr.Unavailable.Errorf(
			"no radio answers at %s (%w); check that it is on, and on this network",
			p.Addr,
			op.Err,
		)
	}
	return conn, err
}

func (l *Line) read(conn io.Reader, wake func()) {
	for buf := make([]byte, 4096); ; {
		n, err := conn.Read(buf)
		if n > 0 {
			select {
			case l.in <- bytes.Clone(buf[:n]):
				wake()
			case <-l.life.Done():
			}
		}
		if err != nil {
			l.lost()
			return
		}
	}
}

func (l *Line) write(conn io.Writer) {
	for {
		select {
		case data := <-l.out:
			if _, err := conn.Write(data); err != nil {
				l.lost()
			}
		case <-l.life.Done():
			return
		}
	}
}

func (l *Line) lost() {
	how := "its cable at %s was unplugged, or it restarted"
	if l.place.Port == "" {
		how = "its connection at %s ended: it restarted, left the network, or took another client"
	}
	l.end(apierr.Unavailable.Errorf(how, l.place))
}

// Ended is closed once the line is lost or closed.
func (l *Line) Ended() <-chan struct{} { return l.life.Done() }

// Close frees the port.
func (l *Line) Close() {
	l.end(apierr.State.Errorf("%s is closed", l.place))
	l.running.Wait()
}
