package nrf52840

import (
	"fmt"

	"github.com/meshbenchd/meshbench/nodes/board/cortexm"
)

// peripheralSize is the address space of one peripheral.
const peripheralSize = 0x1000

// peripheral is what all have in common: registers, and events that raise an interrupt while they are set and enabled.
type peripheral struct {
	*Chip
	base uint32
	// slots has for each word 1 more than its index in registers, or 0 if it is not modelled.
	slots     [peripheralSize / 4]uint16
	registers []*register
	// raised and enabled have a bit for each event.
	raised, enabled event
	// onEnable, if set, is called when the program has cleared an event, or has changed which are enabled.
	onEnable func()
}

// register holds what is written to it, unless it has functions that say otherwise.
type register struct {
	value uint32
	read  func() uint32
	write func(value uint32)
	// unsteady says that reading has an effect, or that the value changes between alarms.
	unsteady bool
}

// event is one bit of INTEN, or several.
type event uint32

type peripheralMap map[uint32]*peripheral

// add returns the peripheral at an address, which has no registers at first.
func (c *Chip) add(base uint32) *peripheral {
	if c.peripherals == nil {
		c.peripherals = peripheralMap{}
	}
	if c.peripherals[base] == nil {
		c.peripherals[base] = &peripheral{Chip: c, base: base}
	}
	return c.peripherals[base]
}

func (p *peripheral) declare(offset uint32, r *register) *register {
	p.registers = append(p.registers, r)
	p.slots[offset/4] = uint16(len(p.registers))
	return r
}

// setting declares a register that holds what is written to it.
func (p *peripheral) setting(offset, atReset uint32) *register {
	return p.declare(offset, &register{value: atReset})
}

// settings declares registers that hold what is written to them, and that have no effect here.
func (p *peripheral) settings(atReset uint32, offsets ...uint32) {
	for _, offset := range offsets {
		p.setting(offset, atReset)
	}
}

// watched declares a setting, with a function to call after each write.
func (p *peripheral) watched(offset, atReset uint32, changed func()) *register {
	r := p.setting(offset, atReset)
	r.write = func(value uint32) {
		r.value = value
		changed()
	}
	return r
}

// status declares a register that only the chip changes.
func (p *peripheral) status(offset, atReset uint32) *register {
	return p.declare(offset, &register{value: atReset, write: func(uint32) {}})
}

// computed declares a register that cannot be written, and whose value a function gives.
func (p *peripheral) computed(offset uint32, read func() uint32) *register {
	return p.declare(offset, &register{read: read, write: func(uint32) {}})
}

// flags declares a register whose bits the chip sets, and the program clears by writing ones.
func (p *peripheral) flags(offset, atReset uint32) *register {
	r := p.setting(offset, atReset)
	r.write = func(value uint32) { r.value &^= value }
	return r
}

// setAndClear declares the two registers that follow one, and that set and clear its bits.
func (p *peripheral) setAndClear(offset uint32, read func() uint32, write func(uint32)) {
	p.declare(offset, &register{read: read, write: write})
	p.declare(offset+4, &register{read: read, write: func(bits uint32) { write(read() | bits) }})
	p.declare(offset+8, &register{read: read, write: func(bits uint32) { write(read() &^ bits) }})
}

// task declares a register that starts something when 1 is written to it.
func (p *peripheral) task(offset uint32, start func()) {
	p.declare(offset, &register{write: func(value uint32) {
		if value&1 != 0 {
			start()
		}
	}})
}

// event declares the register of an event, and with the first of them the registers that enable their interrupts.
func (p *peripheral) event(offset uint32) event {
	const firstEvent, inten = 0x100, 0x300
	if p.slots[inten/4] == 0 {
		p.setAndClear(inten, func() uint32 { return uint32(p.enabled) }, func(bits uint32) {
			p.enabled = event(bits)
			p.eventsWritten()
		})
	}
	e := event(1) << ((offset - firstEvent) / 4)
	p.declare(offset, &register{
		read: func() uint32 { return bit(p.raised&e != 0) },
		write: func(value uint32) {
			p.raised = p.raised&^e | e*event(value&1)
			p.eventsWritten()
		},
	})
	return e
}

func (p *peripheral) eventsWritten() {
	p.updateInterrupt()
	if p.onEnable != nil {
		p.onEnable()
	}
}

func (p *peripheral) raise(e event) {
	p.raised |= e
	p.updateInterrupt()
}

func (p *peripheral) updateInterrupt() { p.cpu.SetIRQ(p.line(), p.raised&p.enabled != 0) }

// line is the peripheral's interrupt, whose number is in its address.
func (p *peripheral) line() int { return int(p.base / peripheralSize % 64) }

// unmodelled stops the chip, since the program has asked a peripheral for something that only the real one does.
func (p *peripheral) unmodelled(what string) {
	p.cpu.Stop(fmt.Errorf("uses %s at 0x%08x, which is not modelled (%s)", what, p.base, p.Place()))
}

// Place says where the program is.
func (c *Chip) Place() string {
	return fmt.Sprintf("pc=0x%08x lr=0x%08x", c.cpu.Register(cortexm.PC), c.cpu.Register(cortexm.LR))
}

// buffer is the registers with which EasyDMA is given memory.
type buffer struct {
	pointer, size *register
	// amount is how many bytes the last transfer moved.
	amount *register
}

func (p *peripheral) buffer(offset uint32) buffer {
	return buffer{p.setting(offset, 0), p.setting(offset+4, 0), p.status(offset+8, 0)}
}

// memory returns what a buffer points at.
func (c *Chip) memory(b buffer) []byte { return c.ramAt(b.pointer.value, b.size.value) }

// ramAt returns bytes of RAM, which is all that EasyDMA reaches. For any others it stops the chip, and returns nil.
func (c *Chip) ramAt(address, length uint32) []byte {
	if length == 0 {
		return nil
	}
	offset := uint64(address - cortexm.RAMBase)
	if offset+uint64(length) > RAMSize {
		c.cpu.Stop(fmt.Errorf("asks for a transfer of %d bytes at 0x%08x, which is not RAM (%s)", length, address, c.Place()))
		return nil
	}
	return c.ram[offset:][:length]
}

func bit(set bool) uint32 {
	if set {
		return 1
	}
	return 0
}

// bus is the chip as its CPU reaches it.
type bus struct{ *Chip }

func (b bus) register(address uint32) *register {
	p := b.peripherals[address&^(peripheralSize-1)]
	if p == nil {
		return nil
	}
	slot := p.slots[address%peripheralSize/4]
	if slot == 0 {
		return nil
	}
	return p.registers[slot-1]
}

func (b bus) Read(address uint32, size int) (uint32, bool) {
	r := b.register(address)
	if r == nil {
		return 0, false
	}
	value := r.value
	if r.read != nil {
		value = r.read()
	}
	return value >> (address % 4 * 8) & uint32(1<<(8*size)-1), true
}

// Write takes a narrow write as one of the whole register, as the chip does, if it is to the register's low end.
func (b bus) Write(address uint32, size int, value uint32) bool {
	if address < FlashSize {
		return size == 4 && b.programWord(address, value)
	}
	r := b.register(address)
	switch {
	case r == nil || address%4 != 0:
		return false
	case r.write != nil:
		r.write(value)
	default:
		r.value = value
	}
	return true
}

func (b bus) Steady(address uint32) bool {
	r := b.register(address)
	return r != nil && !r.unsteady
}
