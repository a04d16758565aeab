// Package sx1262 is one Semtech SX1262 between an SPI bus and the simulated air, after the SX1261/2 datasheet.
//
// Its owner is an engine.Node, which passes on the bus, the pins and the air's events, and calls Advance at Next.
// Every method that takes a time first does what was due by then. Times never go back.
//
// The air carries LoRa with an explicit header and standard IQ. With any other settings the chip neither hears
// nor is heard. A packet that has been started stays on the air to its end, whatever the chip is told meanwhile.
package sx1262

import (
	"math/rand/v2"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
)

// Air is the part of an engine.Port that a radio uses.
type Air interface {
	Transmit(p *engine.Packet)
	Tune(r rf.Radio)
	SetPower(p rf.DBm)
	Active() bool
	Miss()
}

// mode is an operating mode (section 9).
type mode uint8

const (
	standbyRC mode = iota
	standbyXOSC
	synthesis
	receiving
	transmitting
	detecting // channel activity detection
	sleeping
	inReset
)

// How long BUSY stays high (table 8-2, and sections 9.2 and 13.1.12).
const (
	commandTime     = time.Microsecond
	oscillatorTime  = 31 * time.Microsecond
	synthesisTime   = 50 * time.Microsecond
	toReceiveTime   = 83 * time.Microsecond
	toTransmitTime  = 126 * time.Microsecond
	warmStartTime   = 340 * time.Microsecond
	coldStartTime   = 3500 * time.Microsecond
	calibrationTime = 3500 * time.Microsecond
)

// Chip is an SX1262.
type Chip struct {
	air    Air
	random *rand.Rand
	now    time.Duration

	mode      mode
	busyUntil time.Duration
	// endsAt is when the mode ends by itself: a timeout, or the end of a detection.
	endsAt time.Duration

	settings
	results
	bus
	receiver
	// tuned is what the air was last told.
	tuned rf.Radio
}

// results is what the chip has to tell its host. Sleep clears it.
type results struct {
	buffer  [256]byte
	irq     irq
	outcome outcome

	rxLength, rxStart byte
	signal            engine.Signal
	// unread says that the host has asked for nothing of the last packet.
	unread bool
	// received and damaged count packets, for GetStats.
	received, damaged uint16
}

// New returns a chip whose power came on at time zero. random is the noise that its random number generator samples.
func New(air Air, random *rand.Rand) *Chip {
	c := &Chip{air: air, random: random, settings: defaults(), endsAt: engine.Never, busyUntil: coldStartTime}
	c.noiseFigure = typicalNoiseFigure
	return c
}

// Busy returns the level of the BUSY pin.
func (c *Chip) Busy(now time.Duration) bool { return now < c.busyUntil }

// BusyUntil returns when the BUSY pin falls, or last fell. It is engine.Never in sleep and in reset.
func (c *Chip) BusyUntil() time.Duration { return c.busyUntil }

// DIO1 returns the level of the interrupt pin, as of the last call that took a time.
func (c *Chip) DIO1() bool { return c.irq&c.dio1Mask != 0 }

// Listening reports whether the chip is receiving, and has nothing to tell its host on DIO1.
func (c *Chip) Listening() bool { return c.mode == receiving && !c.DIO1() }

// Quiet is Listening, with no packet on its way in.
func (c *Chip) Quiet() bool { return c.Listening() && c.arrival.stage == absent }

// Unread reports whether the host has asked for neither the length nor the signal of the last packet.
func (c *Chip) Unread() bool { return c.unread }

// SetReset holds the chip in reset, as a low NRESET pin does, or lets it go.
func (c *Chip) SetReset(now time.Duration, held bool) {
	c.Advance(now)
	switch {
	case held:
		c.powerDown(inReset, false)
	case c.mode == inReset:
		c.enter(standbyRC, coldStartTime)
	}
}

// Next returns when the chip next does something by itself, or engine.Never.
func (c *Chip) Next() time.Duration { return min(c.endsAt, c.arrival.next()) }

// Advance does what is due up to and at now.
func (c *Chip) Advance(now time.Duration) {
	for next := c.Next(); next <= now; next = c.Next() {
		c.now = next
		if next == c.arrival.next() {
			c.followArrival()
		} else {
			c.endMode()
		}
	}
	c.now = now
}

// Steady returns a time before which DIO1 keeps its level unless the host acts, provided that packets take their
// airtime. now is the air's time. A host that only watches the pin may run that far ahead of the air.
func (c *Chip) Steady(now time.Duration) time.Duration {
	watches := func(flags irq) bool { return c.irqMask&c.dio1Mask&flags != 0 }
	switch {
	case c.DIO1():
		return engine.Never
	case c.mode == transmitting:
		return min(c.endsAt, max(now, c.sentAt))
	case c.mode != receiving || !c.tuned.Valid():
		return c.endsAt
	case watches(preambleDetected | headerValid | headerError):
		return min(c.endsAt, now)
	case c.arrival.stage != absent:
		return min(c.endsAt, max(now, c.arrival.start+c.tuned.Airtime(0)))
	default:
		return min(c.endsAt, now+c.tuned.Airtime(0))
	}
}

// enter changes the mode, which keeps BUSY high for a while. It interrupts a packet that was being received.
func (c *Chip) enter(m mode, takes time.Duration) {
	c.mode, c.busyUntil, c.endsAt = m, c.now+takes, engine.Never
	c.interruptArrival()
}

// powerDown enters sleep or reset.
func (c *Chip) powerDown(m mode, keepSettings bool) {
	c.enter(m, 0)
	c.busyUntil, c.results, c.bus = engine.Never, results{}, bus{}
	c.warm = keepSettings
	if !keepSettings {
		c.settings = defaults()
	}
}

func (c *Chip) wake() {
	if c.warm {
		c.enter(standbyRC, warmStartTime)
	} else {
		c.enter(standbyRC, coldStartTime)
	}
}

func (c *Chip) endMode() {
	switch {
	case c.mode == detecting:
		c.endDetection()
	case c.mode == transmitting && c.sent:
		c.raise(txDone)
		c.outcome = transmitted
		c.enter(c.fallback, 0)
	default:
		c.raise(timedOut)
		c.enter(c.fallback, 0)
	}
}

// irq is a set of interrupt flags (table 13-29).
type irq uint16

const (
	txDone irq = 1 << iota
	rxDone
	preambleDetected
	_ // a GFSK sync word
	headerValid
	headerError
	crcError
	cadDone
	cadDetected
	timedOut
)

// raise sets those of the flags that are enabled. They stay set until the host clears them.
func (c *Chip) raise(flags irq) { c.irq |= flags & c.irqMask }
