package nrf52840

import (
	"math"
	"time"
)

// temperatureCoefficients is how many the factory has written: six slopes, six intercepts and five end points.
const temperatureCoefficients = 17

// addTemp declares the thermometer, which counts quarters of a degree and needs no calibration here.
func addTemp(p *peripheral) {
	const measuringTime = 36 * time.Microsecond
	ready, result := p.event(0x100), p.status(0x508, 0)
	alarm := p.NewAlarm(func() {
		result.value = uint32(int32(math.Round(4 * p.config.Circuit.Celsius())))
		p.raise(ready)
	})
	p.task(0x000, func() { alarm.setIn(measuringTime) })
	p.task(0x004, alarm.cancel)
	for i := range uint32(temperatureCoefficients) {
		p.setting(0x520+0x20*(i/6)+4*(i%6), 0)
	}
}
