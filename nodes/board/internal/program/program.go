// Package program writes small Thumb programs, by which tests work a board without anyone's firmware.
package program

import (
	"encoding/binary"

	"github.com/meshbenchd/meshbench/nodes/board/image"
)

// Base is where a program lies in flash, as Adafruit's applications do.
const Base = 0x26000

const (
	vectorTableSize = 4 * (16 + 48)
	stackTop        = 0x2004_0000
)

// Program is code under construction. Its steps use r0 to r3.
type Program struct{ data []byte }

// New returns a program that starts with the first step that it is given.
func New() *Program {
	p := &Program{data: make([]byte, vectorTableSize)}
	binary.LittleEndian.PutUint32(p.data, stackTop)
	p.setVector(1)
	return p
}

// Image returns the program as it is flashed.
func (p *Program) Image() *image.Image { return &image.Image{Base: Base, Data: p.data} }

// Here returns the address of the next step.
func (p *Program) Here() uint32 { return Base + uint32(len(p.data)) }

func (p *Program) setVector(exception int) {
	binary.LittleEndian.PutUint32(p.data[4*exception:], p.Here()|1)
}

// Emit adds instructions, as halfwords.
func (p *Program) Emit(halfwords ...uint16) {
	for _, h := range halfwords {
		p.data = binary.LittleEndian.AppendUint16(p.data, h)
	}
}

// Set gives a register a value.
func (p *Program) Set(register uint16, value uint32) {
	const movw, movt = 0xF240, 0xF2C0
	move := func(opcode, half uint16) {
		p.Emit(opcode|half>>11&1<<10|half>>12, half>>8&7<<12|register<<8|half&0xFF)
	}
	move(movw, uint16(value))
	move(movt, uint16(value>>16))
}

const (
	ldrR1FromR0 = 0x6801
	strR1ToR0   = 0x6001
)

// Store writes a word.
func (p *Program) Store(address, value uint32) {
	p.Set(0, address)
	p.Set(1, value)
	p.Emit(strR1ToR0)
}

// StoreBytes writes bytes to an aligned address, and zeros up to the end of their last word.
func (p *Program) StoreBytes(address uint32, data []byte) {
	for i := 0; i < len(data); i += 4 {
		var word [4]byte
		copy(word[:], data[i:])
		p.Store(address+uint32(i), binary.LittleEndian.Uint32(word[:]))
	}
}

// Copy reads a word, and writes it elsewhere.
func (p *Program) Copy(to, from uint32) {
	p.Set(0, from)
	p.Emit(ldrR1FromR0)
	p.Set(0, to)
	p.Emit(strR1ToR0)
}

// Increment adds 1 to a word.
func (p *Program) Increment(address uint32) {
	const addsR1One = 0x3101
	p.Set(0, address)
	p.Emit(ldrR1FromR0, addsR1One, strR1ToR0)
}

// Await polls a word until its bits under a mask have a value.
func (p *Program) Await(address, mask, value uint32) {
	const andsR1R2, cmpR1R3, bneBackThree = 0x4011, 0x4299, 0xD1FB
	p.Set(0, address)
	p.Set(2, mask)
	p.Set(3, value)
	p.Emit(ldrR1FromR0, andsR1R2, cmpR1R3, bneBackThree)
}

// AwaitEvent polls a peripheral's event until it is set, and clears it.
func (p *Program) AwaitEvent(address uint32) {
	p.Await(address, 1, 1)
	p.Store(address, 0)
}

// Call makes a supervisor call, and writes what it returns to an address.
func (p *Program) Call(number uint8, result uint32, arguments ...uint32) {
	const svc, strR0ToR1 = 0xDF00, 0x6008
	for i, value := range arguments {
		p.Set(uint16(i), value)
	}
	p.Emit(svc | uint16(number))
	p.Set(1, result)
	p.Emit(strR0ToR1)
}

// Jump goes on at an address.
func (p *Program) Jump(address uint32) {
	const bxR0 = 0x4700
	p.Set(0, address|1)
	p.Emit(bxR0)
}

// Sleep ends the program, but for its interrupts.
func (p *Program) Sleep() {
	const wfi, branchBackOne = 0xBF30, 0xE7FD
	p.Emit(wfi, branchBackOne)
}

// EnableInterrupt lets a line of the NVIC interrupt.
func (p *Program) EnableInterrupt(line uint32) { p.Store(0xE000_E100+line/32*4, 1<<(line%32)) }

// Handle makes the steps that body adds the handler of an interrupt.
func (p *Program) Handle(line int, body func()) {
	const bxLR = 0x4770
	p.setVector(16 + line)
	body()
	p.Emit(bxLR)
}
