package sx1262

import "time"

// bus is the SPI transaction that is under way.
type bus struct {
	// listening says that NSS is low, and that the chip was ready when it fell.
	listening bool
	// head is the opcode and the first parameters. No command has more, but for its data.
	head [10]byte
	// count is how many bytes have been clocked in.
	count int
}

// outcome is the command status in a status byte (table 13-76).
type outcome byte

const (
	dataAvailable   outcome = 2
	processingError outcome = 4
	failedToExecute outcome = 5
	transmitted     outcome = 6
)

// Select lowers NSS. That wakes a sleeping chip. A chip that is busy misses the whole transaction.
func (c *Chip) Select(now time.Duration) {
	c.Advance(now)
	if c.mode == sleeping {
		c.wake()
	}
	c.bus = bus{listening: !c.Busy(now)}
}

// Exchange clocks one byte in, and returns the one that is clocked out meanwhile.
func (c *Chip) Exchange(in byte) byte {
	if !c.listening {
		return 0
	}
	index := c.count
	c.count++
	if index < len(c.head) {
		c.head[index] = in
	}
	cmd := &commands[c.head[0]]
	index -= 1 + cmd.parameters
	switch {
	case cmd.write != nil && index >= 0:
		cmd.write(c, c.head[1:], index, in)
	case cmd.read != nil && index >= 1: // the status comes first
		return cmd.read(c, c.head[1:], index-1)
	}
	return c.status()
}

// Deselect raises NSS, which makes the chip carry out the command.
func (c *Chip) Deselect(now time.Duration) {
	c.Advance(now)
	done := c.bus
	c.bus = bus{}
	if !done.listening || done.count == 0 {
		return
	}
	cmd := &commands[done.head[0]]
	c.busyUntil = now + commandTime
	if cmd.run == nil && cmd.read == nil && cmd.write == nil || done.count <= cmd.parameters {
		c.outcome = processingError
		return
	}
	c.outcome = 0
	if cmd.run != nil {
		cmd.run(c, done.head[1:])
	}
}

// Transfer is a whole transaction in one instant. It replaces data with what the chip sent.
func (c *Chip) Transfer(now time.Duration, data []byte) {
	c.Select(now)
	for i, b := range data {
		data[i] = c.Exchange(b)
	}
	c.Deselect(now)
}

// modeCodes are the modes as a status byte has them.
var modeCodes = [inReset + 1]byte{
	standbyRC: 2, standbyXOSC: 3, synthesis: 4, receiving: 5, detecting: 5, transmitting: 6,
}

func (c *Chip) status() byte {
	const nothingToReport = 1
	return modeCodes[c.mode]<<4 | max(byte(c.outcome), nothingToReport)<<1
}
