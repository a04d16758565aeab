package engine

import (
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine/rf"
)

// Loss is the cause of one lost reception, where its Outcome does not say it all.
// PoweredOff without a Loss is a receiver that had no power.
type Loss struct {
	Reception int // an index into Transmission.Receptions
	Cause
}

// Cause is what lies behind an Outcome.
type Cause struct {
	Kind CauseKind
	// Fault is the name of the Obstacle or the power cut, if there was one.
	Fault string
	// Emitter is the station that made the Noise.
	Emitter int32
}

// CauseKind is a kind of Cause.
type CauseKind uint8

// The kinds of cause. Recordings store these numbers.
const (
	ReceiverOff  CauseKind = iota // PoweredOff: the receiver had no power
	SenderOff                     // PoweredOff: the sender lost power before the packet's end
	StartedOver                   // PoweredOff: the sender began another packet
	Retuned                       // PoweredOff: the receiver changed its settings
	Dropped                       // Faulted: an Obstacle dropped it
	Weakened                      // TooWeak only because of an Obstacle, or Collided while one weakened it
	Noise                         // Collided: an emitter drowned it
	NotListening                  // PoweredOff: the receiver was in standby, asleep or checking the channel
)

// CutBy names a fault as the cause of the station's having no power, until the function that it returns is called.
func (s *Station) CutBy(fault string) (lift func()) {
	s.cuts = append(s.cuts, fault)
	return func() {
		if i := slices.Index(s.cuts, fault); i >= 0 {
			s.cuts = slices.Delete(s.cuts, i, i+1)
		}
	}
}

// outage returns a cause of that kind, with the fault that has cut the station's power, if any.
func (s *Station) outage(kind CauseKind) Cause {
	if len(s.cuts) == 0 {
		return Cause{Kind: kind}
	}
	return Cause{Kind: kind, Fault: s.cuts[0]}
}

func (f *flight) blame(reception int, c Cause) {
	if c != (Cause{}) {
		f.Losses = append(f.Losses, Loss{reception, c})
	}
}

// blameObstacles notes those that weaken the latest reception, unless it would be too weak without them.
func (w *World) blameObstacles(f *flight, to *Station, snr rf.DB) {
	if !to.radio.Decodes(snr + w.ObstacleLoss(f.From, to.id)) {
		return
	}
	for _, o := range w.obstacles {
		if o.Loss != nil && o.Loss(f.From, to.id) > 0 {
			f.blame(len(f.Receptions)-1, Cause{Kind: Weakened, Fault: o.Name})
		}
	}
}

// settleLosses keeps the causes that bear on the outcomes, now that those are known.
func (f *flight) settleLosses() {
	f.Losses = slices.DeleteFunc(f.Losses, func(l Loss) bool {
		outcome := f.Receptions[l.Reception].Outcome
		return l.Kind == Weakened && outcome != TooWeak && outcome != Collided
	})
}

// emitterBit marks a signal's id as the number of an emitter's station, and not of a transmission.
const emitterBit = 1 << 63

// signal is a possible rival of the packet that a radio locks on to.
type signal struct {
	id    uint64
	harm  float64 // the power that a packet needs to survive it
	until time.Duration
}

// rivals remembers enough of the signals at a receiver to name one that is still there, without a list of them all.
type rivals struct {
	worst, lasting signal
	noises         []signal
}

func (r *rivals) note(s signal, now time.Duration) {
	if s.harm > r.worst.harm || r.worst.until <= now {
		r.worst = s
	}
	if s.until >= r.lasting.until {
		r.lasting = s
	}
}

// present returns the most harmful signal that is known to be arriving.
func (r *rivals) present(now time.Duration) signal {
	found := r.worst
	if found.until <= now {
		found = r.lasting
	}
	if found.until <= now {
		found = signal{}
	}
	for _, noise := range r.noises {
		if noise.harm > found.harm {
			found = noise
		}
	}
	return found
}
