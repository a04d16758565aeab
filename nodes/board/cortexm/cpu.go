package cortexm

// The registers that have names.
const (
	SP = 13
	LR = 14
	PC = 15
)

// reg is an index into CPU.r.
type reg uint8

// After the core's registers come the FPU's, and three that let one op serve many encodings.
const (
	s0      reg = 16
	zero    reg = s0 + 32  // is never written
	scratch reg = zero + 1 // carries a value between the ops of one instruction
	discard reg = zero + 2 // takes the result of a comparison
)

// CPU is one core.
type CPU struct {
	// r has room for any reg, so that no access needs a bounds check. While a block runs, r[PC] is where the next
	// one starts.
	r [256]uint32
	state

	progress
	cycles  uint64
	slept   uint64 // how many of the cycles passed in sleep
	until   uint64 // where this Run ends
	limit   uint64 // instructions run back to back until this cycle
	stopped error

	ram, flash []byte
	config     Config
	sysTick    sysTick
	dwt        dwt
	idle       idleWatch
	code       codeCache
}

// state is all that decides what the core does next, but for its registers, its memory and its counters.
type state struct {
	flags
	it        itState // is kept up only while no block runs
	exception uint32  // IPSR: the exception that is being handled, or 0 in thread mode
	otherSP   uint32  // the stack pointer that is not in r[SP]
	control   uint32
	primask   bool
	faultmask bool
	basepri   uint8
	exclusive bool // the monitor of LDREX and STREX is open
	event     bool // WFE would not wait
	sleep     sleep
	fpscr     fpscr
	nvic      nvic
	scb       scb
}

// The bits of CONTROL.
const (
	controlUnprivileged = 1 << iota
	controlProcessStack
	controlFPActive
)

// New returns a CPU that is ready for Reset.
func New(config Config) *CPU {
	c := &CPU{config: config, ram: config.RAM, flash: config.Flash}
	c.idle.saved = make([]bool, len(config.RAM)/lineSize)
	c.code.clear()
	return c
}

// Reset puts the core as at power-on, and starts it from the vector table at the address, which also becomes VTOR.
// RAM and Cycles stay as they are, and every interrupt line is taken to be low.
func (c *CPU) Reset(vectorTable uint32) {
	clear(c.r[:])
	c.state = state{scb: scb{vtor: vectorTable, ccr: ccrAlignStack, fpccr: fpccrAutomatic | fpccrLazy}}
	c.setNZCV(0)
	c.sysTick, c.dwt, c.stopped = sysTick{}, dwt{}, nil
	c.r[PC] = vectorTable
	c.idle.restart()

	defer c.catchAbort()
	c.r[SP] = c.load32(vectorTable) &^ 3
	c.r[LR] = 0xFFFF_FFFF
	c.branchExchange(c.load32(vectorTable + 4))
}

// Register returns r0 to r12, SP, LR or PC. During a Run, PC is the address of the current instruction.
func (c *CPU) Register(n int) uint32 {
	if n == PC {
		return c.current()
	}
	return c.r[:PC][n]
}

// SetRegister sets r0 to r12, SP or LR.
func (c *CPU) SetRegister(n int, value uint32) { c.r[:PC][n] = value }

// stack returns where the process or the main stack pointer is kept.
func (c *CPU) stack(process bool) *uint32 {
	if process == c.onProcessStack() {
		return &c.r[SP]
	}
	return &c.otherSP
}

func (c *CPU) onProcessStack() bool { return c.control&controlProcessStack != 0 }

func (c *CPU) selectStack(process bool) {
	if process != c.onProcessStack() {
		c.r[SP], c.otherSP = c.otherSP, c.r[SP]
		c.control ^= controlProcessStack
	}
}

func (c *CPU) privileged() bool { return c.exception != 0 || c.control&controlUnprivileged == 0 }
