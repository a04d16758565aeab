package session

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports"
	"github.com/meshbenchd/meshbench/transports/ble"
	"github.com/meshbenchd/meshbench/transports/mdns"
)

// blePrefix starts the name that a node is advertised by, unless the request gives one.
const blePrefix = "MSIM-"

// bleState is what a port keeps for BLE from one endpoint to the next.
type bleState struct {
	mtus []int // of the faults in force
}

// bleOpener runs on the loop; the opener that it returns does not.
func (s *Session) bleOpener(m *member, req *pb.ServeRequest) (opener, error) {
	framing := s.protocol.Framing(m.spec.GetRole())
	bluetooth, ok := framing.(nodes.Bluetooth)
	if !ok {
		return nil, apierr.Unsupported.Errorf("%s has a text console, which no app reaches over BLE; serve it over tcp or serial, or serve a companion", m.name())
	}
	options := ble.Options{
		Name:    cmp.Or(req.GetName(), ble.Fit(blePrefix+m.name(), m.announcement().Suffix)),
		Adapter: req.GetAdapter(), Pairing: req.GetPairing(), Battery: m.battery(),
		Profile: ble.Profile(bluetooth.GATT()), Framing: framing, Dir: filepath.Join(s.config.PortDir, ".bluetooth"),
	}
	return func(h transports.Handler) (transports.Endpoint, error) {
		peripheral, err := ble.Serve(context.Background(), options, h)
		if err != nil {
			return nil, err // not a nil pointer in an interface
		}
		return peripheral, nil
	}, nil
}

// announcement is empty where the protocol's apps expect none.
func (m *member) announcement() nodes.Announcement {
	if announcer, ok := m.session.protocol.Framing(m.spec.GetRole()).(nodes.Announcer); ok {
		return announcer.Announce(m.spec)
	}
	return nodes.Announcement{}
}

// announced wraps a TCP opener so that its endpoint is announced by mDNS.
func (s *Session) announced(m *member, open opener) (opener, error) {
	a := m.announcement()
	if a.Service == "" {
		return nil, apierr.Unsupported.Errorf("%s apps do not look for radios by mDNS; leave it out, and give the app the address", s.protocol.Name())
	}
	return func(h transports.Handler) (transports.Endpoint, error) {
		plain, err := open(h)
		if err != nil {
			return nil, err
		}
		endpoint, err := mdns.Announce(plain, mdns.Service{Name: m.name(), Type: a.Service, Text: a.Text})
		if err != nil {
			return nil, errors.Join(err, plain.Close())
		}
		return endpoint, nil
	}, nil
}

// battery returns the node's level, or nil if the bench does not know it.
func (m *member) battery() *uint8 {
	bluetooth, ok := m.session.protocol.Framing(m.spec.GetRole()).(nodes.Bluetooth)
	if !ok || m.isHardware() {
		return nil
	}
	if _, measures := m.node.(nodes.Measurer); !measures {
		return new(bluetooth.BatteryPercent(nil))
	}
	return new(bluetooth.BatteryPercent(m.place.GetReadings()))
}

// setBattery follows a change of the node's readings.
func (m *member) setBattery(r *pb.Readings) {
	if r == nil || r.BatteryMv == nil {
		return
	}
	m.place = proto.CloneOf(m.place)
	m.place.Readings = &pb.Readings{BatteryMv: r.BatteryMv}
	if m.port != nil {
		m.port.tuneBLE()
	}
}

// peripheral returns the port's endpoint if that is BLE, or else nil.
func (p *port) peripheral() (peripheral *ble.Peripheral) {
	if p.line != nil {
		peripheral, _ = p.line.Endpoint.(*ble.Peripheral)
	}
	return peripheral
}

// tuneBLE gives a BLE endpoint the node's battery level, and the least MTU of the faults in force.
func (p *port) tuneBLE() {
	peripheral := p.peripheral()
	if peripheral == nil {
		return
	}
	mtu := 0
	if len(p.mtus) > 0 {
		mtu = slices.Min(p.mtus)
	}
	peripheral.LimitMTU(mtu)
	if level := p.member.battery(); level != nil {
		peripheral.SetBattery(*level)
	}
}

// setMTU is the mtu fault. It must succeed or fail by p.request alone, since a replay has no p.line.
func (p *port) setMTU(size int) (restore func(), err error) {
	bluetooth, ok := p.framing.(nodes.Bluetooth)
	switch {
	case !ok || p.request.GetKind() != pb.EndpointKind_ENDPOINT_KIND_BLE:
		return nil, apierr.State.Errorf("%s is not served over BLE, and no other link has an MTU", p.member.name())
	case bluetooth.GATT().Doorbell != "":
		return nil, apierr.Unsupported.Errorf("%s apps read each frame in as many packets as it takes, so a small MTU would cut nothing; try the bandwidth fault", p.member.session.protocol.Name())
	}
	p.mtus = append(p.mtus, size)
	p.tuneBLE()
	return func() {
		at := slices.Index(p.mtus, size)
		p.mtus = slices.Delete(p.mtus, at, at+1)
		p.tuneBLE()
	}, nil
}
