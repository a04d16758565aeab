package cortexm

// scb is the system control block.
type scb struct {
	vtor, scr, ccr, shcsr       uint32
	priorityGroup               uint32
	cpacr, fpccr, fpcar, fpdscr uint32
	demcr                       uint32
}

// The registers of the system control space.
const (
	scbICTR   = 0xE000_E004
	scbCPUID  = 0xE000_ED00
	scbICSR   = 0xE000_ED04
	scbVTOR   = 0xE000_ED08
	scbAIRCR  = 0xE000_ED0C
	scbSCR    = 0xE000_ED10
	scbCCR    = 0xE000_ED14
	scbSHPR   = 0xE000_ED18
	scbSHCSR  = 0xE000_ED24
	scbCFSR   = 0xE000_ED28
	scbHFSR   = 0xE000_ED2C
	scbCPACR  = 0xE000_ED88
	scbDHCSR  = 0xE000_EDF0
	scbDEMCR  = 0xE000_EDFC
	scbSTIR   = 0xE000_EF00
	scbFPCCR  = 0xE000_EF34
	scbFPCAR  = 0xE000_EF38
	scbFPDSCR = 0xE000_EF3C
)

const (
	cortexM4r0p1 = 0x410F_C241

	icsrOnlyActive   = 1 << 11
	icsrIRQPending   = 1 << 22
	icsrClearSysTick = 1 << 25
	icsrSetSysTick   = 1 << 26
	icsrClearPendSV  = 1 << 27
	icsrSetPendSV    = 1 << 28
	icsrSetNMI       = 1 << 31

	aircrWriteKey = 0x05FA
	aircrReadKey  = 0xFA05
	aircrReset    = 1 << 2

	scrSleepOnExit    = 1 << 1
	scrSleepDeep      = 1 << 2
	scrEventOnPending = 1 << 4

	ccrThreadFromAnyLevel = 1 << 0
	ccrTrapDivideByZero   = 1 << 4
	ccrAlignStack         = 1 << 9
	ccrModelled           = ccrThreadFromAnyLevel | ccrTrapDivideByZero | ccrAlignStack

	shcsrFaultEnables = 7 << 16
)

// plain returns a register that only holds what is written to it, and the bits that it has.
func (s *scb) plain(address uint32) (register *uint32, mask uint32) {
	switch address {
	case scbVTOR:
		return &s.vtor, 0xFFFF_FF80
	case scbSCR:
		return &s.scr, scrSleepOnExit | scrSleepDeep | scrEventOnPending
	case scbCCR:
		return &s.ccr, ccrModelled
	case scbSHCSR:
		return &s.shcsr, shcsrFaultEnables
	case scbCPACR:
		return &s.cpacr, cpacrFullAccess
	case scbFPCCR:
		return &s.fpccr, fpccrAutomatic | fpccrLazy | fpccrLazyPending
	case scbFPCAR:
		return &s.fpcar, 0xFFFF_FFF8
	case scbFPDSCR:
		return &s.fpdscr, uint32(fpscrModes)
	case scbDEMCR:
		return &s.demcr, 0x010F_07F1
	}
	return nil, 0
}

func (c *CPU) requirePrivilege(address uint32) {
	if !c.privileged() {
		c.fault(NotPrivileged, address)
	}
}

// readSystem reads one of the core's own registers. Only priorities can be reached in parts of a word.
func (c *CPU) readSystem(address uint32, size int) (uint32, bool) {
	c.requirePrivilege(address)
	if first, ok := priorityOwner(address); ok {
		return c.readPriorities(first, size), true
	}
	if size != 4 {
		return 0, false
	}
	if register, _ := c.scb.plain(address); register != nil {
		return *register, true
	}
	switch address {
	case scbICTR:
		return uint32(c.config.Interrupts-1) / 32, true
	case scbCPUID:
		return cortexM4r0p1, true
	case scbICSR:
		return c.readICSR(), true
	case scbAIRCR:
		return aircrReadKey<<16 | c.scb.priorityGroup<<8, true
	case scbCFSR, scbHFSR, scbDHCSR: // A fault would have stopped the CPU, and there is no debugger.
		return 0, true
	case sysTickCSR, sysTickRVR, sysTickCVR, sysTickCALIB:
		return c.readSysTick(address), true
	case dwtCTRL, dwtCYCCNT:
		return c.readDWT(address), true
	}
	return c.readNVIC(address)
}

func (c *CPU) writeSystem(address uint32, size int, value uint32) bool {
	c.requirePrivilege(address)
	c.recheck()
	if first, ok := priorityOwner(address); ok {
		c.writePriorities(first, size, value)
		return true
	}
	if size != 4 || address == scbCCR && value&^ccrModelled != 0 {
		return false
	}
	if register, mask := c.scb.plain(address); register != nil {
		*register = value & mask
		c.updateCycleCounter()
		return true
	}
	switch address {
	case scbICSR:
		c.writeICSR(value)
	case scbAIRCR:
		c.writeAIRCR(value)
	case scbSTIR:
		c.pend(1 << (firstInterrupt + value&0x1FF) & c.interrupts())
	case scbCFSR, scbHFSR: // There is nothing to clear.
	case sysTickCSR, sysTickRVR, sysTickCVR:
		c.writeSysTick(address, value)
	case dwtCTRL, dwtCYCCNT:
		c.writeDWT(address, value)
	default:
		return c.writeNVIC(address, value)
	}
	return true
}

func (c *CPU) readICSR() uint32 {
	pending, active := c.nvic.pending, c.nvic.active
	next, _ := c.mostUrgent(c.nvic.ready())
	return c.exception | next<<12 |
		oneIf(active&(active-1) == 0)*icsrOnlyActive |
		oneIf(pending&^systemExceptions != 0)*icsrIRQPending |
		oneIf(pending.has(exceptionSysTick))*icsrSetSysTick |
		oneIf(pending.has(exceptionPendSV))*icsrSetPendSV |
		oneIf(pending.has(exceptionNMI))*icsrSetNMI
}

func (c *CPU) writeICSR(value uint32) {
	chosen := func(bit uint32, exception int) exceptionSet { return exceptionSet(oneIf(value&bit != 0)) << exception }
	c.nvic.pending &^= chosen(icsrClearSysTick, exceptionSysTick) | chosen(icsrClearPendSV, exceptionPendSV)
	c.pend(chosen(icsrSetSysTick, exceptionSysTick) | chosen(icsrSetPendSV, exceptionPendSV))
	c.pend(chosen(icsrSetNMI, exceptionNMI))
}

func (c *CPU) writeAIRCR(value uint32) {
	if value>>16 != aircrWriteKey {
		return
	}
	c.scb.priorityGroup = value >> 8 & 7
	if value&aircrReset != 0 {
		c.Stop(ErrResetRequested)
	}
}
