package nrf52840

import (
	"encoding/binary"
	"time"

	"github.com/meshbenchd/meshbench/nodes/board/nor"
)

// The longest that the flash may take. The CPU, which runs from it, stands still meanwhile.
const (
	pageEraseTime = 85 * time.Millisecond
	wordWriteTime = 41 * time.Microsecond
)

// The values of NVMC's CONFIG.
const (
	nvmcConfig   = 0x4001_E504
	writeEnabled = 1
	eraseEnabled = 2
)

// addNVMC declares the flash's controller. The program finds it always ready, since it does not run while it is not.
func addNVMC(p *peripheral) {
	p.status(0x400, 1)                 // READY
	p.status(0x408, 1)                 // READYNEXT
	p.settings(0, 0x540, 0x548, 0x54C) // ICACHECNF, IHIT, IMISS
	config := p.setting(nvmcConfig%peripheralSize, 0)
	p.setting(0x508, 0).write = func(address uint32) { // ERASEPAGE
		if config.value == eraseEnabled && address < FlashSize {
			p.erasePage(address &^ (nor.PageSize - 1))
		}
	}
}

// programWord is a store to the flash. It reports false unless NVMC allows that.
func (b bus) programWord(address, value uint32) bool {
	if b.register(nvmcConfig).value != writeEnabled {
		return false
	}
	b.program(address, binary.LittleEndian.AppendUint32(nil, value))
	return true
}

func (c *Chip) erasePage(address uint32) {
	start, end := c.stallForFlash(pageEraseTime)
	c.config.Flash.Erase(int(address), nor.PageSize, start, end)
	c.cpu.FlashChanged(address, nor.PageSize)
}

func (c *Chip) program(address uint32, words []byte) {
	start, end := c.stallForFlash(time.Duration(len(words)/4) * wordWriteTime)
	c.config.Flash.Program(int(address), words, start, end)
	c.cpu.FlashChanged(address, uint32(len(words)))
}

// stallForFlash holds the CPU up for an operation on the flash, and returns when that starts and ends.
func (c *Chip) stallForFlash(takes time.Duration) (start, end time.Duration) {
	if c.config.InstantFlash {
		takes = 0
	}
	start = c.Now()
	c.cpu.Stall(cyclesAt(takes))
	return start, start + takes
}
