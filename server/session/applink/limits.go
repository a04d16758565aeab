package applink

import (
	"cmp"
	"slices"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/server/nodefs"
	"github.com/meshbenchd/meshbench/transports"
)

// limits is what the faults in force do to a link's endpoint, so that one that is lifted does not undo another.
type limits struct {
	unplugs    []string // the faults' ids
	refusals   int
	silentCuts int
	mtus       []mtuLimit
}

// mtuLimit is an MTU, and the id of the fault that has set it.
type mtuLimit struct {
	size  int
	fault string
}

// leastMTU returns the one in force, or the zero value.
func (l *limits) leastMTU() mtuLimit {
	if len(l.mtus) == 0 {
		return mtuLimit{}
	}
	return slices.MinFunc(l.mtus, func(a, b mtuLimit) int { return a.size - b.size })
}

// unpluggedBy returns the id of a fault that keeps the endpoint away, or "".
func (l *limits) unpluggedBy() string { return cmp.Or(l.unplugs...) }

// Unplug has the fault with that id keep the endpoint away until replug is called, which brings it back at the
// address that it had.
func (l *Link) Unplug(fault string) (replug func(), err error) {
	wasPlugged := l.Drop()
	if !wasPlugged && len(l.unplugs) == 0 {
		return nil, apierr.State.Errorf("%s is not served, so there is nothing to unplug", l.node.Name())
	}
	l.unplugs = append(l.unplugs, fault)
	return func() {
		at := slices.Index(l.unplugs, fault)
		l.unplugs = slices.Delete(l.unplugs, at, at+1)
		if len(l.unplugs) == 0 && !l.plugged && !l.node.Removed() {
			l.plugged = true
			l.noteServed()
			l.reopen()
		}
	}, nil
}

// Reset throws the client off.
func (l *Link) Reset() {
	if l.endpoint != nil {
		l.endpoint.Reset()
	}
}

// Refuse throws the client off, and turns new ones away until allow is called.
func (l *Link) Refuse() (allow func()) {
	l.refusals++
	l.setConditions()
	return func() {
		l.refusals--
		l.setConditions()
	}
}

// CheckMTU returns an error unless the link has an MTU. It goes by the request alone, as it must in a replay.
func (l *Link) CheckMTU() error {
	check := l.transport().CheckMTU
	if check == nil {
		return apierr.State.Errorf("%s is not served over BLE or ws, and no other link has an MTU", l.node.Name())
	}
	return check(l.device())
}

// LimitMTU has the fault with that id cut frames, until restore is called.
func (l *Link) LimitMTU(fault string, size int) (restore func(), err error) {
	if err := l.CheckMTU(); err != nil {
		return nil, err
	}
	limit := mtuLimit{size, fault}
	l.mtus = append(l.mtus, limit)
	l.setConditions()
	return func() {
		at := slices.Index(l.mtus, limit)
		l.mtus = slices.Delete(l.mtus, at, at+1)
		l.setConditions()
	}, nil
}

// cutByMTU returns what a fault's MTU leaves of a frame toward the app, or nil if the frame fits.
// A client reads the frames of a service that has a doorbell, and a read is never cut.
func (l *Link) cutByMTU(frame []byte) []byte {
	const header = 3 // of a notification
	bluetooth, ok := l.framing.(nodes.Bluetooth)
	if len(l.mtus) == 0 || !ok || l.transport().CheckMTU == nil || bluetooth.GATT().Doorbell != "" {
		return nil
	}
	payload, framed := l.framing.Unwrap(frame, false)
	if room := l.leastMTU().size - header; framed && len(payload) > room {
		return payload[:room]
	}
	return nil
}

// ReadingsChanged implements roster.App.
func (l *Link) ReadingsChanged() { l.setConditions() }

// PowerChanged implements roster.App.
func (l *Link) PowerChanged() { l.setConditions() }

func (l *Link) setConditions() {
	if l.endpoint != nil {
		l.endpoint.Set(l.conditions())
	}
}

func (l *Link) conditions() transports.Conditions {
	c := transports.Conditions{Refuse: l.refusals > 0, MTU: l.leastMTU().size}
	if !l.HalfOpen() && !l.conn.lost() { // or else these would tell the client what it must not learn
		c.Refuse, c.Off = c.Refuse || l.silentCuts > 0, !l.node.Running()
	}
	if bluetooth, ok := l.framing.(nodes.Bluetooth); ok && l.node.Spec().Provisioned {
		c.Battery = new(bluetooth.BatteryPercent(l.node.Readings()))
	}
	return c
}

// device returns the node as a transport shows it to an app.
func (l *Link) device() transports.Device {
	d := transports.Device{
		Name: l.node.Name(), FileName: nodefs.FileName(l.node.Name()),
		Protocol: l.links.Roster.Protocol.Name(), Framing: l.framing, Conditions: l.conditions(),
	}
	if bluetooth, ok := l.framing.(nodes.Bluetooth); ok {
		d.GATT = new(transports.GATT(bluetooth.GATT()))
	}
	if announcer, ok := l.framing.(nodes.Announcer); ok {
		d.Announcement = transports.Announcement(announcer.Announce(l.node.Spec()))
	}
	return d
}
