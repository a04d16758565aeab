package model

import (
	"math"
	"slices"

	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// trace adds this hop to a traceroute, after marks for the relays that could not read it.
// It reports whether the packet goes any further.
func (n *node) trace(a *arrival) bool {
	const room = wire.MaxHops + 1
	route := wire.Payload[mt.RouteDiscovery](a.data, mt.Port_PORT_TRACEROUTE)
	if route == nil || max(len(route.Route), len(route.SnrTowards), len(route.RouteBack), len(route.SnrBack)) > room {
		return false
	}
	relays, snrs := &route.Route, &route.SnrTowards
	if a.data.RequestId != 0 {
		relays, snrs = &route.RouteBack, &route.SnrBack
		n.learnTrace(a, route.Route)
	}
	hops, known := a.hops()
	for len(*relays) < hops {
		*relays = append(*relays, wire.Broadcast)
	}
	for known && len(*snrs) < len(*relays) {
		*snrs = append(*snrs, math.MinInt8)
	}
	if len(*snrs) < room {
		*snrs = append(*snrs, int32(4*a.signal.SNR))
	}
	if a.To != n.num && len(*relays) < room {
		*relays = append(*relays, n.num)
	}
	n.rewrite(a, route)
	return true
}

// learnTrace takes the node after this one on an answered traceroute as the way to all that lie beyond.
func (n *node) learnTrace(answer *arrival, route []uint32) {
	place := slices.Index(route, n.num)
	if answer.To == n.num {
		place = -1
	} else if place < 0 {
		return
	}
	beyond := append(slices.Clone(route[place+1:]), answer.From)
	if beyond[0] == wire.Broadcast {
		return
	}
	for _, num := range beyond {
		n.db.route(num, wire.LastByte(beyond[0]))
	}
}
