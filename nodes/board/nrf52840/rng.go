package nrf52840

import "time"

// addRNG declares the random number generator, which draws from the chip's seeded noise.
func addRNG(p *peripheral) {
	const rawTime, correctedTime = 30 * time.Microsecond, 120 * time.Microsecond
	ready, value := p.event(0x100), p.status(0x508, 0)
	stopWhenReady, corrected := p.setting(0x200, 0), p.setting(0x504, 0)

	var alarm *Alarm
	start := func() {
		if corrected.value&1 != 0 {
			alarm.setIn(correctedTime)
		} else {
			alarm.setIn(rawTime)
		}
	}
	alarm = p.NewAlarm(func() {
		value.value = p.config.Random.Uint32N(256)
		p.raise(ready)
		if stopWhenReady.value&1 == 0 {
			start()
		}
	})
	p.task(0x000, start)
	p.task(0x004, alarm.cancel)
}
