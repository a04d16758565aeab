// Package httpapi serves a Meshtastic node through the HTTP API of its firmware. As on a radio, all clients share one
// queue. They count as one app, which is attached from its first request until the node restarts or throws it off.
package httpapi

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/transports"
	"github.com/meshbenchd/meshbench/transports/web"
)

// Transport serves at http://HOST:PORT.
var Transport = transports.Transport{Listens: true, Web: true, Prepare: prepare}

const (
	// maxBody is the size of the firmware's buffer for one ToRadio.
	maxBody = 512
	schema  = "https://raw.githubusercontent.com/meshtastic/protobufs/master/meshtastic/mesh.proto"
)

type endpoint struct {
	*transports.ClientSlot
	*web.Server
	device transports.Device

	mu          sync.Mutex
	app         *conn // nil until a request attaches it
	unreachable bool
}

func prepare(r transports.Request) (transports.Opening, error) {
	if r.Device.Protocol != "meshtastic" {
		return transports.Opening{}, apierr.Unsupported.Errorf(
			"http is the API of Meshtastic's firmware, and %s runs %s; for a browser, serve it over ws",
			r.Device.Name, r.Device.Protocol)
	}
	return web.Prepare(r, "http", func(server *web.Server, h transports.Handler) transports.Endpoint {
		e := &endpoint{ClientSlot: transports.NewClientSlot(h), Server: server, device: r.Device}
		e.Set(r.Device.Conditions)
		routes := http.NewServeMux()
		routes.HandleFunc("GET /{$}", e.greet)
		routes.HandleFunc("PUT /api/v1/toradio", protobuf(e.toRadio))
		routes.HandleFunc("GET /api/v1/fromradio", protobuf(e.fromRadio))
		routes.HandleFunc("OPTIONS /api/v1/toradio", protobuf(noContent))
		routes.HandleFunc("OPTIONS /api/v1/fromradio", protobuf(noContent))
		server.Serve(e.whileReachable(routes))
		return e
	})
}

func (e *endpoint) whileReachable(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		e.mu.Lock()
		unreachable := e.unreachable
		e.mu.Unlock()
		if unreachable {
			web.Abort(r)
		}
		next.ServeHTTP(w, r)
	}
}

func protobuf(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/x-protobuf")
		w.Header().Set("X-Protobuf-Schema", schema)
		next(w, r)
	}
}

func noContent(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }

func (e *endpoint) greet(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	fmt.Fprintf(w, "The meshbench node %s. Its API is /api/v1/toradio and /api/v1/fromradio.\n", e.device.Name)
}

func (e *endpoint) toRadio(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		reason := fmt.Sprintf("a body of over %d bytes is refused; send one ToRadio, without a header", maxBody)
		e.Refuse(w, http.StatusRequestEntityTooLarge, reason)
		return
	}
	if err == nil && len(body) > 0 {
		err = e.attach(r).put(e.device.Framing.Wrap(body, true))
	}
	if err != nil {
		web.Abort(r)
	}
}

// fromRadio gives the next frame, or with all=true every one, joined. The body is empty if none waits.
func (e *endpoint) fromRadio(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodHead {
		return // which must not cost a frame
	}
	app, all := e.attach(r), r.URL.Query().Get("all") == "true"
	for {
		frame := app.take()
		_, err := w.Write(frame)
		if err != nil || frame == nil || !all {
			return
		}
	}
}

// attach returns the app's connection, which it makes if there is none.
func (e *endpoint) attach(r *http.Request) *conn {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.app == nil {
		e.app = newConn(e.device.Framing)
		e.Admit(r.RemoteAddr, e.app)
	}
	return e.app
}

// Reset implements transports.Endpoint. The queue is lost, and the next request attaches the app anew.
func (e *endpoint) Reset() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.app = nil
	e.ClientSlot.Reset()
}

// Set implements transports.Endpoint. A node that is off answers no request.
func (e *endpoint) Set(c transports.Conditions) {
	e.mu.Lock()
	defer e.mu.Unlock()
	unreachable := c.Refuse || c.Off
	if unreachable || e.unreachable { // the slot has hung up on whoever came in between
		e.app = nil
	}
	e.unreachable = unreachable
	e.ClientSlot.Set(transports.Conditions{Refuse: unreachable})
}

// Close implements transports.Endpoint.
func (e *endpoint) Close() error {
	e.Stop()
	e.Shut()
	return nil
}
