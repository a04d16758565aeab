package cortexm

// Run runs until Cycles reaches until, which it may pass by a few instructions. A sleeping core just moves its clock.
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
	c.current = c.r[PC]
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
		case c.it != 0:
			c.finishITBlock()
		default:
			c.watchForIdle()
			c.runBlocks()
		}
	}
}

// runBlocks is the interpreter's inner loop. Exceptions are taken between blocks, once recheck has ended it.
func (c *CPU) runBlocks() {
	for c.cycles < c.limit {
		address := c.r[PC]
		b := c.code.recent[recentSlot(address)]
		if b.address != address {
			b = c.findBlock(address)
		}
		c.r[PC] = b.next
		c.cycles += uint64(b.cycles)
		for _, step := range b.steps {
			c.current = step.address
			step.run(c)
		}
		if c.r[PC] == c.idle.anchor {
			c.backAtAnchor()
		}
	}
}

// finishITBlock runs what is left of an IT block that a supervisor call or a barrier had cut short.
func (c *CPU) finishITBlock() {
	b := c.decodeBlock(c.r[PC], c.it)
	c.it, c.r[PC] = 0, b.next
	c.cycles += uint64(b.cycles)
	for _, step := range b.steps {
		c.current = step.address
		step.run(c)
	}
}

func (c *CPU) catchAbort() {
	switch cause := recover(); cause {
	case nil, aborted{}:
	default:
		panic(cause)
	}
}

// recheck makes the core look for sleep, exceptions and events after the current block.
func (c *CPU) recheck() { c.limit = 0 }

// nextEvent is the first cycle at which anything but the program can change the core's state.
func (c *CPU) nextEvent() uint64 { return min(c.until, c.sysTick.nextWrap()) }

// Cycles is the core's clock: the cycles since New, asleep or awake. An instruction takes about as many as on a
// Cortex-M4 whose memory has no wait states.
func (c *CPU) Cycles() uint64 { return c.cycles }

// EndRunBy makes the current Run end at the cycle, if that is sooner. The chip calls it when an access sets up an
// event.
func (c *CPU) EndRunBy(cycle uint64) {
	c.until = min(c.until, cycle)
	c.limit = min(c.limit, cycle)
}

// Stall lets cycles pass in which no instruction runs and no interrupt is taken, as while flash is erased.
func (c *CPU) Stall(cycles uint64) {
	c.cycles += cycles
	c.idle.disturb()
}

// Stop ends the current Run with the error. No later instruction runs.
func (c *CPU) Stop(err error) {
	if c.stopped == nil {
		c.stopped = err
	}
	c.recheck()
}
