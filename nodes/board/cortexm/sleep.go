package cortexm

// sleep is what the core waits for.
type sleep uint8

const (
	awake sleep = iota
	waitingForInterrupt
	waitingForEvent
)

// Asleep reports whether the core waits in WFI or WFE, and will run nothing until an interrupt line rises.
func (c *CPU) Asleep() bool { return c.sleep != awake && !c.wakes() && !c.sysTick.interrupts() }

func (c *CPU) wait(until sleep) {
	c.sleep = until
	c.recheck()
}

func (c *CPU) wakes() bool {
	if c.sleep == waitingForEvent {
		return c.event || c.preempting() != 0
	}
	// PRIMASK keeps an interrupt from being taken, but not from ending WFI.
	return c.pendingAbove(c.priorityWithoutPRIMASK()) != 0
}

func (c *CPU) wake() {
	if c.sleep == awake || !c.wakes() {
		return
	}
	if c.sleep == waitingForEvent {
		c.event = false
	}
	c.sleep = awake
}
