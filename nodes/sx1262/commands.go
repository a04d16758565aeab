package sx1262

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
)

// command is what an opcode does (section 13). Each function gets the parameters as p.
type command struct {
	// parameters is how many bytes must follow the opcode.
	parameters int
	// run is called when NSS rises.
	run func(c *Chip, p []byte)
	// read gives byte i of the answer, and write takes byte i of the data.
	read  func(c *Chip, p []byte, i int) byte
	write func(c *Chip, p []byte, i int, b byte)
}

var commands = [256]command{
	0x80: {parameters: 1, run: setStandby},
	0x84: {parameters: 1, run: setSleep},
	0xC1: {run: setFs},
	0x83: {parameters: 3, run: setTx},
	0x82: {parameters: 3, run: setRx},
	0x94: {parameters: 6, run: setRxDutyCycle},
	0xC5: {run: setCad},
	0x89: {parameters: 1, run: calibrate},
	0x98: {parameters: 2, run: calibrate}, // CalibrateImage
	0xD1: {run: refuse},                   // SetTxContinuousWave: the air carries only packets
	0xD2: {run: refuse},                   // SetTxInfinitePreamble

	0x0D: {parameters: 2, write: writeRegister},
	0x1D: {parameters: 2, read: readRegister},
	0x0E: {parameters: 1, write: writeBuffer},
	0x1E: {parameters: 1, read: readBuffer},

	0x08: {parameters: 8, run: setDioIrqParams},
	0x12: {read: getIrqStatus},
	0x02: {parameters: 2, run: clearIrqStatus},

	0x86: {parameters: 4, run: retuning(setRfFrequency)},
	0x8A: {parameters: 1, run: setPacketType},
	0x11: {read: getPacketType},
	0x95: {parameters: 4, run: setPaConfig},
	0x8E: {parameters: 2, run: setTxParams},
	0x8B: {parameters: 4, run: retuning(setModulationParams)},
	0x8C: {parameters: 6, run: retuning(setPacketParams)},
	0x88: {parameters: 7, run: setCadParams},
	0x8F: {parameters: 2, run: setBufferBaseAddress},
	0x93: {parameters: 1, run: setRxTxFallbackMode},
	0x9F: {parameters: 1, run: stopTimerOnPreamble},
	0xA0: {parameters: 1, run: setLoRaSymbNumTimeout},

	0xC0: {run: ignore}, // GetStatus: every byte that has nothing else to say is the status
	0x13: {read: getRxBufferStatus, run: notePacketRead},
	0x14: {read: getPacketStatus, run: notePacketRead},
	0x15: {read: getRssiInst},
	0x10: {read: getStats},
	0x00: {run: resetStats},
	0x17: {read: getDeviceErrors},
	0x07: {run: ignore}, // ClearDeviceErrors

	// The board around the chip is taken to be right.
	0x96: {parameters: 1, run: ignore}, // SetRegulatorMode
	0x9D: {parameters: 1, run: ignore}, // SetDIO2AsRfSwitchCtrl
	0x97: {parameters: 4, run: ignore}, // SetDIO3AsTCXOCtrl
}

func ignore(*Chip, []byte)     {}
func refuse(c *Chip, _ []byte) { c.outcome = failedToExecute }

func setStandby(c *Chip, p []byte) {
	if p[0] == 0 {
		c.enter(standbyRC, commandTime)
	} else {
		c.enter(standbyXOSC, oscillatorTime)
	}
}

func setSleep(c *Chip, p []byte) {
	const warmStart = 1 << 2
	c.powerDown(sleeping, p[0]&warmStart != 0)
}

func setFs(c *Chip, _ []byte)     { c.enter(synthesis, synthesisTime) }
func calibrate(c *Chip, _ []byte) { c.busyUntil = c.now + calibrationTime }

// timerStep is the unit of the chip's timeouts.
const timerStep = 15625 * time.Nanosecond

// steps reads a timeout, which has 24 bits.
func steps(p []byte) time.Duration { return time.Duration(p[0])<<16 | time.Duration(word(p[1:])) }

func word(p []byte) uint16 { return binary.BigEndian.Uint16(p) }

func setTx(c *Chip, p []byte) {
	data := make([]byte, c.payloadLength)
	for i := range data {
		data[i] = c.buffer[c.txBase+byte(i)]
	}
	c.arrival = arrival{} // the air knows that a radio is deaf while it sends
	c.enter(transmitting, toTransmitTime)
	c.tune()
	if timeout := steps(p); timeout > 0 {
		c.endsAt = c.now + timeout*timerStep
	}
	c.sentAt, c.sent = c.now, false
	if c.tuned.Valid() {
		c.sentAt += c.tuned.Airtime(len(data))
	}
	c.air.Transmit(&engine.Packet{Data: data})
}

// Sent says that the chip's own packet has left the antenna. The chip is not done before the packet's airtime
// is over, even where a Rig cuts that short: a host that polls DIO1 would miss its edge.
func (c *Chip) Sent(now time.Duration) {
	c.Advance(now)
	if c.mode == transmitting && c.sentAt <= c.endsAt {
		c.endsAt, c.sent = max(now, c.sentAt), true
		c.Advance(now)
	}
}

func setRx(c *Chip, p []byte) { c.listen(steps(p)) }

// setRxDutyCycle listens without a pause, so it catches the preambles that a real chip would sleep through.
func setRxDutyCycle(c *Chip, _ []byte) { c.listen(0) }

func writeBuffer(c *Chip, p []byte, i int, b byte) { c.buffer[p[0]+byte(i)] = b }
func readBuffer(c *Chip, p []byte, i int) byte     { return c.buffer[p[0]+byte(i)] }

func setDioIrqParams(c *Chip, p []byte) { c.irqMask, c.dio1Mask = irq(word(p)), irq(word(p[2:])) }
func clearIrqStatus(c *Chip, p []byte)  { c.irq &^= irq(word(p)) }
func notePacketRead(c *Chip, _ []byte)  { c.unread = false }
func resetStats(c *Chip, _ []byte)      { c.received, c.damaged = 0, 0 }

// nth returns one byte of an answer, and zero beyond its end.
func nth(i int, answer ...byte) byte {
	if i < len(answer) {
		return answer[i]
	}
	return 0
}

func getIrqStatus(c *Chip, _ []byte, i int) byte      { return nth(i, byte(c.irq>>8), byte(c.irq)) }
func getPacketType(c *Chip, _ []byte, i int) byte     { return nth(i, c.packetType) }
func getRxBufferStatus(c *Chip, _ []byte, i int) byte { return nth(i, c.rxLength, c.rxStart) }
func getRssiInst(c *Chip, _ []byte, i int) byte       { return nth(i, rssiCode(c.channelPower())) }
func getDeviceErrors(*Chip, []byte, int) byte         { return 0 }

func getPacketStatus(c *Chip, _ []byte, i int) byte {
	rssi := rssiCode(c.signal.RSSI)
	snr := int8(4 * ReportedSNR(c.signal.SNR))
	return nth(i, rssi, byte(snr), rssi)
}

func getStats(c *Chip, _ []byte, i int) byte {
	return nth(i, byte(c.received>>8), byte(c.received), byte(c.damaged>>8), byte(c.damaged))
}

// rssiCode counts half decibels below a milliwatt, so it ends at -127.5 dBm.
func rssiCode(p rf.DBm) byte { return byte(min(max(math.Round(-2*float64(p)), 0), math.MaxUint8)) }
