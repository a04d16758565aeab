package engine

import (
	"cmp"
	"slices"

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
	Weakened                      // TooWeak or Collided while an Obstacle weakened a link that is in range
	Noise                         // Collided: an emitter drowned it
	NotListening                  // PoweredOff: the receiver was in standby, asleep or checking the channel
	Faded                         // TooWeak: it would have arrived at the link's mean strength
	Marginal                      // TooWeak: the link is in range, but loses some such packets even at its mean strength
	BitErrors                     // TooWeak: the receiver took it to its end, and it failed the CRC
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

// Cut returns the fault that has cut the station's power, or "".
func (s *Station) Cut() string { return cmp.Or(s.cuts...) }

// outage returns a cause of that kind, with the fault that has cut the station's power, if any.
func (s *Station) outage(kind CauseKind) Cause { return Cause{Kind: kind, Fault: s.Cut()} }

func (f *flight) blame(reception int, c Cause) {
	if c != (Cause{}) {
		f.Losses = append(f.Losses, Loss{reception, c})
	}
}

// blameChance notes why noise lost the latest reception, unless the link is out of range.
func (f *flight) blameChance(to *Station, l *link, snr, fade rf.DB) {
	switch mean := snr - fade; {
	case fade < 0 && f.curve.Fate(mean, f.drawAt(to).luck()) == rf.Whole:
		f.blame(len(f.Receptions)-1, Cause{Kind: Faded})
	case f.inRange(l, mean):
		f.blame(len(f.Receptions)-1, Cause{Kind: Marginal})
	}
}

// blameObstacles notes those that weaken the latest reception, unless it would be out of range without them.
func (f *flight) blameObstacles(to *Station, l *link, snr, fade rf.DB) {
	w := to.world
	snr += w.ObstacleLoss(f.From, to.id)
	if !f.inRange(l, snr-fade) && f.curve.Fate(snr, f.drawAt(to).luck()) != rf.Whole {
		return
	}
	for _, o := range w.obstacles {
		if o.Loss != nil && o.Loss(f.From, to.id) > 0 {
			f.blame(len(f.Receptions)-1, Cause{Kind: Weakened, Fault: o.Name})
			f.weakened = true
		}
	}
}

// settleLosses keeps the causes that bear on the outcomes, now that those are known.
func (f *flight) settleLosses() {
	if !f.weakened {
		return
	}
	f.Losses = slices.DeleteFunc(f.Losses, func(l Loss) bool {
		outcome := f.Receptions[l.Reception].Outcome
		return l.Kind == Weakened && outcome != TooWeak && outcome != Collided
	})
}
