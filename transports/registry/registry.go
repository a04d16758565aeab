// Package registry is the table of transports.
package registry

import (
	"maps"
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports"
	"github.com/meshbenchd/meshbench/transports/ble"
	"github.com/meshbenchd/meshbench/transports/httpapi"
	"github.com/meshbenchd/meshbench/transports/pty"
	"github.com/meshbenchd/meshbench/transports/tcp"
	"github.com/meshbenchd/meshbench/transports/ws"
)

var byKind = map[pb.EndpointKind]transports.Transport{
	pb.EndpointKind_ENDPOINT_KIND_TCP:    tcp.Transport,
	pb.EndpointKind_ENDPOINT_KIND_SERIAL: pty.Transport,
	pb.EndpointKind_ENDPOINT_KIND_BLE:    ble.Transport,
	pb.EndpointKind_ENDPOINT_KIND_WS:     ws.Transport,
	pb.EndpointKind_ENDPOINT_KIND_HTTP:   httpapi.Transport,
}

// For returns the transport of a kind, or the zero Transport for a kind that Prepare refuses.
func For(kind pb.EndpointKind) transports.Transport { return byKind[kind] }

// Prepare checks a request with the transport that it names.
func Prepare(r transports.Request) (transports.Opening, error) {
	transport, known := byKind[r.GetKind()]
	switch {
	case !known:
		all := kinds(func(transports.Transport) bool { return true })
		return transports.Opening{}, apierr.Invalid.Errorf("kind %d is none of %s", r.GetKind(), all)
	case !transport.Listens && r.GetListen() != "":
		return misplaced(r, "listen", func(t transports.Transport) bool { return t.Listens })
	case !transport.Network && r.GetMdns():
		return misplaced(r, "mdns", func(t transports.Transport) bool { return t.Network })
	case !transport.Web && len(r.GetAllowOrigins()) > 0:
		return misplaced(r, "allow-origin", func(t transports.Transport) bool { return t.Web })
	}
	return transport.Prepare(r)
}

// misplaced refuses an option that only other transports take.
func misplaced(r transports.Request, option string, takes func(transports.Transport) bool) (transports.Opening, error) {
	return transports.Opening{}, apierr.Invalid.Errorf(
		"%s is for %s endpoints, not for %s", option, kinds(takes), codec.Word(r.GetKind()))
}

func kinds(chosen func(transports.Transport) bool) string {
	var words []string
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		if chosen(byKind[kind]) {
			words = append(words, codec.Word(kind))
		}
	}
	return strings.Join(words, ", ")
}
