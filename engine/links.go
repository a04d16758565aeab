package engine

import (
	"iter"
	"slices"

	"github.com/meshbenchd/meshbench/engine/rf"
)

// Medium says how signals travel between stations.
type Medium interface {
	// Paths yields the stations that from reaches, in a fixed order, each with the loss between the two
	// radios, antennas included. It may leave out those with more loss than limit.
	Paths(from int32, limit rf.DB) iter.Seq2[int32, rf.DB]
}

// Obstacle is a fault on the air. Either function may be nil.
type Obstacle struct {
	// Name is given as the cause of what it loses.
	Name string
	// Loss returns what is added to a path. Call World.Relink when its answers change.
	Loss func(from, to int32) rf.DB
	// Drops reports whether a packet that would have arrived whole is lost.
	Drops func(t *Transmission, to int32) bool
}

// reach is how far below the decoding floor a signal still matters. Weaker ones cannot harm any packet alone.
const reach rf.DB = 8

// link is a path from one station to another.
type link struct {
	to   *Station
	loss rf.DB
	gain float64
}

// Obstruct puts an obstacle in the air, and returns the function that takes it away.
func (w *World) Obstruct(o *Obstacle) (lift func()) {
	w.obstacles = append(w.obstacles, o)
	w.Relink()
	return func() {
		w.obstacles = slices.DeleteFunc(w.obstacles, func(other *Obstacle) bool { return other == o })
		w.Relink()
	}
}

// Relink is called when the Medium's answers have changed. Packets in flight keep the paths they started on.
func (w *World) Relink() {
	w.forgetLinks()
	w.refreshNoise()
}

func (w *World) forgetLinks() { w.linkVersion++ }

func (w *World) refreshNoise() {
	for _, s := range w.emitters {
		s.updateNoise()
	}
}

// ObstacleLoss returns what the obstacles add to a path.
func (w *World) ObstacleLoss(from, to int32) (loss rf.DB) {
	for _, o := range w.obstacles {
		if o.Loss != nil {
			loss += o.Loss(from, to)
		}
	}
	return loss
}

// Audience yields the stations that would receive a packet from s on a quiet channel, with the SNR.
func (s *Station) Audience() iter.Seq2[*Station, rf.DB] {
	return func(yield func(*Station, rf.DB) bool) {
		if s.board == nil || s.emitter || !s.radio.Valid() {
			return
		}
		for _, l := range s.links() {
			snr := s.board.power.Plus(-l.loss).Over(l.to.noiseDBm)
			if l.to.radio.Hears(s.radio) && snr >= s.radio.Floor() && !yield(l.to, snr) {
				return
			}
		}
	}
}

// links returns the paths from a powered station. They are worked out when it first sends, so that a
// large mesh starts at once and a silent node costs nothing.
func (s *Station) links() []link {
	w, power := s.world, s.board.power
	if s.linkVersion == w.linkVersion && s.linkPower == power {
		return s.linkCache
	}
	s.linkVersion, s.linkPower = w.linkVersion, power
	found := w.scratch[:0]
	for id, loss := range w.medium.Paths(s.id, power.Over(s.radio.Noise(w.quietest))-s.radio.Floor()+reach) {
		if to := w.stations[id]; to != s && !to.removed && !to.emitter {
			loss += w.ObstacleLoss(s.id, id)
			found = append(found, link{to: to, loss: loss, gain: (-loss).Ratio()})
		}
	}
	s.linkCache, w.scratch = slices.Clone(found), found
	return s.linkCache
}
