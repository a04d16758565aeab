package cortexm

import (
	"errors"
	"fmt"
	"strings"
)

// ErrResetRequested is what Run returns when the program asks for a system reset.
var ErrResetRequested = errors.New("the program asked for a reset")

// FaultKind says why the CPU stopped.
type FaultKind string

// All but Unmodelled are faults on a real core too.
const (
	Unmodelled    FaultKind = "access to an address that is not modelled"
	BadFetch      FaultKind = "jump to an address that holds no code"
	Undefined     FaultKind = "undefined instruction"
	InvalidState  FaultKind = "jump to an address without the Thumb bit"
	InvalidReturn FaultKind = "invalid return from an exception"
	Unaligned     FaultKind = "unaligned access"
	DivideByZero  FaultKind = "division by zero"
	NoCoprocessor FaultKind = "floating-point instruction while the FPU is off"
	Breakpoint    FaultKind = "breakpoint"
	MaskedSVC     FaultKind = "supervisor call while its exception is masked"
	NotPrivileged FaultKind = "unprivileged access to a system register"
)

// Fault is what stopped the CPU. The program's fault handlers do not run, so the registers are those of the
// instruction at fault.
type Fault struct {
	Kind FaultKind
	// Address is what was accessed or jumped to, or else the instruction's own address.
	Address uint32
	// Write says that the access was a write.
	Write bool
	// Registers are r0 to r12, SP, LR and PC.
	Registers [16]uint32
	// XPSR holds the flags, and in its low 9 bits the exception that was being handled.
	XPSR uint32
}

// Error gives the cause, the address and the registers on one line.
func (f *Fault) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: 0x%08x", f.Kind, f.Address)
	if f.Write {
		text.WriteString(", written")
	}
	fmt.Fprintf(&text, " (pc=0x%08x lr=0x%08x", f.Registers[PC], f.Registers[LR])
	fmt.Fprintf(&text, " sp=0x%08x xpsr=0x%08x", f.Registers[SP], f.XPSR)
	for n, value := range f.Registers[:SP] {
		fmt.Fprintf(&text, " r%d=0x%08x", n, value)
	}
	return text.String() + ")"
}

// fault stops the CPU, and leaves the current instruction at once.
func (c *CPU) fault(kind FaultKind, address uint32) {
	c.abort(c.newFault(kind, address))
}

func (c *CPU) newFault(kind FaultKind, address uint32) *Fault {
	fault := &Fault{Kind: kind, Address: address, Registers: [16]uint32(c.r[:]), XPSR: c.xpsr()}
	fault.Registers[PC] = c.current()
	return fault
}

// aborted is the panic that leaves an instruction. It spares every other instruction a test for errors.
type aborted struct{}

func (c *CPU) abort(err error) {
	c.Stop(err)
	c.r[PC] = c.current()
	c.end = c.op
	panic(aborted{})
}
