package nrf52840

import (
	"fmt"
	"time"
)

// addWDT declares the watchdog. When it runs out it stops the chip, where the real one would hide a hang by a reset.
// It always counts while the CPU sleeps.
func addWDT(p *peripheral) {
	const reloadKey, reloadRegisters = 0x6E524635, 8
	running, awaited := p.status(0x400, 0), p.status(0x404, 1)
	period, used := p.setting(0x504, 0xFFFF_FFFF), p.setting(0x508, 1)
	p.setting(0x50C, 1) // CONFIG
	p.event(0x100)      // TIMEOUT

	timeout := func() time.Duration { return (time.Duration(period.value) + 1) * lowTime / lowPeriods }
	alarm := p.NewAlarm(func() {
		p.cpu.Stop(fmt.Errorf("hangs: it has not fed its watchdog for %v (%s)", timeout().Round(time.Millisecond), p.Place()))
	})
	reload := func() {
		awaited.value = used.value
		alarm.setIn(timeout())
	}
	p.task(0x000, func() { // START
		if running.value == 0 {
			running.value = 1
			reload()
		}
	})
	for i := range uint32(reloadRegisters) {
		p.setting(0x600+4*i, 0).write = func(value uint32) {
			if value != reloadKey || running.value == 0 {
				return
			}
			awaited.value &^= 1 << i
			if awaited.value == 0 {
				reload()
			}
		}
	}
}
