package engine

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine/rf"
)

// Listener is a Node without firmware. It only receives, so that the outcomes at its place are known.
type Listener struct {
	Radio rf.Radio
}

// Boot tunes the radio.
func (l Listener) Boot(port Port) error {
	port.Tune(l.Radio)
	return nil
}

// Halt does nothing.
func (Listener) Halt() {}

// Advance does nothing.
func (Listener) Advance(time.Duration) error { return nil }

// Detect does nothing.
func (Listener) Detect(time.Duration) {}

// Receive does nothing.
func (Listener) Receive(time.Duration, *Packet, Signal) {}

// Lose does nothing.
func (Listener) Lose(time.Duration, *Packet) {}

// Sent does nothing.
func (Listener) Sent(time.Duration) {}

// Write does nothing.
func (Listener) Write(time.Duration, []byte) {}

// burst is the mean time that an emitter stays on.
const burst = 500 * time.Millisecond

// Emit makes a station a source of noise across its channel, in bursts at random times that fill
// duty (0 to 1) of the time on average. It makes noise only while it is powered, and receives nothing.
func (s *Station) Emit(duty float64, random *rand.Rand) {
	s.emitter = true
	s.world.emitters = append(s.world.emitters, s)
	s.forgetLinks()
	var on, off func()
	span := func(mean float64) time.Duration { return time.Duration(mean*(0.5+random.Float64())) + 1 }
	on = func() {
		if s.removed {
			return
		}
		s.emitting = true
		s.updateNoise()
		if duty < 1 {
			s.world.After(span(float64(burst)), off)
		}
	}
	off = func() {
		s.emitting = false
		s.updateNoise()
		s.world.After(span(min(float64(burst)*(1-duty)/duty, float64(Never/4))), on)
	}
	switch {
	case duty >= 1:
		on()
	case duty > 0:
		off()
	}
}

// updateNoise puts an emitter's noise on the air as its state and the links now are.
func (s *Station) updateNoise() {
	id := emitterBit | uint64(s.id)
	for _, h := range s.noise {
		to := h.at
		to.leave(h.mw, false, s.world.now)
		to.foreign.noises = slices.DeleteFunc(to.foreign.noises, func(noise signal) bool { return noise.id == id })
	}
	s.noise = s.noise[:0]
	if !s.emitting || s.board == nil {
		return
	}
	links := s.links()
	for i := range links {
		l := &links[i]
		if mw := s.linkPowerMW * float64(l.gain) * l.to.radio.Overlap(s.radio); mw > 0 {
			noise := signal{id, mw, Never}
			l.to.arrive(noise, false, s.world.now)
			l.to.foreign.noises = append(l.to.foreign.noises, noise)
			s.noise = append(s.noise, hearing{at: l.to, mw: mw})
		}
	}
}
