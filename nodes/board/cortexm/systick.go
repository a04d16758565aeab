package cortexm

import "math"

const (
	sysTickCSR   = 0xE000_E010
	sysTickRVR   = 0xE000_E014
	sysTickCVR   = 0xE000_E018
	sysTickCALIB = 0xE000_E01C

	sysTickEnable    = 1 << 0
	sysTickInterrupt = 1 << 1
	sysTickCoreClock = 1 << 2
	sysTickWrapped   = 1 << 16

	// sysTickUncalibrated says that there is no reference clock, and no count for 10 ms.
	sysTickUncalibrated = 0xC000_0000
)

// sysTick counts the core's cycles down to 0, and takes the reload value in the cycle after.
type sysTick struct {
	control, reload uint32
	count           uint32
	at              uint64 // the cycle in which it had that count
}

func (t *sysTick) interrupts() bool {
	return t.control&sysTickInterrupt != 0 && t.nextWrap() != math.MaxUint64
}

// nextWrap is the cycle in which the count next goes from 1 to 0.
func (t *sysTick) nextWrap() uint64 {
	switch {
	case t.control&sysTickEnable == 0, t.count == 0 && t.reload == 0:
		return math.MaxUint64
	case t.count == 0:
		return t.at + uint64(t.reload) + 1
	}
	return t.at + uint64(t.count)
}

// advanceSysTick brings the count up to the current cycle.
func (c *CPU) advanceSysTick() {
	t, now := &c.sysTick, c.Cycles()
	for t.nextWrap() <= now {
		t.count, t.at = 0, t.nextWrap()
		t.control |= sysTickWrapped
		c.idle.disturb()
		if t.control&sysTickInterrupt != 0 {
			c.pend(1 << exceptionSysTick)
		}
	}
	if wrap := t.nextWrap(); wrap != math.MaxUint64 && now > t.at {
		t.count = uint32(wrap - now)
	}
	t.at = now
}

func (c *CPU) readSysTick(address uint32) uint32 {
	c.advanceSysTick()
	c.idle.disturb()
	t := &c.sysTick
	switch address {
	case sysTickCSR:
		value := t.control | sysTickCoreClock
		t.control &^= sysTickWrapped
		return value
	case sysTickRVR:
		return t.reload
	case sysTickCVR:
		return t.count
	}
	return sysTickUncalibrated
}

func (c *CPU) writeSysTick(address, value uint32) {
	c.advanceSysTick()
	c.idle.disturb()
	t := &c.sysTick
	switch address {
	case sysTickCSR:
		t.control = t.control&sysTickWrapped | value&(sysTickEnable|sysTickInterrupt)
	case sysTickRVR:
		t.reload = value & 0xFF_FFFF
	case sysTickCVR:
		t.count = 0
		t.control &^= sysTickWrapped
	}
}
