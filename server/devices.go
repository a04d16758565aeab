package server

import (
	"encoding/json"
	"io"
	"net/http"

	"github.com/meshbenchd/meshbench/internal/devices"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/session"
	"github.com/meshbenchd/meshbench/transports/web"
)

// devicesScript is for any page to load. It is the same for everyone, and holds no address and no secret.
func devicesScript(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	w.Header().Set("Access-Control-Allow-Origin", "*")
	w.Header().Set("Cross-Origin-Resource-Policy", "cross-origin")
	w.Header().Set("Cache-Control", "no-cache")
	_, _ = io.WriteString(w, devices.Script) // the page has gone
}

func endpointsOf(st *session.State) ([]*pb.Endpoint, error) { return st.Links.Endpoints(), nil }

// listDevices tells a page the addresses of the ws endpoints that would let it in, and of no others.
func (s *Server) listDevices(w http.ResponseWriter, r *http.Request) {
	origin, addrs := r.Header.Get("Origin"), []string{}
	for _, each := range s.sessions.list() {
		endpoints, _ := session.Read(r.Context(), each, endpointsOf) // one that has just ended has none
		for _, e := range endpoints {
			allowed, _ := web.ParseOrigins(e.GetAllowOrigins()) // they were checked when it was served
			if e.GetKind() == pb.EndpointKind_ENDPOINT_KIND_WS && allowed.Allow(origin) {
				addrs = append(addrs, e.GetAddr())
			}
		}
	}
	if len(addrs) > 0 || web.Origins(nil).Allow(origin) {
		w.Header().Set("Access-Control-Allow-Origin", origin)
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	_ = json.NewEncoder(w).Encode(addrs) // the page has gone
}
