package engine

import (
	"cmp"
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

// ChangingMedium is a Medium that can answer for one path, so that a station that moves, comes or goes costs
// the others no more than their paths to it. Its Paths are in the order of the stations' numbers.
type ChangingMedium interface {
	Medium
	// Loss returns what Paths yields for one far end, or false if it yields nothing.
	Loss(from, to int32, limit rf.DB) (rf.DB, bool)
	// Revision changes whenever a change to one station may have changed the paths between others.
	Revision() int
}

// FadingMedium is a Medium whose paths vary in strength from packet to packet, normally in dB.
type FadingMedium interface {
	Medium
	// Fading returns the standard deviation for one path.
	Fading(from, to int32) rf.DB
	// MostFading bounds that for the paths that Paths may leave out by its limit.
	MostFading() rf.DB
}

// ExpectingMedium is a Medium that can make use of notice.
type ExpectingMedium interface {
	Medium
	// Expect says that Paths is likely to be called with these arguments soon. It changes no answer.
	Expect(from int32, limit rf.DB)
}

// Obstacle is a fault on the air. Any of its functions may be nil.
type Obstacle struct {
	// Name is given as the cause of what it loses.
	Name string
	// Loss returns what is added to a path. Call World.Relink when its answers change.
	Loss func(from, to int32) rf.DB
	// Drops reports whether a packet that would have arrived whole is lost.
	Drops func(t *Transmission, to int32) bool
	// Alters returns what goes on the air in place of a packet that a node sends. It must not change p.
	Alters func(from int32, p *Packet) *Packet
}

// mostChanges is how many changes a station can catch up with. Past that, it is cheaper to start afresh.
const mostChanges = 256

// linkState is what a World knows of how far its stations' links are out of date.
type linkState struct {
	linkVersion    int // links of another version are void
	mediumRevision int
	changes        int                   // how often a single station's paths have changed
	changed        [mostChanges]*Station // a ring of the stations of the last changes
	scratch        []link
}

// linkCache is the paths from a station, and what they were worked out for.
type linkCache struct {
	cachedLinks []link // in the Medium's order
	linkVersion int
	linkPower   rf.DBm
	linkPowerMW float64
	changesSeen int
	lastChange  int // the number of the latest change to this station's own paths
}

// link is a path from one station to another.
type link struct {
	to     *Station
	loss   rf.DB
	gain   float32
	fading float32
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

// Relink is World.Relink where only the paths from this station and to it have changed.
func (s *Station) Relink() {
	s.forgetLinks()
	s.world.refreshNoise()
}

func (w *World) forgetLinks() { w.linkVersion++ }

// forgetLinks drops the station's own links. The others mend their links to it when they next send.
func (s *Station) forgetLinks() {
	w := s.world
	medium, ok := w.medium.(ChangingMedium)
	if !ok {
		w.forgetLinks()
		return
	}
	if revision := medium.Revision(); revision != w.mediumRevision {
		w.mediumRevision = revision
		w.forgetLinks()
		return
	}
	s.linkVersion, s.lastChange = 0, w.changes
	w.changed[w.changes%mostChanges] = s
	w.changes++
}

func (w *World) refreshNoise() {
	for _, s := range w.emitters {
		s.updateNoise()
	}
}

// altered returns a packet as the obstacles let it leave a station.
func (w *World) altered(from int32, p *Packet) *Packet {
	for _, o := range w.obstacles {
		if o.Alters != nil {
			p = o.Alters(from, p)
		}
	}
	return p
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

// Audience yields the stations that would receive at least half of the packets from s on a quiet channel.
func (s *Station) Audience() iter.Seq2[*Station, rf.Link] {
	return func(yield func(*Station, rf.Link) bool) {
		if s.board == nil || s.emitter || !s.radio.Valid() {
			return
		}
		for _, l := range s.links() {
			path := rf.Link{
				Sender: s.radio, Power: s.board.power, Loss: l.loss, Fading: rf.DB(l.fading),
				Receiver: l.to.radio, Noise: l.to.noiseDBm,
			}
			if path.Heard() && !yield(l.to, path) {
				return
			}
		}
	}
}

// links returns the paths from a powered station. They are worked out when it first sends, so that a
// large mesh starts at once and a silent node costs nothing.
func (s *Station) links() []link {
	w := s.world
	switch {
	case s.linkVersion != w.linkVersion || s.linkPower != s.board.power || w.changes-s.changesSeen > mostChanges:
		s.findLinks()
	case s.changesSeen < w.changes:
		s.mendLinks()
	}
	s.changesSeen = w.changes
	return s.cachedLinks
}

// expectToSend gives the Medium notice as a station gets its first packet, which it may well relay.
func (s *Station) expectToSend() {
	s.hasReceived = true
	if medium, ok := s.world.medium.(ExpectingMedium); ok && s.linkVersion == 0 {
		medium.Expect(s.id, s.lossLimit())
	}
}

// lossLimit returns the most loss with which the station's signal still matters to anyone.
func (s *Station) lossLimit() rf.DB {
	var fading rf.DB
	if s.world.fading != nil {
		fading = s.world.fading.MostFading()
	}
	return s.board.power.Over(s.radio.Noise(s.world.quietest)) - s.radio.Reach(fading)
}

// linkTo returns the link over a path of the Medium, or false if the far end takes no signals.
func (s *Station) linkTo(to *Station, loss rf.DB) (link, bool) {
	if to == nil || to == s || to.removed || to.emitter {
		return link{}, false
	}
	loss += s.world.ObstacleLoss(s.id, to.id)
	l := link{to: to, loss: loss, gain: float32((-loss).Ratio())}
	if s.world.fading != nil {
		l.fading = float32(s.world.fading.Fading(s.id, to.id))
	}
	return l, true
}

func (s *Station) findLinks() {
	w := s.world
	w.scratch = w.scratch[:0]
	for id, loss := range w.medium.Paths(s.id, s.lossLimit()) {
		w.scratch = append(w.scratch, link{to: w.stations[id], loss: loss})
	}
	w.fetchFarEnds(w.scratch)
	found := w.scratch[:0]
	for _, path := range w.scratch {
		if l, ok := s.linkTo(path.to, path.loss); ok {
			found = append(found, l)
		}
	}
	s.cachedLinks, s.linkVersion, s.linkPower = slices.Clone(found), w.linkVersion, s.board.power
	s.linkPowerMW = s.linkPower.Milliwatts()
}

// mendLinks works out the links to the stations that have changed, and gives what findLinks would.
func (s *Station) mendLinks() {
	w := s.world
	medium, limit := w.medium.(ChangingMedium), s.lossLimit()
	for change := s.changesSeen; change < w.changes; change++ {
		to := w.changed[change%mostChanges]
		if to.lastChange != change {
			continue
		}
		var now []link
		if loss, reached := medium.Loss(s.id, to.id, limit); reached {
			if l, ok := s.linkTo(to, loss); ok {
				now = []link{l}
			}
		}
		s.replaceLink(to, now)
	}
}

// replaceLink puts one link, or none, in place of any to that station.
func (s *Station) replaceLink(to *Station, with []link) {
	byID := func(l link, id int32) int { return cmp.Compare(l.to.id, id) }
	i, had := slices.BinarySearchFunc(s.cachedLinks, to.id, byID)
	before, after := s.cachedLinks[:i], s.cachedLinks[i:]
	if had {
		after = after[1:]
	}
	if had || len(with) > 0 {
		s.cachedLinks = slices.Concat(before, with, after)
	}
}
