package cortexm

import "errors"

// The registers that have names.
const (
	SP = 13
	LR = 14
	PC = 15
)

// CPU is one core.
type CPU struct {
	r      [16]uint32
	cycles uint64
}

// New returns a CPU that is ready for Reset.
func New(config Config) *CPU { return &CPU{} }

// Reset puts the core as at power-on, and starts it from the vector table at the address, which also becomes VTOR.
// RAM and Cycles stay as they are, and every interrupt line is taken to be low.
func (c *CPU) Reset(vectorTable uint32) {}

// Run runs until Cycles reaches until, which it may pass by a few instructions. A sleeping core just moves its clock.
// The error is a *Fault, ErrResetRequested, or what was given to Stop; Run then returns it until the next Reset.
func (c *CPU) Run(until uint64) error { return errors.ErrUnsupported }

// Cycles is the core's clock: the cycles since New, asleep or awake.
func (c *CPU) Cycles() uint64 { return c.cycles }

// EndRunBy makes the current Run end at the cycle, if that is sooner. The chip calls it when an access sets up an
// event.
func (c *CPU) EndRunBy(cycle uint64) {}

// Stall lets cycles pass in which no instruction runs and no interrupt is taken, as while flash is erased.
func (c *CPU) Stall(cycles uint64) {}

// Stop ends the current Run with the error, after the current instruction.
func (c *CPU) Stop(err error) {}

// Asleep reports whether the core waits in WFI or WFE, and will run nothing until an interrupt line rises.
func (c *CPU) Asleep() bool { return false }

// SetIRQ sets the level of an interrupt line. The interrupt is pending while the line is high and its handler is not
// active, and stays pending if the line falls first.
func (c *CPU) SetIRQ(line int, high bool) {}

// FlashChanged makes the CPU forget the instructions that it has decoded from those bytes.
func (c *CPU) FlashChanged(address, length uint32) {}

// Register returns r0 to r12, SP, LR or PC.
func (c *CPU) Register(n int) uint32 { return c.r[n] }

// SetRegister sets r0 to r12, SP or LR.
func (c *CPU) SetRegister(n int, value uint32) { c.r[n] = value }

// Stacks returns the main and the process stack pointer.
func (c *CPU) Stacks() (main, process uint32) { return c.r[SP], 0 }
