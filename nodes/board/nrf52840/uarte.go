package nrf52840

import "time"

// addUARTE declares a serial port with nothing on its pins. Sending takes its time, and nothing ever arrives.
func addUARTE(p *peripheral) {
	endRX, endTX, rxTimeout := p.event(0x110), p.event(0x120), p.event(0x144)
	rxStarted, txStarted, txStopped, txReady := p.event(0x14C), p.event(0x150), p.event(0x158), p.event(0x11C)
	for _, offset := range []uint32{0x100, 0x104, 0x108, 0x124} { // CTS, NCTS, RXDRDY, ERROR
		p.event(offset)
	}
	p.flags(0x480, 0)                                    // ERRORSRC
	p.settings(0, 0x200, 0x500, 0x56C)                   // SHORTS, ENABLE, CONFIG
	p.settings(disconnected, 0x508, 0x50C, 0x510, 0x514) // PSEL
	p.buffer(0x534)
	rate, tx := p.setting(0x524, 0x0400_0000), p.buffer(0x544)

	p.task(0x000, func() { p.raise(rxStarted) })
	p.task(0x004, func() { p.raise(endRX | rxTimeout) })
	p.task(0x02C, func() { p.raise(endRX) }) // FLUSHRX

	sent := p.NewAlarm(func() {
		tx.amount.value = uint32(len(p.memory(tx)))
		p.raise(txReady | endTX)
	})
	p.task(0x008, func() {
		const bitsPerByte = 10
		baud := max(16_000_000*int64(rate.value)>>32, 1)
		p.raise(txStarted)
		sent.setIn(time.Duration(tx.size.value&0xFFFF) * bitsPerByte * time.Second / time.Duration(baud))
	})
	p.task(0x00C, func() {
		sent.cancel()
		p.raise(endTX | txStopped)
	})
}
