package sx1262

import (
	"encoding/binary"
	"time"

	"github.com/meshbenchd/meshbench/engine/rf"
)

// settings is what a warm start keeps, and a reset or a cold start puts back to its default.
type settings struct {
	registers [registerCount]byte

	packetType byte
	// modulation has no sync word, which is in the registers.
	modulation               rf.Radio
	implicitHeader, invertIQ bool
	payloadLength            byte
	amplifier                amplifier

	txBase, rxBase    byte
	irqMask, dio1Mask irq
	fallback          mode
	// stopOnPreamble stops the receive timeout at a preamble, and not only at a header.
	stopOnPreamble bool
	// symbolTimeout is how many symbols a single reception waits for a preamble, or 0 for no limit.
	symbolTimeout int

	cadSymbols    int
	cadThenListen bool
	cadTimeout    time.Duration // in steps of the timer

	warm bool
}

const packetTypeLoRa = 1

func defaults() settings {
	return settings{registers: defaultRegisters, amplifier: amplifier{dutyCycle: 4, size: 7}, cadSymbols: 1}
}

// retuning has a setting take effect at once in a chip that listens. The datasheet asks for standby first, but MeshCore
// retunes without it, for `tempradio` and for a companion's app.
func retuning(set func(*Chip, []byte)) func(*Chip, []byte) {
	return func(c *Chip, p []byte) {
		set(c, p)
		if c.mode == receiving {
			c.tune()
		}
	}
}

// tune tells the air of the settings. Those made in standby take effect together, when the radio is switched on.
func (c *Chip) tune() {
	var r rf.Radio
	if c.packetType == packetTypeLoRa && !c.implicitHeader && !c.invertIQ && c.modulation.Valid() {
		r = c.modulation
		r.SyncWord = c.registers[syncWordRegister]&0xF0 | c.registers[syncWordRegister+1]>>4
	}
	if r != c.tuned {
		c.tuned, c.arrival = r, arrival{}
		c.air.Tune(r)
	}
	c.air.SetPower(c.amplifier.output())
}

// setRfFrequency rounds to 250 Hz, which every channel plan is a multiple of. Drivers work the setting out in
// single precision, which leaves it up to 100 Hz off.
func setRfFrequency(c *Chip, p []byte) {
	const crystal, grid = 32_000_000, 250
	exact := rf.Hz(binary.BigEndian.Uint32(p)) * crystal >> 25
	c.modulation.Freq = (exact + grid/2) / grid * grid
}

func setPacketType(c *Chip, p []byte) { c.packetType = p[0] }

// bandwidths are by their code (table 13-48).
var bandwidths = map[byte]rf.Hz{
	0x00: 7810, 0x08: 10420, 0x01: 15630, 0x09: 20830, 0x02: 31250, 0x0A: 41670,
	0x03: 62500, 0x04: 125000, 0x05: 250000, 0x06: 500000,
}

func setModulationParams(c *Chip, p []byte) {
	c.modulation.SF, c.modulation.Bandwidth, c.modulation.CR = int(p[0]), bandwidths[p[1]], 4+int(p[2])
}

func setPacketParams(c *Chip, p []byte) {
	c.modulation.Preamble = int(word(p))
	c.implicitHeader, c.payloadLength, c.invertIQ = p[2] != 0, p[3], p[5] != 0
}

func setPaConfig(c *Chip, p []byte)           { c.amplifier.dutyCycle, c.amplifier.size = p[0], p[1] }
func setTxParams(c *Chip, p []byte)           { c.amplifier.power = int8(p[0]) }
func setBufferBaseAddress(c *Chip, p []byte)  { c.txBase, c.rxBase = p[0], p[1] }
func stopTimerOnPreamble(c *Chip, p []byte)   { c.stopOnPreamble = p[0] != 0 }
func setLoRaSymbNumTimeout(c *Chip, p []byte) { c.symbolTimeout = int(p[0]) }

func setCadParams(c *Chip, p []byte) {
	c.cadSymbols, c.cadThenListen, c.cadTimeout = 1<<min(p[0], 4), p[3] == 1, steps(p[4:])
}

func setRxTxFallbackMode(c *Chip, p []byte) {
	switch p[0] {
	case 0x40:
		c.fallback = synthesis
	case 0x30:
		c.fallback = standbyXOSC
	default:
		c.fallback = standbyRC
	}
}
