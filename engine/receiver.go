package engine

import (
	"time"

	"github.com/meshbenchd/meshbench/engine/rf"
)

// receiver is the air as one station has it. Powers are in milliwatts, so that they add.
//
// A radio locks on to the first packet that it detects. A later one takes the lock only by being stronger by the
// capture margin while the first is still in its preamble. The locked packet must then survive the others at its
// spreading factor, by rf.Capture, and the noise with all other signals at their worst, by its rf.Curve.
type receiver struct {
	noiseDBm rf.DBm
	key      uint64 // see draw

	tuning  int32 // the number of its settings in the World
	signals int32 // how many are arriving
	audible int32 // how many of them the radio would detect alone

	lockedAt int32 // the index of the reception in locked
	sending  *flight
	locked   *flight
	lockedMW float64
	// The harm to the locked packet is counted once it is exposed, and has been up to countedTo. exposure is the others'
	// power times nanoseconds. The count goes on while nothing is locked, which costs less than to ask, and lock resets it.
	exposedFrom time.Duration
	countedTo   time.Duration
	exposure    float64

	alike   interference // signals with the radio's own chirps, the locked one included
	foreign *foreign     // nil until there has been such a signal

	// Most receptions need nothing from here on.
	radio       rf.Radio
	noiseFigure rf.DB
	noiseMW     float64
}

// foreign is the signals with other chirps or none, as the noise that they are worth.
type foreign struct {
	interference
	noises []signal // those of emitters
}

// emitterBit marks a signal's id as the number of an emitter's station, and not of a transmission.
const emitterBit = 1 << 63

// signal is a possible rival of the packet that a radio locks on to.
type signal struct {
	id    uint64
	mw    float64
	until time.Duration
}

// interference is the signals of one sort at a receiver. It remembers enough of them to name one that is still there,
// without a list of them all.
type interference struct {
	mw              float64 // their sum
	strongest, last signal

	// Of the locked packet's rivals:
	peak    float64
	culprit signal
}

func (i *interference) add(s signal, now time.Duration) {
	i.mw += s.mw
	if s.until == Never { // foreign.noises has it, for as long as it lasts
		return
	}
	if s.mw > i.strongest.mw || i.strongest.until <= now {
		i.strongest = s
	}
	if s.until >= i.last.until {
		i.last = s
	}
}

// suspect notes a signal as the likeliest cause of a collision, if it is one that can harm the locked packet.
func (i *interference) suspect(s signal, exposedFrom time.Duration) {
	if s.mw > i.culprit.mw && s.until > exposedFrom {
		i.culprit = s
	}
}

// startOver forgets the rivals of the last packet, and takes those that are there for a new one.
func (i *interference) startOver(exposedFrom time.Duration) {
	i.peak, i.culprit = 0, signal{}
	i.suspect(i.strongest, exposedFrom)
	i.suspect(i.last, exposedFrom)
}

func (r *receiver) tune(radio rf.Radio) {
	r.radio = radio
	if radio.Valid() {
		r.noiseDBm = radio.Noise(r.noiseFigure)
		r.noiseMW = r.noiseDBm.Milliwatts()
	}
}

func (r *receiver) sort(alike bool) *interference {
	if alike {
		return &r.alike
	}
	if r.foreign == nil {
		r.foreign = &foreign{}
	}
	return &r.foreign.interference
}

// countHarm is called before the signals change, and as the locked packet ends. What is gone before the packet is
// exposed does not count at all, and what is still there then counts from the packet's start.
func (r *receiver) countHarm(now time.Duration) {
	if now <= r.exposedFrom || now == r.countedTo {
		return
	}
	if r.signals > 1 {
		others := r.alike.mw - r.lockedMW
		r.exposure += others * float64(now-r.countedTo)
		r.alike.peak = max(r.alike.peak, others)
	}
	if r.foreign != nil {
		r.foreign.peak = max(r.foreign.peak, r.foreign.mw)
	}
	r.countedTo = now
}

// arrive adds a signal that the radio is not locked on to.
func (r *receiver) arrive(s signal, alike bool, now time.Duration) {
	r.countHarm(now)
	r.signals++
	sort := r.sort(alike)
	sort.add(s, now)
	sort.suspect(s, r.exposedFrom)
}

func (r *receiver) leave(mw float64, alike bool, now time.Duration) {
	r.countHarm(now)
	r.signals--
	r.sort(alike).mw -= mw
	if r.signals > 0 {
		return
	}
	r.alike.mw = 0 // so that rounding cannot build up
	if r.foreign != nil {
		r.foreign.mw = 0
	}
}

// lock starts receiving a signal that has not been added yet.
func (r *receiver) lock(f *flight, index int, s signal) {
	r.locked, r.lockedAt, r.lockedMW = f, int32(index), s.mw
	r.exposedFrom, r.countedTo, r.exposure = f.exposedFrom, f.Start, 0
	r.alike.startOver(f.exposedFrom)
	if r.foreign != nil {
		r.foreign.startOver(f.exposedFrom)
		for _, noise := range r.foreign.noises {
			r.foreign.suspect(noise, f.exposedFrom)
		}
	}
	r.signals++
	r.alike.add(s, f.Start)
}

// abandon gives up the locked packet, if there is one. One that noise had doomed stays TooWeak.
func (r *receiver) abandon(why Outcome, cause Cause) {
	if r.locked == nil {
		return
	}
	if got := &r.locked.Receptions[r.lockedAt]; got.Outcome == Received {
		got.Outcome = why
		r.locked.blame(int(r.lockedAt), cause)
	}
	r.locked = nil
}
