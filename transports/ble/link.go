package ble

import (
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

	"github.com/meshbenchd/meshbench/transports"
	"github.com/meshbenchd/meshbench/transports/ble/bluez"
)

// maxWaiting is how many frames may wait each way.
const maxWaiting = 4096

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

	frames  *transports.Unframer
	mailbox chan []byte // frames for the app to fetch, where the profile has a doorbell
	rung    atomic.Uint32

	mu      sync.Mutex
	fetched []byte // the last frame fetched, which a long read takes in parts
}

func newLink(r *registration, device dbus.ObjectPath) *link {
	l := &link{
		r: r, device: device, gone: make(chan struct{}), frames: transports.NewUnframer(r.p.options.Framing),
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
		l.r.p.handler.Warn(
			fmt.Sprintf("a write from %s was dropped, since %d were waiting for the node", bluez.Address(l.device), maxWaiting),
		)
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

func (l *link) WriteAll(writes [][]byte) error { return l.frames.Each(writes, l.deliver) }

func (l *link) deliver(token, value []byte) error {
	if err := l.writing.Err(); err != nil {
		return err
	}
	value = l.fit(token, value)
	if l.r.p.options.Profile.Doorbell == "" {
		return l.r.notify(fromNodePath, value)
	}
	select {
	case l.mailbox <- bytes.Clone(value):
	case <-l.writing.Done():
		return l.writing.Err()
	}
	l.rung.Add(1)
	return l.r.notify(doorbellPath, l.rings())
}

// fit cuts a frame to the link, and reports one that it or BlueZ cuts.
func (l *link) fit(token, value []byte) []byte {
	p := l.r.p
	agreed := int(cmp.Or(l.mtu.Load(), maxMTU))
	kept, why := Cut(p.options.Profile, value, min(agreed, int(cmp.Or(p.mtu.Load(), maxMTU))))
	if room := agreed - longHeader; why == "" && p.options.Profile.Doorbell == "" && len(value) > room {
		why = fmt.Sprintf("is cut to %d at MTU %d if the client is BlueZ; %s", room, agreed, needs(value))
	}
	if why != "" {
		p.cut.Add(1)
		p.handler.Warn(CutWarning(p.options.Framing, token, value, why))
	}
	return kept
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
		l.r.bus.Object(bluez.Name, l.device).
			Go(bluez.Device+".Disconnect", dbus.FlagNoAutoStart|dbus.FlagNoReplyExpected, nil)
	}
}
