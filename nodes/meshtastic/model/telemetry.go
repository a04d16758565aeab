package model

import (
	"time"

	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// The firmware looks at its metrics at these times, and a board at its sensors.
const (
	firstMetricsTurn = 75 * time.Second
	firstWeatherTurn = 90 * time.Second
	statsPeriod      = 15 * time.Minute
)

// planMetrics sets the metrics job for its first turn from a time on.
func (n *node) planMetrics(from time.Duration) {
	n.due[sendMetrics] = turnFrom(from, firstMetricsTurn, time.Minute)
}

// reports says that a role's readings go out even when the air is rather busy.
func reports(role mt.Role) bool { return routes(role) || role == mt.Role_ROLE_SENSOR }

// mayReport reports whether the role and the air allow a broadcast of readings.
func (n *node) mayReport() bool {
	role := n.device().Role
	return role != mt.Role_ROLE_CLIENT_HIDDEN && n.dutyLeft(0.5) &&
		(n.quiet(politeUse) || reports(role) && n.quiet(mostUse))
}

// shareMetrics is the job that gives the node's metrics to the mesh when that is due, and else to the app.
func (n *node) shareMetrics() {
	const port = mt.Port_PORT_TELEMETRY
	enabled, interval := n.telemetry().DeviceTelemetryEnabled, n.interval(n.telemetry().DeviceUpdateInterval)
	switch {
	case enabled && n.overdue(n.lastSent(port), interval) && n.mayReport():
		n.db.own.DeviceMetrics = n.metrics()
		n.publish(0, n.batteryData(), background)
		n.noteSent(port)
	case len(n.backlog) == 0:
		n.db.own.DeviceMetrics = n.metrics()
		n.report(n.batteryData())
		if n.now >= n.statsAt+statsPeriod {
			n.statsAt = n.now
			n.report(n.statsData())
		}
	}
	// With no app to take what waits for it, only a broadcast is worth a turn.
	switch {
	case n.connected:
		n.planMetrics(n.now + 1)
	case enabled:
		n.planMetrics(max(n.lastSent(port)+interval, n.now+1))
	}
}

// shareWeather is the job that broadcasts the readings of a board's sensors.
func (n *node) shareWeather() {
	data := wire.WeatherData(n.seconds(), n.readings)
	if n.telemetry().EnvironmentMeasurementEnabled && data != nil && n.mayReport() {
		n.publish(0, data, background)
	}
	n.after(sendWeather, n.stretch(n.interval(n.telemetry().EnvironmentUpdateInterval)))
}

// report gives the app the node's own readings, which do not go on air.
func (n *node) report(data *mt.Data) {
	p := n.originate(wire.Broadcast, 0, data)
	p.Priority = background
	n.toApp(p)
}

// meteredUptime returns the uptime that readings state, which is that of the last turn of the metrics job.
func (n *node) meteredUptime() uint32 {
	if n.now < firstMetricsTurn {
		return 0
	}
	return uint32((n.now - (n.now-firstMetricsTurn)%time.Minute) / time.Second)
}

func (n *node) metrics() *mt.DeviceMetrics {
	m := wire.Battery(n.readings.GetBatteryMv())
	m.ChannelUtilization = new(float32(n.channelUse.percent(n.now)))
	m.AirUtilTx = new(float32(n.ownUse.percent(n.now)))
	m.UptimeSeconds = new(n.meteredUptime())
	return m
}

func (n *node) batteryData() *mt.Data { return wire.BatteryData(n.seconds(), n.metrics()) }

func (n *node) statsData() *mt.Data {
	s, m := n.stats, n.metrics()
	s.UptimeSeconds, s.ChannelUtilization, s.AirUtilTx = m.GetUptimeSeconds(), m.GetChannelUtilization(), m.GetAirUtilTx()
	s.NumTotalNodes, s.NumOnlineNodes = uint32(len(n.db.peers))+1, n.online()
	stats := &mt.Telemetry{Time: n.seconds(), Variant: &mt.Telemetry_LocalStats{LocalStats: s}}
	return wire.Carry(mt.Port_PORT_TELEMETRY, stats)
}

// readTelemetry takes in readings for this node or for everyone, and reports whether the packet goes any further.
func (n *node) readTelemetry(a *arrival) bool {
	t := wire.Payload[mt.Telemetry](a.data, mt.Port_PORT_TELEMETRY)
	switch metrics := t.GetDeviceMetrics(); {
	case metrics == nil:
	case a.From == n.num:
		n.db.own.DeviceMetrics = bare(metrics)
	default:
		n.db.entry(a.From).DeviceMetrics = bare(metrics)
	}
	return t != nil
}

// answerTelemetry returns the readings that a request asks for, if the node has them.
func (n *node) answerTelemetry(a *arrival) (data *mt.Data, declined bool) {
	switch request := wire.Payload[mt.Telemetry](a.data, mt.Port_PORT_TELEMETRY); {
	case a.relayedToAll() && !reports(n.device().Role):
		return nil, true
	case request.GetDeviceMetrics() != nil:
		return n.batteryData(), false
	case request.GetEnvironmentMetrics() != nil:
		return wire.WeatherData(n.seconds(), n.readings), false
	case request.GetLocalStats() != nil:
		return n.statsData(), false
	}
	return nil, false
}
