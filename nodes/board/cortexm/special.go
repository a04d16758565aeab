package cortexm

var specialForms = []form{
	{"1011 1111 hhhh 0000", hint},
	{"1011 1111 cccc mmmm", ifThen},
	{"1011 0110 011d 00if", changeProcessorState},
	{"1011 1110 iiii iiii", func(i *instruction) { i.fail(Breakpoint) }},
	{"1101 1111 iiii iiii", func(i *instruction) {
		number := uint8(i.field('i'))
		i.emit(func(c *CPU) { c.supervisorCall(number) })
	}},

	{"1111 0011 1010 1111 1000 0000 hhhh hhhh", hint},
	{"1111 0011 1011 1111 1000 1111 0010 1111", func(i *instruction) { i.emit(func(c *CPU) { c.exclusive = false }) }},
	{"1111 0011 1011 1111 1000 1111 010o oooo", func(*instruction) {}}, // DSB, DMB
	{"1111 0011 1011 1111 1000 1111 0110 oooo", instructionBarrier},
	{"1111 0011 1110 1111 1000 dddd ssss ssss", moveFromSpecial},
	{"1111 0011 1000 nnnn 1000 fg00 ssss ssss", moveToSpecial},
}

// instructionBarrier is ISB, after which code that the program has written to RAM must be seen.
func instructionBarrier(i *instruction) { i.endsBlock = i.nextIT == 0 }

func hint(i *instruction) {
	const wfe, wfi, sev = 2, 3, 4
	switch i.field('h') {
	case wfe:
		i.emit(func(c *CPU) { c.wait(waitingForEvent) })
	case wfi:
		i.emit(func(c *CPU) { c.wait(waitingForInterrupt) })
	case sev:
		i.emit(func(c *CPU) { c.event = true })
	}
}

func ifThen(i *instruction) {
	first, mask := condition(i.field('c')), i.field('m')
	i.require(!i.inITBlock())
	i.require(first < always || first == always && mask&(mask-1) == 0)
	if !i.invalid {
		i.nextIT = itState(i.bits)
	}
}

// changeProcessorState is CPSID and CPSIE.
func changeProcessorState(i *instruction) {
	disable, primask, faultmask := i.field('d'), i.flag('i'), i.flag('f')
	i.require(!i.inITBlock() && (primask || faultmask))
	i.emit(func(c *CPU) {
		if primask {
			c.writeSpecial(specialPRIMASK, disable)
		}
		if faultmask {
			c.writeSpecial(specialFAULTMASK, disable)
		}
	})
}

// The numbers of the special registers. Those below specialMSP are views of xPSR.
const (
	specialWithIPSR    = 1 << 0
	specialWithoutAPSR = 1 << 2

	specialMSP        = 8
	specialPSP        = 9
	specialPRIMASK    = 16
	specialBASEPRI    = 17
	specialBASEPRIMax = 18
	specialFAULTMASK  = 19
	specialCONTROL    = 20
)

func (i *instruction) special() uint32 {
	s := i.field('s')
	i.require(s <= specialPSP && s != specialWithoutAPSR || specialPRIMASK <= s && s <= specialCONTROL)
	return s
}

// moveFromSpecial is MRS.
func moveFromSpecial(i *instruction) {
	d, s := i.reg('d'), i.special()
	i.emit(func(c *CPU) { c.r[d] = c.readSpecial(s) })
}

// moveToSpecial is MSR.
func moveToSpecial(i *instruction) {
	n, s := i.reg('n'), i.special()
	mask := i.field('f')*0xF800_0000 | i.field('g')*0x000F_0000
	i.require(mask != 0 && (!i.flag('g') || s < specialWithoutAPSR))
	switch {
	case s >= specialMSP:
		i.emit(func(c *CPU) { c.writeSpecial(s, c.r[n]) })
	case s&specialWithoutAPSR == 0:
		i.emit(func(c *CPU) { c.setAPSR(c.apsr()&^mask | c.r[n]&mask) })
	}
}

func (c *CPU) readSpecial(s uint32) uint32 {
	switch {
	case s < specialMSP:
		return c.exception*oneIf(s&specialWithIPSR != 0) | c.apsr()*oneIf(s&specialWithoutAPSR == 0)
	case s == specialCONTROL:
		return c.control
	case !c.privileged():
		return 0
	case s == specialMSP, s == specialPSP:
		return *c.stack(s == specialPSP)
	case s == specialPRIMASK:
		return oneIf(c.primask)
	case s == specialFAULTMASK:
		return oneIf(c.faultmask)
	}
	return uint32(c.basepri)
}

func (c *CPU) writeSpecial(s, value uint32) {
	if !c.privileged() {
		return
	}
	switch s {
	case specialMSP, specialPSP:
		*c.stack(s == specialPSP) = value &^ 3
	case specialPRIMASK:
		c.primask = value&1 != 0
	case specialFAULTMASK:
		c.faultmask = value&1 != 0 && c.exception != exceptionNMI
	case specialBASEPRI:
		c.basepri = c.implementedPriority(value)
	case specialBASEPRIMax:
		if priority := c.implementedPriority(value); priority != 0 && (c.basepri == 0 || priority < c.basepri) {
			c.basepri = priority
		}
	case specialCONTROL:
		if c.exception == 0 {
			c.selectStack(value&controlProcessStack != 0)
		}
		c.control = c.control&controlProcessStack | value&(controlUnprivileged|controlFPActive)
	}
	c.recheckIfPending()
}
