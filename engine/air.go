package engine

import "github.com/meshbenchd/meshbench/engine/rf"

// receiver is the air as one station has it. Powers are in milliwatts, so that they add.
//
// A radio locks on to the first packet that it can decode. A later one takes the lock only by being
// stronger by the capture margin while the first is still in its preamble. The locked packet survives
// if, at the worst moment, it stood above the sum of the others at its spreading factor by that margin,
// and above the noise and all other signals by the spreading factor's floor.
type receiver struct {
	radio       rf.Radio
	noiseFigure rf.DB
	noiseDBm    rf.DBm
	noiseMW     float64
	floor       float64 // the lowest SNR, as a factor
	floorDB     rf.DB

	signals int     // how many are arriving
	audible int     // how many of them could be decoded alone
	alike   float64 // the sum of those that the radio would lock on to
	foreign float64 // the sum of the rest

	sending    *flight
	locked     *flight
	lockedAt   int // the index of the reception in locked
	lockedMW   float64
	worstHarm  float64 // of the locked packet's rivals
	peakAlike  float64
	peakOthers float64

	rivals rivals // to name in a collision
}

// flight is a transmission that is on the air.
type flight struct {
	Transmission
	end      entry
	from     *Station
	cutBy    Cause     // once from is nil
	notify   bool      // the sender's node waits for Sent
	hearings []hearing // one for each of Receptions
	leaks    []hearing // at stations whose settings do not match
}

// hearing is a signal's power at one station.
type hearing struct {
	link    *link
	mw      float64
	audible bool
	ended   bool // the station was locked on to it to the end
}

func (r *receiver) tune(radio rf.Radio) {
	r.radio, r.floorDB = radio, radio.Floor()
	if radio.Valid() {
		r.noiseDBm = radio.Noise(r.noiseFigure)
		r.noiseMW, r.floor = r.noiseDBm.Milliwatts(), radio.Floor().Ratio()
	}
}

// arrive adds a signal that the radio is not locked on to.
func (r *receiver) arrive(mw float64, alike bool, rival signal) {
	r.signals++
	if alike {
		r.alike += mw
	} else {
		r.foreign += mw
	}
	if r.locked == nil {
		return
	}
	r.peakAlike, r.peakOthers = max(r.peakAlike, r.alike-r.lockedMW), max(r.peakOthers, r.foreign)
	if rival.harm > r.worstHarm {
		r.worstHarm, r.locked.Receptions[r.lockedAt].With = rival.harm, rival.id
	}
}

func (r *receiver) leave(mw float64, alike bool) {
	r.signals--
	switch {
	case r.signals == 0:
		r.alike, r.foreign = 0, 0 // so that rounding cannot build up
	case alike:
		r.alike -= mw
	default:
		r.foreign -= mw
	}
}

// lock starts receiving a signal that has not been added yet.
func (r *receiver) lock(f *flight, index int, mw float64) {
	r.locked, r.lockedAt, r.lockedMW = f, index, mw
	r.peakAlike, r.peakOthers, r.worstHarm = r.alike, r.foreign, 0
	if r.signals > 0 {
		rival := r.rivals.present(f.Start)
		r.worstHarm, f.Receptions[index].With = rival.harm, rival.id
	}
	r.signals++
	r.alike += mw
}

// abandon gives up the locked packet, if there is one.
func (r *receiver) abandon(why Outcome, cause Cause) {
	if r.locked != nil {
		r.locked.blame(r.lockedAt, cause)
		got := &r.locked.Receptions[r.lockedAt]
		got.Outcome, got.With = why, 0
		r.locked = nil
	}
}

// launch puts a packet on the air, and decides what can be decided at its start.
func (s *Station) launch(p *Packet, notify bool) {
	w := s.world
	if s.sending != nil {
		s.sending.notify = false // the chip starts over
		s.sending.cut(Cause{Kind: StartedOver})
	}
	if !s.radio.Valid() {
		s.node.Sent(s.uptime())
		return
	}
	s.abandon(Transmitting, Cause{})
	if notify {
		p = w.altered(s.id, p)
	}
	f := w.newFlight()
	w.transmitted++
	f.ID, f.From, f.Packet, f.Radio, f.Power = w.transmitted, s.id, p, s.radio, s.board.power
	f.Start, f.End = w.now, w.now+s.radio.Airtime(len(p.Data))
	f.from, f.notify, s.sending = s, notify, f
	w.queue.set(&f.end, f.End, phaseEnd|f.ID)

	links, power := s.links(), f.Power.Milliwatts()
	for i := range links {
		l := &links[i]
		if l.to.radio == f.Radio || l.to.radio.Hears(f.Radio) {
			l.to.hear(f, l, power*l.gain)
		} else {
			l.to.overhear(f, l, power*l.gain)
		}
	}
}

// overhear brings the start of a packet to a station with other settings, for which it is noise at most.
func (s *Station) overhear(f *flight, l *link, mw float64) {
	if f.Radio.Decodes(f.Power.Plus(-l.loss).Over(f.Radio.Noise(s.noiseFigure))) {
		f.Mistuned = append(f.Mistuned, s.id)
	}
	mw *= s.radio.Overlap(f.Radio)
	if mw > 0 {
		rival := signal{f.ID, mw * s.floor, f.End}
		s.arrive(mw, false, rival)
		s.rivals.note(rival, f.Start)
		f.leaks = append(f.leaks, hearing{link: l, mw: mw})
	}
}

// hear brings the start of a packet to a station with matching settings.
func (s *Station) hear(f *flight, l *link, mw float64) {
	rssi := f.Power.Plus(-l.loss)
	snr := rssi.Over(s.noiseDBm)
	index := len(f.Receptions)
	f.Receptions = append(f.Receptions, Reception{})
	got := &f.Receptions[index] // filled in place, since to copy it afterwards stalls the processor
	got.Station, got.RSSI, got.SNR = s.id, float32(rssi), float32(snr)
	// Most signals are clear of the floor, and need no closer look.
	audible := snr >= s.floorDB || snr > s.floorDB-1 && s.radio.Decodes(snr)
	if audible {
		s.audible++
	}
	detected := s.locked != nil
	switch {
	case !audible:
		got.Outcome = TooWeak
	case s.board == nil:
		got.Outcome = PoweredOff
		f.blame(index, s.outage(ReceiverOff))
	case s.sending != nil || s.outgoing != nil:
		got.Outcome = Transmitting
	case !detected:
	case mw >= s.lockedMW*s.world.capture && f.Start < s.locked.Start+s.radio.Symbols(s.locked.Radio.Preamble):
		lost := &s.locked.Receptions[s.lockedAt]
		lost.Outcome, lost.With = Collided, f.ID
	default:
		got.Outcome, got.With = Collided, s.locked.ID
	}
	f.hearings = append(f.hearings, hearing{link: l, mw: mw, audible: audible})
	if len(s.world.obstacles) > 0 {
		s.world.blameObstacles(f, s, snr)
	}
	rival := signal{f.ID, mw * s.world.capture, f.End}
	if got.Outcome == Received {
		s.lock(f, index, mw)
	} else {
		s.arrive(mw, true, rival)
	}
	s.rivals.note(rival, f.Start)
	if got.Outcome == Received && !detected {
		s.node.Detect(s.uptime())
	}
}

// cut ends a transmission early. No one gets the packet.
func (f *flight) cut(by Cause) {
	w := f.from.world
	f.cutBy = by
	f.from.sending, f.from = nil, nil
	f.End = w.now
	w.queue.set(&f.end, w.now, phaseEnd|f.ID)
}

// land takes a packet off the air, reports it, and hands it to those who got it.
func (w *World) land(f *flight) {
	for _, h := range f.leaks {
		h.link.to.leave(h.mw, false)
	}
	for i := range f.hearings {
		h := &f.hearings[i]
		s := h.link.to
		s.leave(h.mw, true)
		if h.audible {
			s.audible--
		}
		if s.locked == f {
			s.locked, h.ended = nil, true
			w.judge(f, s, i)
		}
	}
	f.settleLosses()
	w.events.Transmitted(&f.Transmission)
	w.handOver(f)
	if s := f.from; s != nil {
		s.sending = nil
		if f.notify {
			s.node.Sent(s.uptime())
		}
	}
	f.Packet = nil
	w.spare = append(w.spare, f)
}

// handOver ends a packet at the nodes that were locked on to it, and reports what they say of it.
func (w *World) handOver(f *flight) {
	w.landing = f
	for i := range f.hearings {
		if !f.hearings[i].ended {
			continue
		}
		if s, got := f.hearings[i].link.to, &f.Receptions[i]; got.Outcome == Received {
			w.landingAt = int32(i)
			s.node.Receive(s.uptime(), f.Packet, Signal{rf.DBm(got.RSSI), rf.DB(got.SNR)})
		} else {
			s.node.Lose(s.uptime(), f.Packet)
		}
	}
	w.landing = nil
	if len(f.Reports) > 0 && w.reports != nil {
		w.reports.Reported(&f.Transmission)
	}
}

// judge decides a packet that a station was locked on to until its end.
func (w *World) judge(f *flight, s *Station, index int) {
	got := &f.Receptions[index]
	rival := got.With
	got.With = 0
	switch {
	case f.from == nil:
		got.Outcome = PoweredOff
		f.blame(index, f.cutBy)
	case !s.drowned():
		for _, o := range w.obstacles {
			if o.Drops != nil && o.Drops(&f.Transmission, s.id) {
				got.Outcome = Faulted
				f.blame(index, Cause{Kind: Dropped, Fault: o.Name})
				break
			}
		}
	case rival&emitterBit != 0:
		got.Outcome = Collided
		f.blame(index, Cause{Kind: Noise, Emitter: int32(rival &^ emitterBit)})
	default:
		got.Outcome, got.With = Collided, rival
	}
}

// drowned reports whether the locked packet's rivals were too strong for it at their worst.
func (s *Station) drowned() bool {
	return s.lockedMW < s.peakAlike*s.world.capture*(1-1e-9) ||
		s.peakOthers > 0 && s.lockedMW < (s.noiseMW+s.peakOthers)*s.floor
}

func (w *World) newFlight() *flight {
	if n := len(w.spare) - 1; n >= 0 {
		f := w.spare[n]
		w.spare = w.spare[:n]
		f.Receptions, f.hearings, f.leaks = f.Receptions[:0], f.hearings[:0], f.leaks[:0]
		f.Losses, f.Mistuned, f.Reports = f.Losses[:0], f.Mistuned[:0], f.Reports[:0]
		return f
	}
	f := &flight{}
	f.end = entry{index: -1, ending: f}
	return f
}
