// Package mdns announces a TCP endpoint on the local network, by DNS-SD over multicast DNS on IPv4
// (RFC 6762 and 6763). It works beside Avahi or Bonjour, and needs neither.
package mdns

import (
	"cmp"
	"net"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/net/ipv4"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/transports"
)

var group = netip.MustParseAddrPort("224.0.0.251:5353")

// Service is what to announce.
type Service struct {
	// Name is for people. The endpoint's address is added to it, so that no two are the same.
	Name string
	// Type is such as "_meshtastic._tcp".
	Type string
	Text []string
}

type announced struct {
	transports.Endpoint
	responders []*responder
	running    sync.WaitGroup
}

// Announce returns an endpoint that is announced until it is closed, on each network that it listens on.
// After an error, e is still open.
func Announce(e transports.Endpoint, s Service) (transports.Endpoint, error) {
	listens, err := netip.ParseAddrPort(e.Addr())
	if err != nil {
		return nil, err
	}
	interfaces, err := net.Interfaces()
	if err != nil {
		return nil, apierr.State.Errorf("cannot list the networks to announce on: %w", err)
	}
	a := &announced{Endpoint: e}
	var failure error
	for _, iface := range interfaces {
		if subnet, ok := subnetOf(iface, listens.Addr()); ok {
			r, err := newResponder(iface, subnet, newZone(s, netip.AddrPortFrom(subnet.Addr(), listens.Port())))
			failure = cmp.Or(failure, err)
			if err == nil {
				a.responders = append(a.responders, r)
				a.running.Go(r.run)
			}
		}
	}
	switch {
	case len(a.responders) > 0:
		return a, nil
	case failure != nil:
		return nil, apierr.State.Errorf("cannot announce by mDNS: %w", failure)
	case listens.Addr().IsLoopback():
		return nil, apierr.Invalid.Errorf(
			"no other device can reach %s, so mDNS has nothing to announce; listen on 0.0.0.0:PORT too, which opens the node to your network",
			listens,
		)
	}
	return nil, apierr.State.Errorf("%s is on no IPv4 network with multicast, so mDNS cannot announce it", listens)
}

// subnetOf returns the address at which others on an interface's network reach a listener.
func subnetOf(iface net.Interface, listens netip.Addr) (netip.Prefix, bool) {
	const fit = net.FlagUp | net.FlagMulticast
	if iface.Flags&(fit|net.FlagLoopback|net.FlagPointToPoint) == fit {
		addrs, _ := iface.Addrs() // one that has just gone has none
		for _, addr := range addrs {
			if subnet, _ := netip.ParsePrefix(
				addr.String(),
			); subnet.Addr().Is4() &&
				(listens.IsUnspecified() || listens == subnet.Addr()) {
				return subnet, true
			}
		}
	}
	return netip.Prefix{}, false
}

func (a *announced) Close() error {
	for _, r := range a.responders {
		_ = r.conn.SetReadDeadline(time.Now()) // which makes it say goodbye
	}
	a.running.Wait()
	return a.Endpoint.Close()
}

// responder speaks for the endpoint on one network.
type responder struct {
	conn   *net.UDPConn
	subnet netip.Prefix
	zone   *zone
}

func newResponder(iface net.Interface, subnet netip.Prefix, z *zone) (*responder, error) {
	hello, err := z.announcement(lifetime)
	if err != nil {
		return nil, err
	}
	conn, err := net.ListenMulticastUDP("udp4", &iface, net.UDPAddrFromAddrPort(group))
	if err != nil {
		return nil, err
	}
	options := ipv4.NewPacketConn(conn)
	err = cmp.Or(options.SetMulticastLoopback(true), options.SetMulticastTTL(255))
	if err == nil {
		_, err = conn.WriteToUDPAddrPort(hello, group)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &responder{conn, subnet, z}, nil
}

func (r *responder) run() {
	defer r.conn.Close()
	again := time.AfterFunc(time.Second, func() { r.announce(lifetime) })
	for buf := make([]byte, 9000); ; {
		n, from, err := r.conn.ReadFromUDPAddrPort(buf)
		if err != nil {
			break
		}
		if !r.subnet.Contains(from.Addr()) {
			continue
		}
		// One that asks from another port is a plain DNS client, which hears only a direct reply.
		plain := from.Port() != group.Port()
		if !plain {
			from = group
		}
		if reply := r.zone.answer(buf[:n], plain); reply != nil {
			_, _ = r.conn.WriteToUDPAddrPort(reply, from) // the asker tries again
		}
	}
	again.Stop()
	r.announce(0)
}

func (r *responder) announce(ttl uint32) {
	if message, err := r.zone.announcement(ttl); err == nil {
		_, _ = r.conn.WriteToUDPAddrPort(message, group) // caches catch up by themselves
	}
}
