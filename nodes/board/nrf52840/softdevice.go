package nrf52840

import (
	"fmt"

	"github.com/meshbenchd/meshbench/nodes/board/nor"
)

// Nordic's SoftDevice is its Bluetooth stack. It is not run, but firmware calls it for these even while it is off.
const (
	firstSoftDeviceCall = 0x10
	sdIsEnabled         = 0x12
	sdFlashPageErase    = 0x28
	sdFlashWrite        = 0x29
)

// What those return.
const (
	nrfSuccess        = 0
	nrfInvalidLength  = 9
	nrfForbidden      = 15
	nrfInvalidAddress = 16
)

// softDeviceCall answers a supervisor call, unless it is one of the application's own.
func (c *Chip) softDeviceCall(number uint8) (answered bool) {
	argument := c.cpu.Register
	result := uint32(nrfSuccess)
	switch {
	case number < firstSoftDeviceCall:
		return false
	case number == sdIsEnabled:
		clear(c.ramAt(argument(0), 1))
	case number == sdFlashPageErase:
		result = c.sdErase(argument(0))
	case number == sdFlashWrite:
		result = c.sdWrite(argument(0), argument(1), argument(2))
	default:
		c.cpu.Stop(fmt.Errorf("makes call 0x%02x to the SoftDevice, whose Bluetooth is not modelled (%s)", number, c.Place()))
	}
	c.cpu.SetRegister(0, result)
	return true
}

func (c *Chip) sdErase(page uint32) uint32 {
	switch {
	case page >= FlashSize/nor.PageSize:
		return nrfInvalidAddress
	case page*nor.PageSize < c.config.VectorTable:
		return nrfForbidden
	}
	c.erasePage(page * nor.PageSize)
	return nrfSuccess
}

func (c *Chip) sdWrite(to, from, words uint32) uint32 {
	flash, length := c.config.Flash, 4*words
	switch {
	case words == 0 || words > nor.PageSize/4:
		return nrfInvalidLength
	case (to|from)%4 != 0 || !flash.Holds(to, int(length)):
		return nrfInvalidAddress
	case to < c.config.VectorTable:
		return nrfForbidden
	case flash.Holds(from, int(length)):
		c.program(to, flash.Data[from:][:length])
	default:
		c.program(to, c.ramAt(from, length))
	}
	return nrfSuccess
}
