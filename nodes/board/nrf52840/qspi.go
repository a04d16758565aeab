package nrf52840

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/meshbenchd/meshbench/nodes/board/nor"
)

// SerialFlash is a flash chip on the QSPI bus.
type SerialFlash struct {
	*nor.Memory
	// ID is its JEDEC identification.
	ID [3]byte
	// EraseTime is for 4 kB, and ProgramTime for 256 bytes.
	EraseTime, ProgramTime time.Duration
}

// qspi is the master for external flash, without its mapping into memory.
type qspi struct {
	*peripheral
	flash *SerialFlash
	ready *Alarm
	// data is what follows an instruction's opcode, in both directions.
	data [2]*register
}

// qspiByteTime is for one line at 16 MHz.
const qspiByteTime = 500 * time.Nanosecond

func addQSPI(p *peripheral) {
	const statusReady = 1 << 3
	q := &qspi{peripheral: p, flash: p.config.ExternalFlash, data: [2]*register{p.setting(0x638, 0), p.setting(0x63C, 0)}}
	ready := p.event(0x100)
	q.ready = p.NewAlarm(func() { p.raise(ready) })
	p.computed(0x604, func() uint32 { return statusReady * bit(!q.ready.isSet()) })
	p.settings(0, 0x500, 0x540, 0x544, 0x600, 0x614, 0x624, 0x640)     // ENABLE, XIPOFFSET, the interface's settings
	p.settings(disconnected, 0x524, 0x528, 0x530, 0x534, 0x538, 0x53C) // PSEL
	p.task(0x000, func() { q.ready.setIn(qspiByteTime) })              // ACTIVATE
	p.task(0x010, q.ready.cancel)                                      // DEACTIVATE

	readFrom, readTo, readCount := p.setting(0x504, 0), p.setting(0x508, 0), p.setting(0x50C, 0)
	p.task(0x004, func() { q.read(readFrom.value, p.ramAt(readTo.value, readCount.value)) })
	writeTo, writeFrom, writeCount := p.setting(0x510, 0), p.setting(0x514, 0), p.setting(0x518, 0)
	p.task(0x008, func() { q.write(writeTo.value, p.ramAt(writeFrom.value, writeCount.value)) })
	eraseAt, eraseSize := p.setting(0x51C, 0), p.setting(0x520, 0)
	p.task(0x00C, func() { q.erase(eraseAt.value, eraseSize.value) })
	p.setting(0x634, 0).write = q.instruct // CINSTRCONF
}

// reaches reports whether the board has such bytes of flash, and stops the chip if not.
func (q *qspi) reaches(address uint32, length int) bool {
	if q.flash == nil || !q.flash.Holds(address, length) {
		q.unmodelled(fmt.Sprintf("address 0x%x of a flash chip on QSPI", address))
		return false
	}
	return true
}

// idleAt returns when the flash can take the next command. The peripheral waits for that by itself.
func (q *qspi) idleAt() time.Duration { return max(q.Now(), q.flash.BusyUntil()) }

func (q *qspi) read(address uint32, to []byte) {
	if q.reaches(address, len(to)) {
		copy(to, q.flash.Data[address:])
		q.ready.Set(q.idleAt() + time.Duration(len(to))*qspiByteTime)
	}
}

func (q *qspi) write(address uint32, data []byte) {
	const programSize = 256
	if q.reaches(address, len(data)) {
		start := q.idleAt() + time.Duration(len(data))*qspiByteTime
		takes := q.flash.ProgramTime * time.Duration((len(data)+programSize-1)/programSize)
		q.flash.Program(int(address), data, start, start+takes)
		q.ready.Set(start)
	}
}

// erase is ready once the flash has the command, and not when it has carried it out.
func (q *qspi) erase(address, size uint32) {
	if size != 0 {
		q.unmodelled("an erase of more than 4 kB on QSPI")
		return
	}
	address &^= nor.PageSize - 1
	if q.reaches(address, nor.PageSize) {
		start := q.idleAt() + qspiByteTime
		q.flash.Erase(int(address), nor.PageSize, start, start+q.flash.EraseTime)
		q.ready.Set(start)
	}
}

// instruct sends an instruction of the program's own. Without a flash chip, the data line stays high.
func (q *qspi) instruct(config uint32) {
	const readID, readStatus, writeEnable, writeDisable, wake, resetEnable, reset = 0x9F, 0x05, 0x06, 0x04, 0xAB, 0x66, 0x99
	q.ready.setIn(time.Duration(config>>8&15) * qspiByteTime)
	if q.flash == nil {
		q.data[0].value, q.data[1].value = 0xFFFF_FFFF, 0xFFFF_FFFF
		return
	}
	switch opcode := byte(config); opcode {
	case readID:
		q.data[0].value = binary.LittleEndian.Uint32(append(q.flash.ID[:], 0))
	case readStatus:
		q.data[0].value = bit(q.Now() < q.flash.BusyUntil())
	case writeEnable, writeDisable, wake, resetEnable, reset:
	default:
		q.unmodelled(fmt.Sprintf("instruction 0x%02x of the flash chip on QSPI", opcode))
	}
}
