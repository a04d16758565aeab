package cortexm

import (
	"math"
	"slices"
)

// op is a decoded instruction, or a part of one. Its operands are captured, so that running it decodes nothing.
//
// Small functions that make common ops are marked noinline: Go inlines no calls into the copy of a closure that it
// makes when it inlines the function around it.
type op func(*CPU)

// block is a run of instructions of which only the last can branch. Blocks only save work: the program can be
// interrupted before any instruction, and does the same however it is cut into them.
type block struct {
	address uint32
	next    uint32 // where the program goes on, unless the last op branches
	cycles  uint32
	ops     []op
	marks   []mark // one for each op
}

// A block ends once it has so many ops.
const maxOps = 48

// mark says which instruction an op belongs to.
type mark struct {
	address uint32
	it      itState
	first   bool
	elapsed uint16 // the cycles up to the instruction's end, from where decoding began
}

// place is where a block starts. An interrupt can make that the middle of an IT block.
type place struct {
	address uint32
	it      itState
}

// noAddress is odd, so no instruction has it.
const noAddress = 1

// codeCache holds the blocks of flash that have run.
type codeCache struct {
	recent [recentSlots]*block
	all    map[place]*block
	// low and high bound the bytes that the blocks were made from. A file system lies outside them.
	low, high uint32
}

const recentSlots = 1 << 13

func recentSlot(address uint32) uint32 { return address / 2 % recentSlots }

func (cache *codeCache) clear() {
	none := &block{address: noAddress}
	for slot := range cache.recent {
		cache.recent[slot] = none
	}
	cache.all = map[place]*block{}
	cache.low, cache.high = math.MaxUint32, 0
}

func (cache *codeCache) dependOn(address, length uint32) {
	cache.low, cache.high = min(cache.low, address), max(cache.high, address+length)
}

// FlashChanged makes the CPU forget the instructions that it has decoded from those bytes.
func (c *CPU) FlashChanged(address, length uint32) {
	if address < c.code.high && address+length > c.code.low {
		c.code.clear()
	}
}

// findBlock returns the block at a place. Code in RAM may change at any time, so it is decoded whenever it runs.
func (c *CPU) findBlock(at place) *block {
	recent := &c.code.recent[recentSlot(at.address)]
	if (*recent).address == at.address && at.it == 0 {
		return *recent
	}
	if at.address >= RAMBase {
		return c.decodeBlock(at)
	}
	b := c.code.all[at]
	if b == nil {
		b = c.decodeBlock(at)
		c.code.all[at] = b
	}
	if at.it == 0 {
		*recent = b
	}
	return b
}

// keepRest makes a block of the ops from one on, so that a program that stops there need not decode them again.
func (cache *codeCache) keepRest(b *block, from int) {
	at, last := place{b.marks[from].address, b.marks[from].it}, b.marks[len(b.marks)-1]
	if cache.all[at] == nil && cache.all[place{b.address, b.marks[0].it}] == b {
		cycles := uint32(last.elapsed - b.marks[from-1].elapsed)
		cache.all[at] = &block{at.address, b.next, cycles, b.ops[from:], b.marks[from:]}
	}
}

// fetch returns the halfword of code at an address.
func (c *CPU) fetch(address uint32) (uint32, bool) {
	switch {
	case holds(c.flash, address, 2):
		c.code.dependOn(address, 2)
		return halfword(c.flash, address), true
	case holds(c.ram, address-RAMBase, 2):
		return halfword(c.ram, address-RAMBase), true
	}
	return 0, false
}

// decodeBlock decodes up to the first instruction that may branch. It settles each IT block as it goes, so that
// ITSTATE costs nothing at run time.
func (c *CPU) decodeBlock(at place) *block {
	b := &block{address: at.address}
	ops, marks := make([]op, 0, 2*maxOps), make([]mark, 0, 2*maxOps)
	var i instruction
	for !i.endsBlock && (at.it != 0 || len(ops) < maxOps) {
		i = instruction{cpu: c, place: at}
		i.decode()
		b.cycles += i.cycles
		for n, run := range i.ops {
			ops = append(ops, run)
			marks = append(marks, mark{at.address, at.it, n == 0, uint16(b.cycles)})
		}
		at = place{i.next, i.nextIT}
	}
	b.next, b.ops, b.marks = at.address, slices.Clone(ops), slices.Clone(marks)
	return b
}
