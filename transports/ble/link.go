package ble

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/meshbenchd/meshbench/transports/ble/bluez"
)

const (
	minMTU = 23
	// A notification's header is 3 bytes, or 5 for a client that takes several in one packet, as BlueZ does.
	// Nothing tells a peripheral which it is.
	header, longHeader = 3, 5
	// maxWaiting is how many frames may wait each way.
	maxWaiting = 4096
)

// link is one device's connection, as a transports.Conn: it turns a stream into GATT operations and back.
type link struct {
	r      *registration
	device dbus.ObjectPath
	mtu    atomic.Int32

	life, writing    context.Context
	end, stopWriting context.CancelFunc
	gone             chan struct{} // closed once the device has disconnected

	inbox  chan []byte // frames from the app, with the stream's header
	unread []byte      // the rest of the one being read

	split   bufio.SplitFunc
	partial []byte      // the start of a frame for the app
	mailbox chan []byte // frames for the app to fetch, where the profile has a doorbell
	rung    atomic.Uint32

	mu      sync.Mutex
	fetched []byte // the last frame fetched, which a long read takes in parts
}

func newLink(r *registration, device dbus.ObjectPath) *link {
	l := &link{
		r: r, device: device, gone: make(chan struct{}), split: r.p.options.Framing.Split(false),
		inbox: make(chan []byte, maxWaiting), mailbox: make(chan []byte, maxWaiting),
	}
	l.life, l.end = context.WithCancel(context.Background())
	l.writing, l.stopWriting = context.WithCancel(l.life)
	return l
}

// wrote takes one write of the app's.
func (l *link) wrote(value []byte) {
	if l.life.Err() != nil || len(value) == 0 {
		return
	}
	select {
	case l.inbox <- l.r.p.options.Framing.Wrap(value, true):
	default:
		l.r.p.handler.Warn(fmt.Sprintf("a write from %s was dropped, since %d were waiting for the node", bluez.Address(l.device), maxWaiting))
	}
}

func (l *link) Read(buf []byte) (int, error) {
	if len(l.unread) == 0 {
		select {
		case l.unread = <-l.inbox:
		case <-l.life.Done():
			if len(l.inbox) == 0 {
				return 0, io.EOF
			}
			l.unread = <-l.inbox
		}
	}
	n := copy(buf, l.unread)
	l.unread = l.unread[n:]
	return n, nil
}

// WriteAll sends each whole frame without its header. Other bytes go as they are, so that faults reach the app.
func (l *link) WriteAll(writes [][]byte) error {
	for _, data := range writes {
		l.partial = append(l.partial, data...)
		for len(l.partial) > 0 {
			n, token, err := l.split(l.partial, false)
			if err != nil {
				return err
			}
			if n == 0 {
				break
			}
			l.partial = l.partial[n:]
			if err := l.deliver(token); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *link) deliver(token []byte) error {
	p := l.r.p
	value, framed := p.options.Framing.Unwrap(token, false)
	if !framed {
		value = token
	}
	if err := l.writing.Err(); err != nil || len(value) == 0 {
		return err
	}
	if p.options.Profile.Doorbell == "" {
		return l.r.notify(fromNodePath, l.fit(token, value))
	}
	if len(value) > bluez.MaxValue { // a read takes as many packets as it needs, whatever the MTU
		l.report(token, value, "is cut to the %d that a characteristic holds", bluez.MaxValue)
	}
	select {
	case l.mailbox <- bytes.Clone(value[:min(len(value), bluez.MaxValue)]):
	case <-l.writing.Done():
		return l.writing.Err()
	}
	l.rung.Add(1)
	return l.r.notify(doorbellPath, l.rings())
}

// fit cuts a notification to the MTU, and reports one that it or BlueZ cuts.
func (l *link) fit(token, value []byte) []byte {
	real := int(cmp.Or(l.mtu.Load(), bluez.MaxValue+longHeader))
	mtu := real
	if limit := int(l.r.p.mtu.Load()); limit > 0 {
		mtu = min(mtu, max(limit, minMTU))
	}
	switch room := min(mtu-header, bluez.MaxValue); {
	case len(value) > room:
		l.report(token, value, "is cut to %d at MTU %d; the app needs an MTU of %d", room, mtu, len(value)+longHeader)
		return value[:room]
	case len(value) > real-longHeader:
		l.report(token, value, "is cut to %d at MTU %d if the client is BlueZ; the app needs an MTU of %d", real-longHeader, real, len(value)+longHeader)
	}
	return value
}

func (l *link) report(token, value []byte, format string, args ...any) {
	p := l.r.p
	p.cut.Add(1)
	name := cmp.Or(p.options.Framing.Name(token, false), "text")
	p.handler.Warn(fmt.Sprintf("a frame of %d bytes (%s) %s", len(value), name, fmt.Sprintf(format, args...)))
}

// rings returns the doorbell's value: how many frames have been put in the mailbox.
func (l *link) rings() []byte { return binary.LittleEndian.AppendUint32(nil, l.rung.Load()) }

// fetch returns the next frame in the mailbox, which is empty if there is none, or else the last one again.
func (l *link) fetch(next bool) []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	if next {
		select {
		case l.fetched = <-l.mailbox:
		default:
			l.fetched = nil
		}
	}
	return l.fetched
}

func (l *link) SetWriteDeadline(t time.Time) error {
	time.AfterFunc(time.Until(t), l.stopWriting)
	return nil
}

// Hangup asks BlueZ to end the link, which would otherwise outlast the service. That takes two seconds; see gone.
func (l *link) Hangup(bool) {
	if l.life.Err() == nil {
		l.end()
		l.r.bus.Object(bluez.Name, l.device).Go(bluez.Device+".Disconnect", dbus.FlagNoAutoStart|dbus.FlagNoReplyExpected, nil)
	}
}
