package sx1262

import (
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
)

// receiver is the air as the chip has it.
type receiver struct {
	arrival arrival
	// continuous keeps the chip listening after a packet.
	continuous bool
	// awaitingPreamble says that endsAt is a timeout which a preamble stops.
	awaitingPreamble bool
	// activeAtStart says that a packet was on the air when the detection began.
	activeAtStart bool
	// sentAt is the earliest that the chip's own packet can end, and sent says that the air is done with it.
	sentAt time.Duration
	sent   bool
	// noiseFigure is learnt from the packets that arrive, since the air does not state it.
	noiseFigure rf.DB
}

const (
	typicalNoiseFigure rf.DB = 6
	// lockSymbols is how much of a preamble the chip must hear.
	lockSymbols = 4
	// forever is the timeout that selects continuous reception.
	forever = 0xFFFFFF
)

// arrival is a packet that the air has for this radio.
type arrival struct {
	stage stage
	start time.Duration
	// due is when the stage ends.
	due time.Duration
}

type stage uint8

const (
	absent  stage = iota
	unheard       // the chip is not listening, and may still start in time
	preamble
	header
	payload
)

func (a arrival) next() time.Duration {
	if a.stage == absent {
		return engine.Never
	}
	return a.due
}

// listen starts a reception with a timeout in steps of the timer.
func (c *Chip) listen(timeout time.Duration) {
	c.enter(receiving, toReceiveTime)
	c.tune()
	c.continuous, c.awaitingPreamble = timeout == forever, c.stopOnPreamble
	switch {
	case c.continuous:
	case c.symbolTimeout > 0 && c.tuned.Valid():
		c.endsAt, c.awaitingPreamble = c.now+c.tuned.Symbols(c.symbolTimeout), true
	case timeout > 0:
		c.endsAt = c.now + timeout*timerStep
	}
	if c.arrival.stage == unheard {
		c.hearPreamble()
	}
}

func (c *Chip) hearPreamble() {
	c.arrival.stage, c.arrival.due = preamble, c.now+c.tuned.Symbols(lockSymbols)
}

// interruptArrival is called when the chip is not listening. It can catch the packet again while enough
// of the preamble is left.
func (c *Chip) interruptArrival() {
	if c.arrival.stage == absent {
		return
	}
	lastChance := c.arrival.start + c.tuned.Symbols(c.tuned.Preamble-lockSymbols)
	c.arrival.stage, c.arrival.due = unheard, lastChance
	if c.now >= lastChance {
		c.miss()
	}
}

func (c *Chip) miss() {
	c.arrival = arrival{}
	c.air.Miss()
}

// followArrival ends a stage of the packet.
func (c *Chip) followArrival() {
	const syncAndHeaderSymbols = 4 + 8
	switch a := &c.arrival; a.stage {
	case unheard:
		c.miss()
	case preamble:
		c.raise(preambleDetected)
		a.stage, a.due = header, a.start+c.tuned.Symbols(c.tuned.Preamble+syncAndHeaderSymbols)
		if c.awaitingPreamble {
			c.endsAt = engine.Never
		}
	case header:
		c.raise(headerValid)
		a.stage, a.due, c.endsAt = payload, engine.Never, engine.Never
	}
}

// Detect says that a packet which the chip could decode has begun.
func (c *Chip) Detect(now time.Duration) {
	c.Advance(now)
	if !c.tuned.Valid() {
		return
	}
	c.arrival = arrival{stage: unheard, start: now}
	if c.mode == receiving {
		c.hearPreamble()
	} else {
		c.interruptArrival()
	}
}

// Receive ends a packet that arrived whole. A chip that is listening takes one that it has not detected, too.
func (c *Chip) Receive(now time.Duration, data []byte, s engine.Signal) {
	c.Advance(now)
	c.arrival = arrival{}
	if c.mode != receiving || !c.tuned.Valid() {
		return
	}
	c.signal = s
	if s != (engine.Signal{}) {
		c.noiseFigure = s.RSSI.Plus(-s.SNR).Over(c.tuned.Noise(0))
	}
	c.store(data)
}

// Lose ends a packet that arrived damaged, or was cut short. data is the packet as it was sent.
func (c *Chip) Lose(now time.Duration, data []byte) {
	c.Advance(now)
	reached := c.arrival.stage
	c.arrival = arrival{}
	switch reached {
	case header:
		c.raise(headerError)
	case payload:
		c.damaged++
		c.raise(crcError)
		c.store(data)
		if len(data) > 0 {
			c.buffer[c.rxStart+byte(c.random.IntN(len(data)))] ^= 0xFF
		}
	}
}

func (c *Chip) store(data []byte) {
	c.rxStart, c.rxLength = c.rxBase, byte(len(data))
	for i, b := range data {
		c.buffer[c.rxStart+byte(i)] = b
	}
	// The air does not pass on the sender's coding rate, so the header has the chip's own.
	c.registers[headerRegister] = byte(c.tuned.CR-4) << 4
	c.registers[crcRegister] |= 1 << 4
	c.received++
	c.unread = true
	c.raise(preambleDetected | headerValid | rxDone)
	c.outcome = dataAvailable
	if !c.continuous {
		c.enter(c.fallback, 0)
	}
}

// setCad listens for some symbols, and takes half a symbol more to decide (section 6.1.5).
func setCad(c *Chip, _ []byte) {
	c.enter(detecting, toReceiveTime)
	c.tune()
	c.endsAt, c.activeAtStart = c.busyUntil, c.air.Active()
	if c.tuned.Valid() {
		c.endsAt += c.tuned.Symbols(2*c.cadSymbols+1) / 2
	}
}

func (c *Chip) endDetection() {
	active := c.activeAtStart || c.air.Active()
	c.raise(cadDone)
	if active {
		c.raise(cadDetected)
	}
	if active && c.cadThenListen {
		c.listen(c.cadTimeout)
	} else {
		c.enter(standbyRC, 0)
	}
}

// channelPower returns the noise floor, or more while a packet is on the air. The air gives a packet's
// strength only at its end, so until then all packets are equally strong.
func (c *Chip) channelPower() rf.DBm {
	const packetOverNoise rf.DB = 20
	if c.mode != receiving || !c.tuned.Valid() {
		return -127.5
	}
	noise := c.tuned.Noise(c.noiseFigure)
	if c.air.Active() {
		return noise.Plus(packetOverNoise)
	}
	return noise
}
