package cortexm

import "encoding/binary"

// systemBase is where the core's own registers start.
const systemBase = 0xE000_0000

// holds reports whether the memory has size bytes at the offset.
func holds(memory []byte, offset uint32, size int) bool {
	return uint64(offset)+uint64(size) <= uint64(len(memory))
}

func word(memory []byte, offset uint32) uint32 {
	return binary.LittleEndian.Uint32(memory[offset : uint64(offset)+4])
}

func halfword(memory []byte, offset uint32) uint32 {
	return uint32(binary.LittleEndian.Uint16(memory[offset : uint64(offset)+2]))
}

func putWord(memory []byte, offset, value uint32) {
	binary.LittleEndian.PutUint32(memory[offset:uint64(offset)+4], value)
}

func (c *CPU) load32(address uint32) uint32 {
	switch {
	case holds(c.ram, address-RAMBase, 4):
		return word(c.ram, address-RAMBase)
	case holds(c.flash, address, 4):
		return word(c.flash, address)
	}
	return c.readDevice(address, 4)
}

func (c *CPU) load16(address uint32) uint32 {
	switch {
	case holds(c.ram, address-RAMBase, 2):
		return halfword(c.ram, address-RAMBase)
	case holds(c.flash, address, 2):
		return halfword(c.flash, address)
	}
	return c.readDevice(address, 2)
}

func (c *CPU) load8(address uint32) uint32 {
	switch {
	case holds(c.ram, address-RAMBase, 1):
		return uint32(c.ram[address-RAMBase])
	case holds(c.flash, address, 1):
		return uint32(c.flash[address])
	}
	return c.readDevice(address, 1)
}

func (c *CPU) load(address uint32, size int) uint32 {
	switch size {
	case 1:
		return c.load8(address)
	case 2:
		return c.load16(address)
	}
	return c.load32(address)
}

func (c *CPU) store(address uint32, size int, value uint32) {
	offset := address - RAMBase
	if !holds(c.ram, offset, size) {
		c.writeDevice(address, size, value)
		return
	}
	if !c.idle.mayWrite(offset, uint32(size)) {
		c.saveLines(offset, uint32(size))
	}
	switch size {
	case 1:
		c.ram[offset] = byte(value)
	case 2:
		binary.LittleEndian.PutUint16(c.ram[offset:], uint16(value))
	default:
		putWord(c.ram, offset, value)
	}
}

func (c *CPU) requireAligned(address uint32, size int) {
	if address&uint32(size-1) != 0 {
		c.fault(Unaligned, address)
	}
}

func (c *CPU) readDevice(address uint32, size int) uint32 {
	c.requireAligned(address, size)
	var value uint32
	var ok bool
	if address >= systemBase {
		value, ok = c.readSystem(address, size)
	} else {
		value, ok = c.readBus(address, size)
	}
	c.endAccess(address, ok, false)
	return value & sizeMask(size)
}

func (c *CPU) readBus(address uint32, size int) (uint32, bool) {
	if c.idle.watching() && !c.config.Bus.Steady(address) {
		c.idle.disturb()
	}
	return c.config.Bus.Read(address, size)
}

func (c *CPU) writeDevice(address uint32, size int, value uint32) {
	c.requireAligned(address, size)
	value &= sizeMask(size)
	var ok bool
	if address >= systemBase {
		ok = c.writeSystem(address, size, value)
	} else {
		c.idle.disturb()
		ok = c.config.Bus.Write(address, size, value)
	}
	c.endAccess(address, ok, true)
}

// endAccess leaves the instruction if nothing answered it, or if the device has stopped the CPU.
func (c *CPU) endAccess(address uint32, answered, write bool) {
	if !answered {
		fault := c.newFault(Unmodelled, address)
		fault.Write = write
		c.Stop(fault)
	}
	if c.stopped != nil {
		c.abort(c.stopped)
	}
}

func sizeMask(size int) uint32 { return 1<<(8*size) - 1 }
