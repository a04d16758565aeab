package model

import (
	"cmp"
	"time"

	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// positioning is the state of the node's position broadcasts.
type positioning struct {
	// located says that the app has given a position since the start.
	located bool
	// shared is the position in the last regular broadcast, and sharedAt its time.
	shared   *mt.Position
	sharedAt time.Duration
	// lastPosition is the id of the last broadcast.
	lastPosition uint32
	repliedAt    time.Duration
}

// The firmware looks at its position at these times.
const firstPositionTurn, positionPeriod = 45 * time.Second, 5 * time.Second

// Bits of position_flags.
const (
	withAltitude = 1 << 0
	withSeaLevel = 1 << 1
	withDOP      = 1 << 3
	withSats     = 1 << 5
	withHeading  = 1 << 8
	withSpeed    = 1 << 9
)

// Values of location_source.
const typedIn, ownReceiver = 1, 2

func tracks(role mt.Role) bool {
	return role == mt.Role_ROLE_TRACKER || role == mt.Role_ROLE_TAK_TRACKER
}

func placed(p *mt.Position) bool { return p.GetLatitudeI() != 0 || p.GetLongitudeI() != 0 }

// planPosition sets the position job for its first turn from a time on.
func (n *node) planPosition(from time.Duration) {
	first := firstPositionTurn
	if tracks(n.device().Role) {
		first = 0
	}
	n.due[sendPosition] = turnFrom(from, first, positionPeriod)
}

// sharePosition is the job that broadcasts the position: at an interval, and sooner once the node has moved.
func (n *node) sharePosition() {
	config, here := n.position(), n.db.own.Position
	if !placed(here) || !config.FixedPosition && !n.located {
		return
	}
	interval := n.interval(config.PositionBroadcastSecs)
	due, next := n.overdue(n.sharedAt, interval), interval
	if n.moved() {
		pause := n.interval(cmp.Or(config.BroadcastSmartMinimumIntervalSecs, 30))
		due, next = due || n.now >= n.sharedAt+pause, min(next, pause)
	}
	if due && (n.quiet(politeUse) || tracks(n.device().Role) && n.quiet(mostUse)) {
		n.shared, n.sharedAt = here, n.now
		n.noteSent(mt.Port_PORT_POSITION)
		n.broadcastPosition()
	}
	if next == interval {
		// The crowd may shrink meanwhile, so the job looks again in a minute at most.
		next = max(interval, min(n.stretch(interval), n.now-n.sharedAt+time.Minute))
	}
	n.planPosition(max(n.sharedAt+next, n.now+1))
}

// moved reports whether the node is far enough from where it last said it was, as its channel would show that.
func (n *node) moved() bool {
	config := n.position()
	if !config.PositionBroadcastSmartEnabled || n.shared == n.db.own.Position {
		return false
	}
	blurred := func(p *mt.Position) rf.Position {
		p = wire.Blur(cmp.Or(p, &mt.Position{}), n.precision(n.positionSlot()))
		return rf.At(float64(p.GetLatitudeI())/1e7, float64(p.GetLongitudeI())/1e7)
	}
	metres := 1000 * blurred(n.shared).DistanceKm(blurred(n.db.own.Position))
	return metres >= float64(cmp.Or(config.BroadcastSmartMinimumDistance, 100))
}

func (n *node) precision(slot uint32) uint32 {
	if slot >= wire.MaxChannels {
		return 0
	}
	return n.settings.Channels[slot].GetSettings().GetModuleSettings().GetPositionPrecision()
}

// positionSlot returns the first channel that shares positions, or one past the last.
func (n *node) positionSlot() (slot uint32) {
	for slot < wire.MaxChannels && n.precision(slot) == 0 {
		slot++
	}
	return slot
}

func (n *node) broadcastPosition() {
	n.cancel(wire.Key(n.num, n.lastPosition))
	slot, priority := n.positionSlot(), uint32(background)
	if tracks(n.device().Role) {
		priority = reliable
	}
	if data := n.positionFor(slot); data != nil {
		n.lastPosition = n.publish(slot, data, priority)
	}
}

// positionFor returns the node's position as a channel shares it, or nil.
func (n *node) positionFor(slot uint32) *mt.Data {
	here, config := n.db.own.Position, n.position()
	if !placed(here) || n.precision(slot) == 0 {
		return nil
	}
	p := &mt.Position{
		LatitudeI: new(here.GetLatitudeI()), LongitudeI: new(here.GetLongitudeI()), LocationSource: here.LocationSource,
	}
	if n.source == appSource {
		p.Time = n.date()
	}
	if config.FixedPosition {
		p.LocationSource = typedIn
	}
	if config.PositionFlags&(withAltitude|withSeaLevel) == withAltitude|withSeaLevel {
		p.Altitude = new(here.GetAltitude())
	}
	if config.PositionFlags&withSpeed != 0 {
		p.GroundSpeed = new(here.GetGroundSpeed())
	}
	if config.PositionFlags&withHeading != 0 {
		p.GroundTrack = new(here.GetGroundTrack())
	}
	return wire.Carry(mt.Port_PORT_POSITION, wire.Blur(p, n.precision(slot)))
}

// answerPosition answers one request in three minutes.
func (n *node) answerPosition(a *arrival) (data *mt.Data, declined bool) {
	if n.now < n.repliedAt+3*time.Minute && n.device().Role != mt.Role_ROLE_LOST_AND_FOUND {
		return nil, true
	}
	data = n.positionFor(a.slot)
	if data != nil {
		n.repliedAt = n.now
	}
	return data, false
}

// readPosition takes in a position, whoever it is for, and reports whether the packet goes any further.
func (n *node) readPosition(a *arrival) bool {
	p := wire.Payload[mt.Position](a.data, mt.Port_PORT_POSITION)
	if p == nil || a.From == n.num && !a.fromApp {
		return false
	}
	if a.fromApp && n.position().FixedPosition {
		return true
	}
	switch {
	case a.slot != n.primary():
	case a.fromApp && n.source < appSource:
		n.setDate(p.Time, appSource)
	case !a.fromApp && n.source == noSource && p.LocationSource >= ownReceiver:
		n.setDate(p.Time, meshSource)
	}
	if !a.fromApp {
		info := n.db.entry(a.From)
		info.Position = updated(info.Position, p)
	} else if placed(p) {
		n.locate(p)
	}
	return true
}

// locate takes the node's own position from its app.
func (n *node) locate(p *mt.Position) {
	n.db.own.Position, n.located = bare(p), true
	n.planPosition(n.now + 1)
}

// updated returns a node's stored position after news, which may be only a time, or lack one.
func updated(old, news *mt.Position) *mt.Position {
	p := storedPosition(news)
	if news.Time != 0 && !placed(news) && news.LocationSource == 0 {
		p = storedPosition(old)
	}
	p.Time = cmp.Or(news.Time, old.GetTime())
	return p
}

// storedPosition returns as much of a position, which may be nil, as the node database has room for.
func storedPosition(p *mt.Position) *mt.Position {
	unlessZero := func(value int32) *int32 {
		if value == 0 {
			return nil
		}
		return &value
	}
	return &mt.Position{
		LatitudeI: unlessZero(p.GetLatitudeI()), LongitudeI: unlessZero(p.GetLongitudeI()),
		Altitude: unlessZero(p.GetAltitude()), Time: p.GetTime(), LocationSource: p.GetLocationSource(),
	}
}

// blur cuts a position that is to be sent to what its channel shares, and reports whether it could be read.
func (n *node) blur(data *mt.Data, slot uint32) bool {
	p := wire.Payload[mt.Position](data, mt.Port_PORT_POSITION)
	switch bits := n.precision(slot); {
	case p == nil:
		return false
	case bits == 0:
		data.Payload = wire.Marshal(&mt.Position{Time: p.Time})
	default:
		data.Payload = wire.Marshal(wire.Blur(p, bits))
	}
	return true
}
