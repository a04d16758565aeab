// Package cortexm is an Arm Cortex-M4F: the ARMv7E-M instructions, single-precision floating point, exceptions, and
// the core's own peripherals from 0xE0000000. It knows no chip. A chip gives it flash, RAM and a Bus, and runs it from
// one of its own events to the next:
//
//	for {
//		err := cpu.Run(cycleOfNextEvent)
//		// Apply what is due at cpu.Cycles(), and call cpu.SetIRQ.
//	}
//
// A CPU belongs to one goroutine.
package cortexm

// Config is what a chip gives its CPU.
type Config struct {
	// Flash starts at address 0. The CPU reads it in place, and sends writes to the Bus. Whoever changes it calls
	// CPU.FlashChanged.
	Flash []byte
	// RAM starts at RAMBase, and is a whole number of KiB. The chip may read and write it in place, as DMA does,
	// between runs and in Bus.Write or SVC.
	RAM []byte
	Bus Bus
	// Interrupts is the number of interrupt lines, at most 48.
	Interrupts int
	// PriorityBits is how many bits of an exception's priority the chip has.
	PriorityBits int
	// SVC, if set, sees each supervisor call first, with the arguments in the registers. If it returns true, it has
	// answered the call, and the program goes on. Otherwise the program's own handler runs.
	SVC func(number uint8) (answered bool)
	// EveryCycle runs the passes of a polling loop in which nothing can change, which are otherwise skipped.
	EveryCycle bool
}

// RAMBase is the address of Config.RAM.
const RAMBase = 0x2000_0000

// Bus is every address that is not RAM, a read of flash, or the core's own. An access is aligned to its size, which
// is 1, 2 or 4 bytes. One that returns false stops the CPU with a Fault of the kind Unmodelled.
//
// Read and Write may call any method of the CPU but Run and Reset.
type Bus interface {
	Read(address uint32, size int) (value uint32, ok bool)
	Write(address uint32, size int, value uint32) (ok bool)
	// Steady reports whether reading the address has no effect, and gives one value until the next Write or the next
	// call of Run. That holds for an event or a pin, and not for a counter or a FIFO. False is always safe, but a loop
	// that polls the address is then never skipped.
	Steady(address uint32) bool
}
