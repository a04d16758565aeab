package core

import (
	"math"

	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// The bits of a permission to read telemetry.
const (
	PermitBase = 1 << iota
	PermitLocation
	PermitEnvironment
)

// sensorChannel is the telemetry channel of a board's first attached sensor.
const sensorChannel = mc.LPPSelf + 1

// roomTemperature is what the processor measures until it is told otherwise.
const roomTemperature = 20

// readings are NaN for a sensor that the board does not have.
type readings struct {
	batteryMV                       uint16
	temperature, humidity, pressure float64
}

var defaultReadings = readings{4200, math.NaN(), math.NaN(), math.NaN()}

// SetReadings implements nodes.Measurer. A reading beyond what telemetry can carry saturates, as a sensor does.
func (n *Node) SetReadings(r *pb.Readings) {
	if r == nil {
		return
	}
	if r.BatteryMv != nil {
		n.readings.batteryMV = uint16(min(*r.BatteryMv, math.MaxUint16))
		if n.role != nil { // a sensor may have to raise an alarm
			n.RunSoon()
			n.schedule()
		}
	}
	set := func(reading, given *float64, least, most float64) {
		if given != nil {
			*reading = max(least, min(most, *given))
		}
	}
	set(&n.readings.temperature, r.TemperatureC, -3276, 3276)
	set(&n.readings.humidity, r.HumidityPercent, 0, 100)
	set(&n.readings.pressure, r.PressureHpa, 0, 6553)
}

// BatteryMV returns the battery's voltage.
func (n *Node) BatteryMV() uint16 { return n.readings.batteryMV }

// AppendBattery appends the telemetry that everyone who may ask gets.
func (n *Node) AppendBattery(b []byte) []byte {
	return mc.AppendLPP(b, mc.LPPSelf, mc.LPPVoltage, float64(n.readings.batteryMV)/1000)
}

// AppendProcessor appends the temperature, as the processor's own.
func (n *Node) AppendProcessor(b []byte) []byte {
	temperature := n.readings.temperature
	if math.IsNaN(temperature) {
		temperature = roomTemperature
	}
	return mc.AppendLPP(b, mc.LPPSelf, mc.LPPTemperature, temperature)
}

// AppendThermometer appends the temperature as an attached sensor's, if it is set and permitted.
func (n *Node) AppendThermometer(b []byte, permitted byte) []byte {
	return appendSensor(b, permitted, mc.LPPTemperature, n.readings.temperature)
}

// AppendWeather appends the humidity and the pressure, where they are set and permitted.
func (n *Node) AppendWeather(b []byte, permitted byte) []byte {
	b = appendSensor(b, permitted, mc.LPPHumidity, n.readings.humidity)
	return appendSensor(b, permitted, mc.LPPPressure, n.readings.pressure)
}

// AppendTelemetry appends what a node other than a sensor tells a peer.
func (n *Node) AppendTelemetry(b []byte, permitted byte) []byte {
	return n.AppendProcessor(n.AppendWeather(n.AppendBattery(b), permitted))
}

func appendSensor(b []byte, permitted byte, t mc.LPPType, value float64) []byte {
	if permitted&PermitEnvironment == 0 || math.IsNaN(value) {
		return b
	}
	return mc.AppendLPP(b, sensorChannel, t, value)
}
