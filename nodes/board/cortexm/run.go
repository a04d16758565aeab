package cortexm

// Run runs until Cycles reaches until, which its last instruction may pass. A sleeping core just moves its clock.
// The error is a *Fault, ErrResetRequested, or what was given to Stop; Run then returns it until the next Reset.
//
// What the program does, and in which cycle, does not depend on how its time is cut into runs.
func (c *CPU) Run(until uint64) error {
	c.idle.restart()
	return c.Resume(until)
}

// Resume is Run for a chip in which nothing has changed since the last run: no memory, no register and no interrupt
// line. It is faster, since what is known of a polling loop still holds.
func (c *CPU) Resume(until uint64) error {
	c.until = until
	c.run()
	return c.stopped
}

func (c *CPU) run() {
	defer c.catchAbort()
	for c.stopped == nil && c.cycles < c.until {
		c.advanceSysTick()
		c.wake()
		c.limit = c.nextEvent()
		switch {
		case c.sleep != awake:
			c.slept += c.limit - c.cycles
			c.cycles = c.limit
			c.idle.disturb()
		case c.preempting() != 0:
			c.enterException(c.preempting())
		default:
			c.skipIdlePasses()
			c.runBlocks()
		}
	}
}

func (c *CPU) catchAbort() {
	switch cause := recover(); cause {
	case nil, aborted{}:
	default:
		panic(cause)
	}
}

// nextEvent is the first cycle at which anything but the program can change the core's state.
func (c *CPU) nextEvent() uint64 { return min(c.until, c.sysTick.nextWrap()) }

// EndRunBy makes the current Run end at the cycle, if that is sooner. The chip calls it when an access sets up an
// event.
func (c *CPU) EndRunBy(cycle uint64) {
	c.until = min(c.until, cycle)
	c.lowerLimit(cycle)
}

// Stall lets cycles pass in which no instruction runs and no interrupt is taken, as while flash is erased.
func (c *CPU) Stall(cycles uint64) {
	c.cycles += cycles
	c.endBlockByLimit()
	c.idle.disturb()
}

// Stop ends the current Run with the error. No later instruction runs.
func (c *CPU) Stop(err error) {
	if c.stopped == nil {
		c.stopped = err
	}
	c.recheck()
}
