package engine

import (
	"math"
	"time"

	"github.com/meshbenchd/meshbench/engine/rf"
)

// AirVersion numbers the radio model. It goes up whenever the same fixture and seed may give another run.
const AirVersion = 1

// flight is a transmission that is on the air.
type flight struct {
	end      entry
	hearings []hearing // one for each of Receptions
	Transmission
	from     *Station
	cutBy    Cause     // once from is nil
	notify   bool      // the sender's node waits for Sent
	weakened bool      // some of its Losses are Weakened
	leaks    []hearing // at stations whose settings do not match

	key          uint64 // see draw
	curve        rf.Curve
	edge, middle rf.DB         // where the curve carries 1% and 50%
	exposedFrom  time.Duration // when other signals begin to harm it
	preambleEnd  time.Duration
}

// hearing is a signal's power at one station.
type hearing struct {
	at      *Station
	mw      float64
	alike   bool
	audible bool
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
	links := s.links()
	w.fetchFarEnds(links)
	f := w.newFlight()
	w.transmitted++
	f.ID, f.From, f.Packet, f.Radio, f.Power = w.transmitted, s.id, p, s.radio, s.board.power
	f.Start, f.End = w.now, w.now+s.radio.Airtime(len(p.Data))
	f.from, f.notify, s.sending = s, notify, f
	f.key, f.curve = packetKey(s, w.now), s.radio.Curve(len(p.Data))
	f.edge, f.middle = f.curve.Edge(), f.curve.Middle()
	f.exposedFrom = w.now + s.radio.Symbols(max(s.radio.Preamble-rf.LockSymbols, 0))
	f.preambleEnd = w.now + s.radio.Symbols(s.radio.Preamble)
	w.queue.set(&f.end, w.now, f.End, phaseEnd|f.ID)
	w.spread(f, links)
}

// spread brings the start of a packet to each station that its sender has a link to.
func (w *World) spread(f *flight, links []link) {
	power := f.from.linkPowerMW
	w.detecting = w.detecting[:0]
	for i := range links {
		l := &links[i]
		mw, fade := power*float64(l.gain), rf.DB(0)
		if l.fading > 0 {
			fade = w.normals.fade(f.drawAt(l.to), l.fading)
			mw *= quickRatio(fade)
		}
		if l.to.tuning == f.from.tuning || l.to.radio.Hears(f.Radio) {
			l.to.hear(f, l, mw, fade)
		} else {
			l.to.overhear(f, l, mw)
		}
	}
	for _, s := range w.detecting {
		s.node.Detect(s.uptime())
	}
}

// inRange reports whether a link with that mean SNR carries about one such packet in a hundred, or more.
// The curve is nearly that of a normal distribution, so its width and the fading add as deviations do.
func (f *flight) inRange(l *link, mean rf.DB) bool {
	const onePercent = 2.326 // deviations
	short, width, fade := f.middle-mean, f.middle-f.edge, onePercent*rf.DB(l.fading)
	return short <= 0 || short*short <= width*width+fade*fade
}

// overhear brings the start of a packet to a station with other settings, which it can only disturb.
func (s *Station) overhear(f *flight, l *link, mw float64) {
	if f.inRange(l, f.Power.Plus(-l.loss).Over(f.Radio.Noise(s.noiseFigure))) {
		f.Mistuned = append(f.Mistuned, s.id)
	}
	if share, alike := s.radio.Interference(f.Radio); share > 0 {
		s.arrive(signal{f.ID, mw * share, f.End}, alike, f.Start)
		f.leaks = append(f.leaks, hearing{at: s, mw: mw * share, alike: alike})
	}
}

// hear brings the start of a packet to a station with matching settings.
func (s *Station) hear(f *flight, l *link, mw float64, fade rf.DB) {
	rssi := f.Power.Plus(fade - l.loss)
	snr := rssi.Over(s.noiseDBm)
	index := len(f.Receptions)
	f.Receptions = append(f.Receptions, Reception{})
	got := &f.Receptions[index] // filled in place, since to copy it afterwards stalls the processor
	got.Station, got.RSSI, got.SNR = s.id, float32(rssi), float32(snr)
	fate := rf.Whole
	if !f.curve.Clear(snr) { // most signals are, and need no draw
		fate = f.curve.Fate(snr, f.drawAt(s).luck())
	}
	audible, wasLocked := fate != rf.Missed, s.locked != nil
	if audible {
		s.audible++
	}
	f.hearings = append(f.hearings, hearing{})
	h := &f.hearings[index]
	h.at, h.mw, h.alike, h.audible = s, mw, true, audible
	takes := audible && s.listening() && (!wasLocked || s.yieldsTo(f, mw))
	switch {
	case fate != rf.Whole && (s.board != nil || !f.inRange(l, snr-fade)): // no fade is to blame at a node that is off
		got.Outcome = TooWeak
		f.blameChance(s, l, snr, fade)
	case takes:
	case s.board == nil:
		got.Outcome = PoweredOff
		f.blame(index, s.outage(ReceiverOff))
	case !s.listening():
		got.Outcome = Transmitting
	default:
		got.Outcome, got.With = Collided, s.locked.ID
	}
	if len(s.world.obstacles) > 0 {
		f.blameObstacles(s, l, snr, fade)
	}
	if !takes {
		s.arrive(signal{f.ID, mw, f.End}, true, f.Start)
		return
	}
	if wasLocked {
		if lost := &s.locked.Receptions[s.lockedAt]; lost.Outcome == Received {
			lost.Outcome, lost.With = Collided, f.ID
		}
	}
	s.lock(f, index, signal{f.ID, mw, f.End})
	if !wasLocked {
		s.fetchNode()
		s.world.detecting = append(s.world.detecting, s)
	}
}

func (s *Station) listening() bool { return s.board != nil && s.sending == nil && s.outgoing == nil }

// yieldsTo reports whether a packet that starts with that power takes the lock from the one that has it.
func (s *Station) yieldsTo(f *flight, mw float64) bool {
	return f.Start < s.locked.preambleEnd && s.world.capture.Beats(mw, s.lockedMW)
}

// cut ends a transmission early. No one gets the packet.
func (f *flight) cut(by Cause) {
	w := f.from.world
	f.cutBy = by
	f.from.sending, f.from = nil, nil
	f.End = w.now
	w.queue.set(&f.end, w.now, w.now, phaseEnd|f.ID)
}

// land takes a packet off the air, reports it, and hands it to those who got it.
func (w *World) land(f *flight) {
	w.fetchHearers(f)
	for _, h := range f.leaks {
		h.at.leave(h.mw, h.alike, w.now)
	}
	for i := range f.hearings {
		h := &f.hearings[i]
		s := h.at
		s.leave(h.mw, true, w.now)
		if h.audible {
			s.audible--
		}
		if s.locked == f {
			s.locked, f.Taken = nil, append(f.Taken, int32(i))
			w.judge(f, s, i)
			s.fetchNodeAndPort()
		}
	}
	w.fetchSender(f)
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
	for _, i := range f.Taken {
		if s, got := f.hearings[i].at, &f.Receptions[i]; got.Outcome == Received {
			w.landingAt = i
			if !s.hasReceived {
				s.expectToSend()
			}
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
	switch {
	case got.Outcome == TooWeak && f.from != nil:
		f.blame(index, Cause{Kind: BitErrors})
	case got.Outcome == TooWeak:
	case f.from == nil:
		got.Outcome = PoweredOff
		f.blame(index, f.cutBy)
	case !w.capture.Survives(s.lockedMW, s.alike.peak, s.exposure/float64(f.End-f.Start)):
		got.Outcome, got.With = Collided, s.alike.culprit.id
	case !s.drownedInNoise(f, rf.DB(got.SNR)):
		w.dropOnPurpose(f, index)
	case s.foreign.culprit.id&emitterBit != 0:
		got.Outcome = Collided
		f.blame(index, Cause{Kind: Noise, Emitter: int32(s.foreign.culprit.id &^ emitterBit)})
	default:
		got.Outcome, got.With = Collided, s.foreign.culprit.id
	}
}

// drownedInNoise reports whether foreign signals, at their worst, lose a packet that thermal noise alone would not.
func (s *Station) drownedInNoise(f *flight, snr rf.DB) bool {
	if s.foreign == nil || s.foreign.culprit.id == 0 || s.foreign.peak <= 0 {
		return false
	}
	rise := rf.DB(10 * math.Log10(1+s.foreign.peak/s.noiseMW))
	return f.curve.Fate(snr-rise, f.drawAt(s).luck()) != rf.Whole
}

// dropOnPurpose lets the obstacles drop a packet that has arrived whole.
func (w *World) dropOnPurpose(f *flight, index int) {
	got := &f.Receptions[index]
	for _, o := range w.obstacles {
		if o.Drops != nil && o.Drops(&f.Transmission, got.Station) {
			got.Outcome = Faulted
			f.blame(index, Cause{Kind: Dropped, Fault: o.Name})
			return
		}
	}
}

func (w *World) newFlight() *flight {
	if n := len(w.spare) - 1; n >= 0 {
		f := w.spare[n]
		w.spare = w.spare[:n]
		f.Receptions, f.hearings, f.leaks = f.Receptions[:0], f.hearings[:0], f.leaks[:0]
		f.Taken, f.Losses, f.Mistuned, f.Reports = f.Taken[:0], f.Losses[:0], f.Mistuned[:0], f.Reports[:0]
		f.weakened = false
		return f
	}
	f := &flight{}
	f.end = entry{index: -1, what: f}
	return f
}
