package cortexm

const (
	dwtCTRL   = 0xE000_1000
	dwtCYCCNT = 0xE000_1004

	dwtCountCycles = 1 << 0
	dwtComparators = 4 << 28
	demcrTrace     = 1 << 24
)

// dwt is the cycle counter of the data watchpoint and trace unit. It stands still while the core sleeps.
type dwt struct {
	control  uint32
	counting bool
	count    uint32
	at       uint64 // the waking cycle in which it had that count
}

// updateCycleCounter brings the count up to the current cycle, and starts or stops it as its two enables say.
func (c *CPU) updateCycleCounter() {
	now := c.Cycles() - c.slept
	if c.dwt.counting {
		c.dwt.count += uint32(now - c.dwt.at)
	}
	c.dwt.at = now
	counting := c.dwt.control&dwtCountCycles != 0 && c.scb.demcr&demcrTrace != 0
	if counting != c.dwt.counting {
		c.dwt.counting = counting
		c.idle.disturb()
	}
}

func (c *CPU) readDWT(address uint32) uint32 {
	if address == dwtCTRL {
		return c.dwt.control | dwtComparators
	}
	c.idle.disturb()
	c.updateCycleCounter()
	return c.dwt.count
}

func (c *CPU) writeDWT(address, value uint32) {
	c.idle.disturb()
	if address == dwtCTRL {
		c.dwt.control = value & dwtCountCycles
	}
	c.updateCycleCounter()
	if address == dwtCYCCNT {
		c.dwt.count = value
	}
}
