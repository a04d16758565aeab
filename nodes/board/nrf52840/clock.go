package nrf52840

import "time"

// addClock declares CLOCK. Its oscillators are exact, and the other peripherals do not wait for them.
func addClock(p *peripheral) {
	const running, crystal = 1 << 16, 1
	const crystalStartTime = 360 * time.Microsecond

	highStarted, highRun, highStatus := p.event(0x100), p.status(0x408, 0), p.status(0x40C, running)
	highReady := p.NewAlarm(func() {
		highStatus.value = running | crystal
		p.raise(highStarted)
	})
	p.task(0x000, func() { // HFCLKSTART
		highRun.value = 1
		highReady.setIn(crystalStartTime)
	})
	p.task(0x004, func() { // HFCLKSTOP
		highRun.value, highStatus.value = 0, running
		highReady.cancel()
	})

	lowStarted, lowRun, lowStatus := p.event(0x104), p.status(0x414, 0), p.status(0x418, 0)
	source, sourceCopy := p.setting(0x518, 0), p.status(0x41C, 0)
	p.task(0x008, func() { // LFCLKSTART
		sourceCopy.value = source.value & 3
		lowRun.value, lowStatus.value = 1, running|sourceCopy.value
		p.raise(lowStarted)
	})
	p.task(0x00C, func() { lowRun.value, lowStatus.value = 0, 0 }) // LFCLKSTOP

	calibrated := p.event(0x10C)
	p.task(0x010, func() { p.raise(calibrated) }) // CAL
	p.event(0x110)                                // CTTO
	p.settings(0, 0x528, 0x538, 0x55C)            // HFXODEBOUNCE, CTIV, TRACECONFIG
}
