package nrf52840

import (
	"errors"
	"time"
)

// ErrSystemOff is what Run returns when the program has switched the chip off.
var ErrSystemOff = errors.New("entered System OFF")

// addPower declares POWER, for a chip whose USB cable has been plugged in since before its reset. It returns the
// function by which USBD starts its regulator.
func addPower(p *peripheral) (startUSBRegulator func()) {
	const softReset = 1 << 2
	p.flags(0x400, softReset*bit(p.config.SoftReset)) // RESETREAS
	p.status(0x640, 0)                                // MAINREGSTATUS
	p.task(0x500, func() { p.cpu.Stop(ErrSystemOff) })
	p.task(0x078, func() {})                         // CONSTLAT
	p.task(0x07C, func() {})                         // LOWPWR
	p.settings(0, 0x510, 0x51C, 0x520, 0x578, 0x580) // POFCON, GPREGRET, GPREGRET2, DCDCEN, DCDCEN0
	// POFWARN, SLEEPENTER, SLEEPEXIT, USBDETECTED and USBREMOVED are never raised.
	for _, offset := range []uint32{0x108, 0x114, 0x118, 0x11C, 0x120} {
		p.event(offset)
	}

	const cableDetected, regulatorReady = 1 << 0, 1 << 1
	status, ready := p.status(0x438, cableDetected), p.event(0x124)
	settled := p.NewAlarm(func() {
		status.value |= regulatorReady
		p.raise(ready)
	})
	return func() { settled.setIn(time.Millisecond) }
}
