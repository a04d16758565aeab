// Package nor is NOR flash: erasing sets bits, programming clears them, and both take time, so that a power cut can
// leave either part done.
package nor

import (
	"bytes"
	"math/rand/v2"
	"time"
)

const (
	// PageSize is the least that can be erased.
	PageSize = 4096
	// Erased is what a byte reads as after an erase.
	Erased = 0xFF
)

// Memory is one flash memory. An operation shows in Data at once, since nothing may read it before it has ended.
type Memory struct {
	Data []byte
	// touched marks the pages that may differ from what the memory was made with.
	touched []bool
	last    operation
	changes int
}

type operation struct {
	start, end time.Duration
	address    int
	before     []byte
	erases     bool
}

// New returns an erased memory of a whole number of pages.
func New(size int) *Memory {
	return &Memory{Data: bytes.Repeat([]byte{Erased}, size), touched: make([]bool, size/PageSize)}
}

// Holds reports whether the bytes lie inside the memory.
func (m *Memory) Holds(address uint32, length int) bool {
	return int64(address)+int64(length) <= int64(len(m.Data))
}

// Erase erases whole pages, from start until end.
func (m *Memory) Erase(address, length int, start, end time.Duration) {
	target := m.begin(operation{start: start, end: end, address: address, erases: true}, length)
	for i := range target {
		target[i] = Erased
	}
}

// Program clears the bits that are clear in data, byte after byte from start until end.
func (m *Memory) Program(address int, data []byte, start, end time.Duration) {
	target := m.begin(operation{start: start, end: end, address: address}, len(data))
	for i, b := range data {
		target[i] &= b
	}
}

func (m *Memory) begin(op operation, length int) []byte {
	target := m.Data[op.address : op.address+length]
	op.before = m.last.before[:0]
	op.before = append(op.before, target...)
	m.last = op
	m.Touch(op.address, length)
	return target
}

// Touch says that bytes of Data have been changed.
func (m *Memory) Touch(address, length int) {
	for page := address / PageSize; page*PageSize < address+length; page++ {
		m.touched[page] = true
	}
	m.changes++
}

// Touched reports whether the page at an address has ever been changed.
func (m *Memory) Touched(address int) bool { return m.touched[address/PageSize] }

// Changes returns a count that grows whenever Data is changed.
func (m *Memory) Changes() int { return m.changes }

// BusyUntil returns when the last operation ends or ended, or zero if there has been none since the power came on.
func (m *Memory) BusyUntil() time.Duration { return m.last.end }

// CutPower leaves an operation that is under way as far as it has come. An erase has then set some bits all over its
// pages, and programming has done the bytes before one, and some bits of that.
func (m *Memory) CutPower(now time.Duration, random *rand.Rand) {
	op := m.last
	m.last = operation{}
	if now >= op.end {
		return
	}
	progress := float64(max(now-op.start, 0)) / float64(op.end-op.start)
	target := m.Data[op.address : op.address+len(op.before)]
	m.changes++
	if op.erases {
		for i, b := range op.before {
			target[i] = b | someBits(random, progress)
		}
		return
	}
	reached := progress * float64(len(target))
	done := int(reached)
	cleared := (op.before[done] ^ target[done]) & someBits(random, reached-float64(done))
	copy(target[done:], op.before[done:])
	target[done] &^= cleared
}

// someBits returns a byte of which each bit is set with the given chance.
func someBits(random *rand.Rand, chance float64) (bits byte) {
	for bit := range 8 {
		if random.Float64() < chance {
			bits |= 1 << bit
		}
	}
	return bits
}
