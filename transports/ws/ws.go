// Package ws serves a node over WebSocket. At any path but those below, binary messages carry the node's own stream.
//
// The devices script, which gives a page navigator.serial and navigator.bluetooth, uses three paths:
//
//	/serial     the same stream, on a connection that outlasts a restart of the node
//	/bluetooth  one frame to a message, without the stream's header, and cut to the MTU
//	/device     server-sent events that describe the node, for as long as it is plugged in
package ws

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/coder/websocket"

	"github.com/meshbenchd/meshbench/transports"
	"github.com/meshbenchd/meshbench/transports/ble"
	"github.com/meshbenchd/meshbench/transports/web"
)

// Transport serves at ws://HOST:PORT. It is a Wire because what a restart ends depends on the client; see Set.
var Transport = transports.Transport{
	Listens: true, Web: true, Wire: true, Prepare: prepare, CheckMTU: ble.Transport.CheckMTU,
}

// way is what a client's connection stands for.
type way int

const (
	network way = iota
	serial
	bluetooth
)

type endpoint struct {
	*transports.ClientSlot
	*web.Server
	handler transports.Handler
	device  transports.Device
	name    string // as Bluetooth advertises it
	cut     atomic.Uint64

	mu         sync.Mutex
	conditions transports.Conditions
	changed    chan struct{} // closed and replaced when they change
	last       *conn         // the client that came last
}

func prepare(r transports.Request) (transports.Opening, error) {
	return web.Prepare(r, "ws", func(server *web.Server, h transports.Handler) transports.Endpoint {
		e := &endpoint{
			ClientSlot: transports.NewClientSlot(h), Server: server, handler: h, device: r.Device, name: ble.AdvertisedName(r),
			conditions: r.Device.Conditions, changed: make(chan struct{}),
		}
		routes := http.NewServeMux()
		routes.Handle("/", e.accept(network))
		routes.Handle("/serial", e.accept(serial))
		routes.HandleFunc("GET /device", e.describe)
		routes.Handle("/bluetooth", e.accept(bluetooth))
		server.Serve(routes)
		return e
	})
}

// reachable reports whether a client can come, or stay, that way. A serial port is there while its node is off.
func reachable(by way, c transports.Conditions) bool { return !c.Refuse && (by == serial || !c.Off) }

func (e *endpoint) accept(by way) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		now, _ := e.watch()
		if !reachable(by, now) {
			web.Abort(r)
		}
		if by == bluetooth && e.device.GATT == nil {
			e.Refuse(w, http.StatusNotFound, "it has a text console, which no app reaches over Bluetooth")
			return
		}
		// The server has checked the origin.
		socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
		if err == nil { // or else Accept has said what was wrong
			e.admit(r.RemoteAddr, newConn(e, by, socket, web.Conn(r)))
		}
	}
}

func (e *endpoint) admit(peer string, c *conn) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !reachable(c.way, e.conditions) {
		c.Hangup(true)
		return
	}
	e.last = c
	e.Admit(peer, c)
	e.checkMTU()
}

// watch returns the conditions, and a channel that is closed when they have changed.
func (e *endpoint) watch() (transports.Conditions, <-chan struct{}) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.conditions, e.changed
}

// Set implements transports.Endpoint. A node that goes off ends every connection but a serial port's.
func (e *endpoint) Set(c transports.Conditions) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.conditions = c
	close(e.changed)
	e.changed = make(chan struct{})
	if e.last != nil && !reachable(e.last.way, c) {
		e.Reset()
	}
	e.checkMTU()
}

// checkMTU keeps a fault that does nothing from going unnoticed.
func (e *endpoint) checkMTU() {
	if mtu := e.conditions.MTU; mtu > 0 && e.last != nil && e.last.way != bluetooth {
		e.Report(fmt.Sprintf("the MTU of %d cuts nothing, since the app has not come by navigator.bluetooth", mtu))
	}
}

// CutFrames implements transports.Endpoint.
func (e *endpoint) CutFrames() uint64 { return e.cut.Load() }

// Close implements transports.Endpoint.
func (e *endpoint) Close() error {
	e.Stop()
	e.Shut()
	return nil
}
