package engine

import (
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine/rf"
)

// Station is a place in the air for a node. It outlasts the node's restarts.
type Station struct {
	// The fields are in the order in which the processor fetches them: see fetchNext and stationToHear.
	wake                     entry
	node                     Node
	board                    *board // nil while off
	world                    *World
	origin                   time.Duration
	outgoing                 *Packet // sent while waking, and not yet on the air
	id                       int32
	waking, removed, emitter bool
	hasReceived              bool

	receiver

	linkCache
	pipelined Pipelined
	failure   error
	cuts      []string // see CutBy

	emitting bool
	noise    []hearing
}

// Add makes a station whose node is off. It keeps radio until a node tunes it, so that the outcomes
// there are known. Stations are numbered from 0 in the order of these calls.
func (w *World) Add(radio rf.Radio, noiseFigure rf.DB) *Station {
	s := w.nextStation()
	s.world, s.id = w, int32(len(w.stations))
	s.wake = entry{index: -1, what: s}
	s.noiseFigure, s.key = noiseFigure, mix(uint64(s.id)+1)
	s.tune(radio)
	if len(w.stations) == 0 || noiseFigure < w.quietest {
		w.quietest = noiseFigure
		w.forgetLinks() // every signal matters for longer
	}
	w.stations = append(w.stations, s)
	s.forgetLinks()
	return s
}

func (s *Station) tune(radio rf.Radio) {
	s.receiver.tune(radio)
	tunings := s.world.tunings
	if tunings[radio] == 0 {
		tunings[radio] = int32(len(tunings) + 1)
	}
	s.tuning = tunings[radio]
}

// ID returns the station's number.
func (s *Station) ID() int32 { return s.id }

// On reports whether the station's node is powered.
func (s *Station) On() bool { return s.board != nil }

// Radio returns the settings that the station's radio has, or had when it was last on.
func (s *Station) Radio() rf.Radio { return s.radio }

// Noise returns the thermal noise at the station's receiver.
func (s *Station) Noise() rf.DBm { return s.noiseDBm }

// Power returns the transmit power, which is 0 while the node is off.
func (s *Station) Power() rf.DBm {
	if s.board == nil {
		return 0
	}
	return s.board.power
}

// SetPower states the transmit power of a node that cannot report it.
func (s *Station) SetPower(p rf.DBm) {
	if s.board != nil {
		s.board.power = p
	}
}

// PowerOn moves a running node from its Rig, which must not be used again, to a station that is off.
// What the node printed on the Rig and no one took comes out here.
func (s *Station) PowerOn(r *Rig) {
	w := s.world
	s.board, s.node, s.failure = r.board, r.board.node, nil
	s.pipelined, _ = s.node.(Pipelined)
	s.origin = (w.now - r.now).Truncate(time.Millisecond)
	if s.origin > w.now-r.now {
		s.origin -= time.Millisecond
	}
	port := stationHolder{s}
	s.board.holder = port
	port.retuned()
	port.Wake(r.wakeAt)
	if r.sentAt != Never {
		s.node.Sent(s.uptime())
	}
	if len(r.Output) > 0 {
		port.Print(r.Output)
	}
	s.updateNoise()
}

// PowerOff halts the node, if it is on. A packet that it is sending is lost.
func (s *Station) PowerOff() {
	if s.board == nil {
		return
	}
	s.node.Halt()
	s.board, s.node, s.pipelined, s.outgoing = nil, nil, nil, nil
	s.world.queue.remove(&s.wake)
	s.abandon(PoweredOff, s.outage(ReceiverOff))
	if f := s.sending; f != nil {
		f.cut(s.outage(SenderOff))
	}
	s.updateNoise()
}

// Remove powers the station off and takes it out of the air for good.
func (s *Station) Remove() {
	s.PowerOff()
	w := s.world
	s.removed, w.stations[s.id] = true, nil
	w.emitters = slices.DeleteFunc(w.emitters, func(other *Station) bool { return other == s })
	s.Relink()
}

// Write gives the node's UART some bytes. They are lost if it is off.
func (s *Station) Write(data []byte) {
	if s.board != nil {
		s.node.Write(s.uptime(), data)
	}
}

// Wake has the node advanced now, for one that lives by the wall clock and has something to tell.
func (s *Station) Wake() {
	if s.board != nil {
		stationHolder{s}.Wake(s.uptime())
	}
}

// Inject sends a packet from the station's antenna without its node knowing, as a second radio on the
// same mast would. It reports false if the station is off or is sending.
func (s *Station) Inject(p *Packet) bool {
	if s.board == nil || s.sending != nil || !s.radio.Valid() {
		return false
	}
	s.launch(p, false)
	return true
}

// Idle reports whether the node is on, and its radio is neither sending nor receiving.
func (s *Station) Idle() bool { return s.board != nil && s.sending == nil && s.locked == nil }

// Deliver hands a packet past the air to a node that is Idle.
func (s *Station) Deliver(p *Packet, signal Signal) {
	s.node.Detect(s.uptime())
	s.node.Receive(s.uptime(), p, signal)
}

// FailAtWake makes the node fail with err when it next wakes. A replay uses it to repeat a crash or a hang.
func (s *Station) FailAtWake(err error) { s.failure = err }

func (s *Station) uptime() time.Duration { return s.world.now - s.origin }

func (s *Station) advance() {
	err := s.failure
	if err == nil {
		err = s.node.Advance(s.uptime())
	}
	if err != nil {
		s.PowerOff()
		s.world.events.Failed(s, err)
	}
}

type stationHolder struct{ *Station }

func (s stationHolder) Wake(at time.Duration) {
	w := s.world
	if at == Never {
		w.queue.remove(&s.wake)
		return
	}
	w.queue.set(&s.wake, w.now, max(at+s.origin, w.now), phaseWake|uint64(s.id))
}

func (s stationHolder) Transmit(p *Packet) {
	if s.waking {
		s.abandon(Transmitting, Cause{})
		s.outgoing = p
		s.fetchToSend()
		return
	}
	// The node is being handed a packet or some bytes, and the air must not change under that.
	b := s.board
	s.world.After(0, func() {
		if s.board == b {
			s.launch(p, true)
		}
	})
}

func (s stationHolder) Active() bool          { return s.audible > 0 }
func (s stationHolder) Miss()                 { s.abandon(PoweredOff, Cause{Kind: NotListening}) }
func (s stationHolder) Print(data []byte)     { s.world.events.Printed(s.Station, data) }
func (s stationHolder) Reboot()               { s.world.events.Rebooting(s.Station) }
func (s stationHolder) Origin() time.Duration { return s.origin }

func (s stationHolder) retuned() {
	if s.board.radio == s.radio {
		return
	}
	s.abandon(PoweredOff, Cause{Kind: Retuned})
	s.tune(s.board.radio)
	s.linkVersion = 0
	s.world.refreshNoise()
}
