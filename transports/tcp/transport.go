package tcp

import (
	"cmp"
	"errors"
	"net"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/transports"
	"github.com/meshbenchd/meshbench/transports/mdns"
)

// Transport serves at the address that is asked for, or else at the node's last, or else at a free port.
var Transport = transports.Transport{Listens: true, Network: true, Prepare: prepare}

func prepare(r transports.Request) (transports.Opening, error) {
	announcement := r.Device.Announcement
	if r.GetMdns() && announcement.Service == "" {
		return transports.Opening{}, apierr.Unsupported.Errorf(
			"%s apps do not look for radios by mDNS; leave it out, and give the app the address", r.Device.Protocol)
	}
	addr := cmp.Or(r.GetListen(), r.Previous)
	open := func(h transports.Handler) (transports.Endpoint, error) {
		plain, err := Listen(addr, h)
		if err != nil || !r.GetMdns() {
			return plain, err
		}
		service := mdns.Service{Name: r.Device.Name, Type: announcement.Service, Text: announcement.Text}
		announced, err := mdns.Announce(plain, service)
		if err != nil {
			return nil, errors.Join(err, plain.Close())
		}
		return announced, nil
	}
	return transports.Opening{Open: open, Reuses: SamePort(addr, r.Previous)}, nil
}

// SamePort reports whether two addresses, as Bind takes them, name one port.
func SamePort(a, b string) bool {
	_, first, _ := net.SplitHostPort(a) // Bind explains an address that cannot be split
	_, second, _ := net.SplitHostPort(b)
	return first != "" && first == second
}
