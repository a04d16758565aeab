package cortexm

// EXC_RETURN is what a handler finds in LR, and branches to in order to return.
const (
	excReturnBase         = 0xF000_0000
	excReturnFixed        = 0xFFFF_FFE1
	excReturnProcessStack = 1 << 2
	excReturnThread       = 1 << 3
	excReturnBasicFrame   = 1 << 4
)

// An exception's frame holds frameRegisters. An extended one goes on with s0 to s15, FPSCR and a spare word.
const (
	basicFrameSize    = 0x20
	extendedFrameSize = 0x68

	entryCycles  = 12
	returnCycles = 10
)

// frameRegisters has scratch in the place of xPSR.
var frameRegisters = []reg{0, 1, 2, 3, 12, LR, PC, scratch}

func frameSize(extended bool) uint32 {
	if extended {
		return extendedFrameSize
	}
	return basicFrameSize
}

func (c *CPU) supervisorCall(number uint8) {
	if c.config.SVC != nil && c.config.SVC(number) {
		c.idle.disturb()
		return
	}
	if c.group(int(c.nvic.priority[exceptionSVCall])) >= c.executionPriority() {
		c.fault(MaskedSVC, c.current())
	}
	c.pend(1 << exceptionSVCall)
}

func (c *CPU) enterException(exception uint32) {
	extended := c.control&controlFPActive != 0
	c.pushFrame(extended)
	c.r[LR] = excReturnFixed |
		oneIf(!extended)*excReturnBasicFrame |
		oneIf(c.exception == 0)*excReturnThread |
		oneIf(c.onProcessStack())*excReturnProcessStack

	c.selectStack(false)
	c.control &^= controlFPActive
	c.exception, c.it, c.exclusive, c.event = exception, 0, false, true
	c.nvic.pending &^= 1 << exception
	c.nvic.active |= 1 << exception
	c.cycles += entryCycles
	c.branchToThumb(c.load32(c.scb.vtor + 4*exception))
}

func (c *CPU) pushFrame(extended bool) {
	frame := c.r[SP] - frameSize(extended)
	c.r[scratch] = c.xpsr()
	if frame%8 != 0 && (extended || c.scb.ccr&ccrAlignStack != 0) {
		frame -= 4
		c.r[scratch] |= xpsrRealigned
	}
	c.storeWords(frame, frameRegisters)
	if extended {
		c.pushFPContext(frame + basicFrameSize)
	}
	c.r[SP] = frame
}

func (c *CPU) returnFromException(excReturn uint32) {
	toThread, toProcessStack := excReturn&excReturnThread != 0, excReturn&excReturnProcessStack != 0
	others := c.nvic.active &^ (1 << c.exception)
	wellFormed := excReturn&^(excReturnProcessStack|excReturnThread|excReturnBasicFrame) == excReturnFixed
	mayEnterThread := others == 0 || c.scb.ccr&ccrThreadFromAnyLevel != 0
	if !wellFormed || toThread && !mayEnterThread || !toThread && toProcessStack {
		c.fault(InvalidReturn, excReturn)
	}

	if c.exception >= exceptionSysTick {
		c.idle.restart()
	}
	c.nvic.active = others
	c.faultmask = c.faultmask && c.exception == exceptionNMI
	c.selectStack(toProcessStack)
	c.popFrame(excReturn&excReturnBasicFrame == 0)
	if toThread != (c.exception == 0) || !toThread && !others.has(c.exception) {
		c.fault(InvalidReturn, excReturn)
	}

	c.exclusive, c.event = false, true
	c.cycles += returnCycles
	c.pendHighLines()
	c.recheck()
	if toThread && c.scb.scr&scrSleepOnExit != 0 {
		c.wait(waitingForInterrupt)
	}
}

func (c *CPU) popFrame(extended bool) {
	frame := c.r[SP]
	c.loadWords(frame, frameRegisters)
	xpsr := c.r[scratch]
	if xpsr&xpsrThumb == 0 {
		c.fault(InvalidState, c.r[PC])
	}
	c.r[PC] &^= 1
	c.setXPSR(xpsr)
	c.control &^= controlFPActive
	if extended {
		c.popFPContext(frame + basicFrameSize)
	}
	c.r[SP] = frame + frameSize(extended) + 4*oneIf(xpsr&xpsrRealigned != 0)
}
