package cortexm

import "math/bits"

// The numbers of the exceptions. Faults have none here, since they stop the CPU.
const (
	exceptionNMI     = 2
	exceptionSVCall  = 11
	exceptionPendSV  = 14
	exceptionSysTick = 15
	firstInterrupt   = 16
)

// A lower priority is more urgent.
const (
	priorityNMI       = -2
	priorityHardFault = -1
	priorityThread    = 256
)

// exceptionSet has a bit for each exception number.
type exceptionSet uint64

const systemExceptions exceptionSet = 1<<firstInterrupt - 1

func (s exceptionSet) has(exception uint32) bool { return s>>exception&1 != 0 }

func (s exceptionSet) first() uint32 { return uint32(bits.TrailingZeros64(uint64(s))) }

// nvic is the interrupt controller.
type nvic struct {
	enabled, pending, active exceptionSet
	high                     exceptionSet // the lines that the chip holds high
	priority                 [64]uint8
}

// ready is the exceptions that wait only for their priority.
func (n *nvic) ready() exceptionSet { return n.pending & (n.enabled | systemExceptions) }

// SetIRQ sets the level of an interrupt line. The interrupt is pending while the line is high and its handler is not
// active, and stays pending if the line falls first.
func (c *CPU) SetIRQ(line int, high bool) {
	bit := exceptionSet(1) << (firstInterrupt + line)
	if !high {
		c.nvic.high &^= bit
		return
	}
	c.pend(bit &^ c.nvic.high)
	c.nvic.high |= bit
}

func (c *CPU) pend(set exceptionSet) {
	if set&^c.nvic.pending == 0 {
		return
	}
	c.nvic.pending |= set
	c.event = c.event || c.scb.scr&scrEventOnPending != 0
	c.recheck()
}

// pendHighLines makes an interrupt pending again if its cause is still there.
func (c *CPU) pendHighLines() { c.pend(c.nvic.high &^ c.nvic.active) }

func (c *CPU) recheckIfPending() {
	if c.nvic.ready() != 0 {
		c.recheck()
	}
}

func (c *CPU) implementedPriority(value uint32) uint8 {
	return uint8(value) &^ (0xFF >> c.config.PriorityBits)
}

// mostUrgent returns the exception of the set that goes first, and its priority; or 0 and that of thread mode.
func (c *CPU) mostUrgent(set exceptionSet) (exception uint32, priority int) {
	if set.has(exceptionNMI) {
		return exceptionNMI, priorityNMI
	}
	priority = priorityThread
	for ; set != 0; set &= set - 1 {
		if p := int(c.nvic.priority[set.first()]); p < priority {
			exception, priority = set.first(), p
		}
	}
	return exception, priority
}

// group drops the subpriority, which orders pending exceptions but lets none preempt another.
func (c *CPU) group(priority int) int {
	if priority < 0 {
		return priority
	}
	return priority &^ (2<<c.scb.priorityGroup - 1)
}

func (c *CPU) priorityWithoutPRIMASK() int {
	_, priority := c.mostUrgent(c.nvic.active)
	if c.basepri != 0 {
		priority = min(priority, int(c.basepri))
	}
	if c.faultmask {
		priority = min(priority, priorityHardFault)
	}
	return c.group(priority)
}

func (c *CPU) executionPriority() int {
	if c.primask {
		return min(c.priorityWithoutPRIMASK(), 0)
	}
	return c.priorityWithoutPRIMASK()
}

// pendingAbove returns the pending exception that would preempt code of that priority, or 0.
func (c *CPU) pendingAbove(current int) uint32 {
	exception, priority := c.mostUrgent(c.nvic.ready())
	if c.group(priority) >= current {
		return 0
	}
	return exception
}

// preempting returns the exception to take now, or 0.
func (c *CPU) preempting() uint32 {
	if c.nvic.ready() == 0 {
		return 0
	}
	return c.pendingAbove(c.executionPriority())
}

// The NVIC's banks of registers. Each of the first five has 8 words, with a bit for each line.
const (
	nvicSetEnable    = 0xE000_E100
	nvicClearEnable  = 0xE000_E180
	nvicSetPending   = 0xE000_E200
	nvicClearPending = 0xE000_E280
	nvicActive       = 0xE000_E300
	nvicBankSize     = 0x20
	nvicPriority     = 0xE000_E400
	nvicPriorityEnd  = nvicPriority + 240
)

// nvicBank splits an address into its bank, and the exception that bit 0 of its word stands for.
func nvicBank(address uint32) (bank, first uint32) {
	return address &^ (nvicBankSize - 1), firstInterrupt + address%nvicBankSize*8
}

func (c *CPU) readNVIC(address uint32) (uint32, bool) {
	switch bank, first := nvicBank(address); bank {
	case nvicSetEnable, nvicClearEnable:
		return uint32(c.nvic.enabled >> first), true
	case nvicSetPending, nvicClearPending:
		return uint32(c.nvic.pending >> first), true
	case nvicActive:
		return uint32(c.nvic.active >> first), true
	}
	return 0, false
}

func (c *CPU) writeNVIC(address, value uint32) bool {
	bank, first := nvicBank(address)
	set := exceptionSet(value) << first & c.interrupts()
	switch bank {
	case nvicSetEnable:
		c.nvic.enabled |= set
	case nvicClearEnable:
		c.nvic.enabled &^= set
	case nvicSetPending:
		c.pend(set)
	case nvicClearPending:
		c.nvic.pending &^= set &^ (c.nvic.high &^ c.nvic.active)
	default:
		return false
	}
	return true
}

// interrupts is the lines that the chip has.
func (c *CPU) interrupts() exceptionSet { return (1<<c.config.Interrupts - 1) << firstInterrupt }

// priorityOwner returns the exception whose priority is the byte at an address.
func priorityOwner(address uint32) (exception uint32, ok bool) {
	switch {
	case nvicPriority <= address && address < nvicPriorityEnd:
		return firstInterrupt + address - nvicPriority, true
	case scbSHPR <= address && address < scbSHCSR:
		return 4 + address - scbSHPR, true
	}
	return 0, false
}

// configurable is the exceptions whose priority can be set: three faults, SVCall, DebugMonitor, PendSV, SysTick and
// the interrupts.
func (c *CPU) configurable() exceptionSet { return 0b1101_1000_0111_0000 | c.interrupts() }

func (c *CPU) readPriorities(first uint32, count int) (value uint32) {
	for n := range uint32(count) {
		if c.configurable().has(first + n) {
			value |= uint32(c.nvic.priority[first+n]) << (8 * n)
		}
	}
	return value
}

func (c *CPU) writePriorities(first uint32, count int, value uint32) {
	for n := range uint32(count) {
		if c.configurable().has(first + n) {
			c.nvic.priority[first+n] = c.implementedPriority(value >> (8 * n))
		}
	}
}
