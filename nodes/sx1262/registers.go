package sx1262

// The registers of table 12-1 that have an effect here. The others hold what is written to them.
const (
	versionRegister  = 0x320
	syncWordRegister = 0x740
	// headerRegister has the coding rate of the last header in bits 4 to 6, and crcRegister its CRC flag in bit 4.
	headerRegister = 0x749
	crcRegister    = 0x76B
	randomRegister = 0x819
	randomSize     = 4

	registerCount = 0x1000
)

var defaultRegisters = func() (r [registerCount]byte) {
	copy(r[versionRegister:], "SX1261 V2D 2D02") // an SX1262 says so too
	r[syncWordRegister], r[syncWordRegister+1] = 0x14, 0x24
	r[0x736] = 0x0D                 // IQ polarity
	r[0x889] = 0x04                 // modulation quality
	r[0x8AC] = 0x94                 // receive gain
	r[0x8D8] = 0xC8                 // the amplifier's clamp
	r[0x8E7] = 0x38                 // over-current protection
	r[0x911], r[0x912] = 0x05, 0x05 // the crystal's trim
	return r
}()

func address(p []byte, i int) int { return (int(word(p)) + i) % registerCount }

func writeRegister(c *Chip, p []byte, i int, b byte) { c.registers[address(p, i)] = b }

func readRegister(c *Chip, p []byte, i int) byte {
	at := address(p, i)
	if c.mode == receiving && at >= randomRegister && at < randomRegister+randomSize {
		c.registers[at] = byte(c.random.Uint32())
	}
	return c.registers[at]
}
