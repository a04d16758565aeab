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

type step struct {
	run     op
	address uint32 // of the instruction
}

// block is a run of instructions that is entered at its start and left at its end.
type block struct {
	address uint32
	next    uint32 // where the program goes on, unless the last step branches
	cycles  uint32
	steps   []step
}

// maxBlockCycles bounds how long an interrupt waits for the end of a block.
const maxBlockCycles = 64

// noAddress is odd, so no instruction has it.
const noAddress = 1

// codeCache holds the blocks of flash that have run.
type codeCache struct {
	recent [recentSlots]*block
	all    map[uint32]*block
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
	cache.all = map[uint32]*block{}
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

// findBlock returns the block at an address. Code in RAM may change at any time, so it is decoded whenever it runs.
func (c *CPU) findBlock(address uint32) *block {
	if address >= RAMBase {
		return c.decodeBlock(address, 0)
	}
	b := c.code.all[address]
	if b == nil {
		b = c.decodeBlock(address, 0)
		c.code.all[address] = b
	}
	c.code.recent[recentSlot(address)] = b
	return b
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
func (c *CPU) decodeBlock(address uint32, it itState) *block {
	b := &block{address: address, next: address}
	i := &instruction{cpu: c}
	for !i.endsBlock && (it != 0 || b.cycles < maxBlockCycles) {
		i.decode(b.next, it)
		for _, run := range i.ops {
			b.steps = append(b.steps, step{run, i.address})
		}
		b.next, it = i.next, i.nextIT
		b.cycles += i.cycles
	}
	if it != 0 {
		b.steps = append(b.steps, step{suspendITBlock(it), i.address})
	}
	b.steps = slices.Clone(b.steps)
	return b
}

func suspendITBlock(rest itState) op {
	return func(c *CPU) {
		c.it = rest
		c.recheck()
	}
}
