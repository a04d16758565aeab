package nrf52840

import "time"

// addTWIM declares an I2C master with nothing on its bus, so that no address is acknowledged.
func addTWIM(p *peripheral) {
	const addressNACK = 1 << 1
	const addressTime = 100 * time.Microsecond // a start condition and nine bits, at 100 kHz
	stopped, failed, suspended := p.event(0x104), p.event(0x124), p.event(0x148)
	rxStarted, txStarted := p.event(0x14C), p.event(0x150)
	p.event(0x15C) // LASTRX
	p.event(0x160) // LASTTX
	cause := p.flags(0x4C4, 0)
	p.buffer(0x534)
	p.buffer(0x544)
	p.settings(0, 0x200, 0x524, 0x540, 0x550, 0x588) // SHORTS, FREQUENCY, the lists, ADDRESS
	p.settings(disconnected, 0x508, 0x50C)           // PSEL

	const enabled = 6
	var enable *register
	enable = p.watched(0x500, 0, func() {
		if enable.value != 0 && enable.value != enabled {
			p.unmodelled("a serial peripheral other than TWIM")
		}
	})
	unanswered := p.NewAlarm(func() {
		cause.value |= addressNACK
		p.raise(failed)
	})
	start := func(started event) {
		if enable.value == enabled {
			p.raise(started)
			unanswered.setIn(addressTime)
		}
	}
	// end waits for the address, as the bus cannot be let go in the middle of a byte.
	var ending event
	ended := p.NewAlarm(func() { p.raise(ending) })
	end := func(e event) {
		ending = e
		if unanswered.isSet() {
			ended.Set(unanswered.at)
		} else {
			p.raise(e)
		}
	}
	p.task(0x000, func() { start(rxStarted) })
	p.task(0x008, func() { start(txStarted) })
	p.task(0x014, func() { end(stopped) })
	p.task(0x01C, func() { end(suspended) })
	p.task(0x020, func() {}) // RESUME
}
