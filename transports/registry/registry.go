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
	"github.com/meshbenchd/meshbench/transports/pty"
	"github.com/meshbenchd/meshbench/transports/tcp"
)

var byKind = map[pb.EndpointKind]transports.Transport{
	pb.EndpointKind_ENDPOINT_KIND_TCP:    tcp.Transport,
	pb.EndpointKind_ENDPOINT_KIND_SERIAL: pty.Transport,
	pb.EndpointKind_ENDPOINT_KIND_BLE:    ble.Transport,
}

// For returns the transport of a kind, or the zero Transport for a kind that Prepare refuses.
func For(kind pb.EndpointKind) transports.Transport { return byKind[kind] }

// Prepare checks a request with the transport that it names.
func Prepare(r transports.Request) (transports.Opening, error) {
	transport, known := byKind[r.GetKind()]
	switch {
	case !known:
		return transports.Opening{}, apierr.Invalid.Errorf("kind %d is none of %s", r.GetKind(), kinds())
	case !transport.Network && (r.GetListen() != "" || r.GetMdns()):
		return transports.Opening{}, apierr.Invalid.Errorf(
			"listen and mdns are for TCP endpoints, not for %s", codec.Word(r.GetKind()))
	}
	return transport.Prepare(r)
}

func kinds() string {
	var words []string
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		words = append(words, codec.Word(kind))
	}
	return strings.Join(words, ", ")
}
