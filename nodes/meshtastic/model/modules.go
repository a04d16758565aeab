package model

import (
	"cmp"
	"math"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// The least time between two node infos, and the same after a NAK for want of the key.
const introductionPause, askedPause = 10 * time.Minute, time.Minute

// The use of the channel, in percent, above which a node keeps back what can wait and what should not.
const politeUse, mostUse = 25, 40

func (n *node) quiet(percent float64) bool { return n.channelUse.percent(n.now) < percent }

// broadcast does a job that repeats, and returns the time until its next turn.
func (n *node) broadcast(j job) time.Duration {
	usual := uint32(3600)
	if n.device().Role == mt.Role_ROLE_ROUTER {
		usual = 12 * 3600
	}
	var seconds uint32
	switch telemetry := n.telemetry(); j {
	case announce:
		if n.device().Role != mt.Role_ROLE_CLIENT_HIDDEN && n.dutyLeft(0.5) {
			// Only the first announcement after a start asks the others for theirs.
			n.introduce(wire.Broadcast, n.primary(), n.now < time.Minute, introductionPause)
		}
		seconds = max(cmp.Or(n.device().NodeInfoBroadcastSecs, 3*3600), 3600)
	case sendPosition:
		n.beacon(true, n.positionFor(n.primary()))
		seconds = n.stretch(cmp.Or(n.position().PositionBroadcastSecs, usual))
	case sendBattery:
		n.beacon(telemetry.DeviceTelemetryEnabled, n.batteryData())
		seconds = n.stretch(cmp.Or(telemetry.DeviceUpdateInterval, usual))
	case sendWeather:
		n.beacon(telemetry.EnvironmentMeasurementEnabled, n.weatherData())
		seconds = n.stretch(cmp.Or(telemetry.EnvironmentUpdateInterval, usual))
	case reportMetrics:
		n.report(n.batteryData())
		seconds = 60
	case reportStats:
		n.report(n.statsData())
		seconds = 15 * 60
	}
	return time.Duration(seconds) * time.Second
}

// stretch lengthens an interval for each node beyond 40 that is online, the more the slower the modem.
// Routers, and the nodes that are there to report, keep theirs.
func (n *node) stretch(seconds uint32) uint32 {
	const crowd = 40
	role := n.device().Role
	if routes(role) || role == mt.Role_ROLE_SENSOR || role == mt.Role_ROLE_TRACKER || role == mt.Role_ROLE_TAK_TRACKER {
		return seconds
	}
	each := float64(n.tuned.Symbols(1)) / float64(100*time.Millisecond)
	return uint32(min(float64(seconds)*(1+each*float64(max(n.online(), crowd)-crowd)), math.MaxInt32/1000))
}

// online counts the nodes that were heard in the last two hours, and this one.
func (n *node) online() uint32 {
	count, date := uint32(1), n.date()
	for _, p := range n.db.peers {
		count += bit(p.LastHeard+2*3600 > date)
	}
	return count
}

// beacon sends everyone something that can wait for its next turn if the air is busy.
func (n *node) beacon(enabled bool, data *mt.Data) {
	if enabled && data != nil && n.device().Role != mt.Role_ROLE_CLIENT_HIDDEN && n.quiet(politeUse) && n.dutyLeft(0.5) {
		p := n.originate(wire.Broadcast, n.primary(), data)
		p.Priority = background
		n.send(p)
	}
}

// report gives the app the node's own readings, which do not go on air.
func (n *node) report(data *mt.Data) {
	p := n.originate(wire.Broadcast, 0, data)
	p.RxTime, p.Priority = n.date(), background
	n.toApp(p)
}

// introduce sends the node's names and key, unless it has done so within the pause.
func (n *node) introduce(to, slot uint32, ask bool, pause time.Duration) {
	if data := n.ownerData(pause); data != nil {
		data.WantResponse = ask && n.device().Role != mt.Role_ROLE_SENSOR && n.device().Role != mt.Role_ROLE_TRACKER
		p := n.originate(to, slot, data)
		if pause == introductionPause {
			p.Priority = background
		}
		n.send(p)
	}
}

func (n *node) ownerData(pause time.Duration) *mt.Data {
	if n.now < n.announced+pause || !n.quiet(mostUse) {
		return nil
	}
	n.announced = n.now
	return wire.Carry(mt.Port_PORT_NODEINFO, n.settings.Owner)
}

// here returns the node's position, or nil.
func (n *node) here() *mt.Position {
	position := proto.CloneOf(cmp.Or(n.settings.FixedPosition, n.fromPhone))
	if position != nil {
		position.Time = n.date()
	}
	return position
}

// notePosition takes the position and the time that an app sends, as a node without a receiver does.
func (n *node) notePosition(data *mt.Data) {
	position := wire.Payload[mt.Position](data, mt.Port_PORT_POSITION)
	if n.bootDate == 0 {
		n.setDate(position.GetTime())
	}
	if position != nil && position.LatitudeI != nil {
		n.fromPhone = bare(position)
	}
}

func (n *node) positionFor(slot uint32) *mt.Data {
	if n.channels.At(slot) == nil {
		return nil
	}
	position, bits := n.here(), n.settings.Channels[slot].GetSettings().GetModuleSettings().GetPositionPrecision()
	if position == nil || bits == 0 {
		return nil
	}
	return wire.Carry(mt.Port_PORT_POSITION, wire.Blur(position, bits))
}

func (n *node) metrics() *mt.DeviceMetrics {
	m := wire.Battery(n.readings.GetBatteryMv())
	m.ChannelUtilization, m.AirUtilTx = new(float32(n.channelUse.percent(n.now))), new(float32(n.ownUse.percent(n.now)))
	m.UptimeSeconds = new(n.uptime())
	return m
}

func (n *node) batteryData() *mt.Data { return wire.BatteryData(n.date(), n.metrics()) }

func (n *node) weatherData() *mt.Data { return wire.WeatherData(n.date(), n.readings) }

func (n *node) statsData() *mt.Data {
	s, m := n.stats, n.metrics()
	s.UptimeSeconds, s.ChannelUtilization, s.AirUtilTx = n.uptime(), m.GetChannelUtilization(), m.GetAirUtilTx()
	s.NumTotalNodes, s.NumOnlineNodes = uint32(len(n.db.peers))+1, n.online()
	return wire.Carry(mt.Port_PORT_TELEMETRY, &mt.Telemetry{Time: n.date(), Variant: &mt.Telemetry_LocalStats{LocalStats: s}})
}

// answer acts on a packet for this node or for everyone, and returns what goes back, or nil.
func (n *node) answer(a *arrival) *mt.Data {
	var data *mt.Data
	switch port := a.data.GetPortnum(); {
	case port == mt.Port_PORT_ADMIN && a.To == n.num:
		data = n.administer(a)
	case !a.data.GetWantResponse():
	case port == mt.Port_PORT_NODEINFO:
		data = n.ownerData(introductionPause)
	default:
		if data = n.lookUp(a); data == nil && a.To == n.num {
			data = wire.Verdict(a.ID, mt.Reason_REASON_NO_RESPONSE)
		}
	}
	if data != nil {
		data.RequestId = a.ID
	}
	return data
}

// lookUp returns what a request asks for, or nil if the node does not have it.
func (n *node) lookUp(a *arrival) *mt.Data {
	switch request := wire.Payload[mt.Telemetry](a.data, mt.Port_PORT_TELEMETRY); {
	case a.data.Portnum == mt.Port_PORT_POSITION:
		return n.positionFor(a.slot)
	case a.data.Portnum == mt.Port_PORT_TRACEROUTE:
		return &mt.Data{Portnum: a.data.Portnum, Payload: a.data.Payload}
	case request.GetDeviceMetrics() != nil:
		return n.batteryData()
	case request.GetEnvironmentMetrics() != nil:
		return n.weatherData()
	case request.GetLocalStats() != nil:
		return n.statsData()
	}
	return nil
}

// quarters returns an SNR as the chip reports it: in quarters of a dB, in a signed byte.
func quarters(snr rf.DB) rf.DB { return rf.DB(min(max(math.Round(float64(snr)*4), -127), 127)) }

// trace adds this hop to a traceroute, after marks for the relays that could not read it.
func (n *node) trace(a *arrival) {
	route := wire.Payload[mt.RouteDiscovery](a.data, mt.Port_PORT_TRACEROUTE)
	if route == nil {
		return
	}
	relays, snrs := &route.Route, &route.SnrTowards
	if a.data.RequestId != 0 {
		relays, snrs = &route.RouteBack, &route.SnrBack
	}
	if len(*relays) > wire.MaxHops || len(*snrs) > wire.MaxHops {
		return
	}
	for hops, _ := a.Hops(); len(*relays) < hops; {
		*relays = append(*relays, wire.Broadcast)
	}
	for len(*snrs) < len(*relays) {
		*snrs = append(*snrs, math.MinInt8)
	}
	*snrs = append(*snrs, int32(quarters(a.signal.SNR)))
	if a.To != n.num {
		*relays = append(*relays, n.num)
	}
	data := proto.CloneOf(a.data)
	data.Payload = wire.Marshal(route)
	if body := n.channels[a.slot].Seal(a.From, a.ID, data); len(body) <= wire.MaxPacket-wire.HeaderSize {
		a.data, a.body = data, body
	}
}
