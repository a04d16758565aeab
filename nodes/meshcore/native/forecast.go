package native

import (
	"bytes"
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// forecast is the default schedule. It works out from a build's inputs when the firmware might send,
// runs it often then, and seldom otherwise. It changes only when a packet is noticed, never whether.
//
// While a send is expected, the build runs on a grid with a phase of its own. Inputs are moved back to
// the grid and packets forward to it, so on average neither is late. A wrong forecast makes one packet
// late, and the forecast more careful from then on.
type forecast struct {
	uartPace
	port   engine.Port
	origin time.Duration
	role   pb.Role
	draw   uint32 // sets the node's phase in every grid
	radio  rf.Radio
	pace   pace
	memory memory
	timers timers

	relays   bool // the node may pass floods on
	slow     bool // its relay delays may be longer than the default
	restless bool // it may send at any time

	waits     []wait
	promptAt  time.Duration // a tick that is owed soon after an input, or engine.Never
	guardTill time.Duration // a send is unlikely until then, but must not time out
	heardTill time.Duration // the end of the last packet of another node
	sentTill  time.Duration // the end of the node's last packet
}

// wait is a packet that the node may have queued.
type wait struct {
	relay      bool
	id         uint64 // of the flood to relay
	since, due time.Duration
}

// What the firmware does, unless it is set otherwise.
const (
	replyDelay   = 1600 * time.Millisecond // the longest before an answer, or an advert asked for at the console
	relayDelay   = 2.5                     // the longest before a relay, in airtimes
	slowestRelay = 12.0                    // the same at the highest txdelay, with some rxdelay
	backoff      = 400 * time.Millisecond  // the longest before it looks at a busy channel again
	patience     = 4 * time.Second         // how long it lets a busy channel hold it back

	tempRadioDelay = 2 * time.Second // before `tempradio` takes effect, for some whole minutes
)

// pace is the steps for one radio setting.
type pace struct {
	slot   time.Duration // phases are multiples of it, so that nodes share ticks and run side by side
	close  time.Duration // for packets whose own timing shows: direct ones, and a companion's
	loose  time.Duration // for relays, whose delay is random; under half the shortest airtime
	guard  time.Duration // in which no packet but an ACK times out
	advert time.Duration // in which no advert times out
}

const (
	idleStep = 4 * time.Second
	idleSlot = idleStep / 16
	// A companion saves its contacts some seconds after they change, which must not wait for long.
	companionIdleStep = time.Second
)

func paceOf(r rf.Radio) pace {
	const shortestMessage, shortestAdvert = 22, 103
	whole := func(d time.Duration) time.Duration { return max(floor(d, time.Millisecond), time.Millisecond) }
	slot := min(whole(r.Symbols(2)), 5*time.Millisecond)
	loose := max(slot, floor(min(r.Airtime(0)/2, 50*time.Millisecond), slot))
	return pace{
		slot: slot, close: min(2*slot, loose), loose: loose,
		guard:  max(loose, floor(r.Airtime(shortestMessage)*5/4, loose)),
		advert: min(whole(r.Airtime(shortestAdvert)*5/4), idleSlot),
	}
}

func newForecast(port engine.Port, spec *nodes.Spec, draw uint32) *forecast {
	f := &forecast{port: port, role: spec.GetRole(), draw: draw, memory: memory{flash: spec.Flash}, promptAt: engine.Never}
	f.relays = f.role == pb.Role_ROLE_REPEATER
	f.restless = f.role == pb.Role_ROLE_SENSOR // its alerts follow from its readings
	f.tuned(wire.DefaultRadio)
	f.mayStartTimer(0)
	return f
}

func (f *forecast) tuned(r rf.Radio) {
	if r.Valid() {
		f.radio, f.pace = r, paceOf(r)
	}
}

func (f *forecast) grid(step, slot time.Duration) grid {
	return grid{step: step, phase: time.Duration(f.draw%(1<<20))*slot - f.port.Origin()}
}

func (f *forecast) mayStartTimer(now time.Duration) {
	if f.role != pb.Role_ROLE_COMPANION {
		f.timers.mark(now)
	}
}

func (f *forecast) typed(now time.Duration, data []byte) {
	f.followOrigin()
	f.uartPace.typed(now, data)
	f.memory.mayHaveNewKey()
	if f.role == pb.Role_ROLE_COMPANION {
		if !bytes.Equal(data, nextMessage) {
			f.expectReply(now, 0)
		}
		return
	}
	f.mayStartTimer(now)
	f.expectReply(now, replyDelay)
	f.slow = f.slow || bytes.Contains(data, []byte("delay "))
	f.relays = f.relays && !bytes.Contains(data, []byte("repeat off")) || bytes.Contains(data, []byte("repeat on"))
	if bytes.Contains(data, []byte("tempradio ")) {
		f.mayStartTimer(now + tempRadioDelay)
	}
}

// nextMessage is what a companion is asked after every message. It causes no send.
var nextMessage = wire.AppendFrame(nil, wire.CmdSyncNextMessage.Frame(), true)

// followOrigin stops watching closely for what a node was told on its Rig, since a driver leaves nothing queued there.
func (f *forecast) followOrigin() {
	if origin := f.port.Origin(); origin != f.origin {
		for _, w := range f.waits {
			f.guardTill = max(f.guardTill, w.due)
		}
		f.origin, f.waits = origin, nil
	}
}

func (f *forecast) expectReply(now, within time.Duration) {
	for i := range f.waits {
		if w := &f.waits[i]; !w.relay {
			w.due = max(w.due, now+within)
			return
		}
	}
	f.waits = append(f.waits, wait{since: now, due: now + within})
}

func (f *forecast) received(now time.Duration, packet *engine.Packet) time.Duration {
	f.followOrigin()
	f.heardTill = now
	prompt := f.role == pb.Role_ROLE_COMPANION // it tells its app of every packet
	if p := wire.Read(packet); p != nil && f.memory.isNew(p) {
		prompt = f.expect(now, p, f.radio.Airtime(len(packet.Data))) || prompt
	}
	if prompt {
		return f.prompt(now)
	}
	return f.watchGrid().before(now)
}

// expect notes what a packet that is new to the node may cause, and reports whether that may be at once.
func (f *forecast) expect(now time.Duration, p *wire.Parsed, airtime time.Duration) bool {
	delay := time.Duration(relayDelay * float64(airtime))
	slowest := time.Duration(slowestRelay * float64(airtime))
	if f.slow {
		delay = slowest
	}
	if p.Route.Flood() && f.relays {
		f.waits = append(f.waits, wait{relay: true, id: p.ID, since: now, due: now + delay})
	} else if p.Route.Flood() {
		f.guardTill = max(f.guardTill, now+slowest)
	}
	if !f.memory.concerns(p) {
		return false
	}
	f.mayStartTimer(now)
	f.expectReply(now, max(replyDelay, delay))
	f.guardTill = max(f.guardTill, now+slowest)
	return true
}

// prompt gives an input its own time, and a tick straight after.
func (f *forecast) prompt(now time.Duration) time.Duration {
	now = floor(now, time.Millisecond)
	f.promptAt = min(f.promptAt, now+time.Millisecond)
	return now
}

func (f *forecast) lost(now time.Duration) time.Duration {
	f.heardTill = now
	return f.watchGrid().before(now)
}

func (f *forecast) sent(now time.Duration) time.Duration {
	f.sentTill = now
	// A packet that came due meanwhile follows with no gap.
	return f.prompt(now) - time.Millisecond
}

func (f *forecast) transmitted(from, to time.Duration, data []byte) time.Duration {
	if p := wire.Read(&engine.Packet{Data: data}); p != nil {
		f.memory.isNew(p)
		f.learn(p, from)
	}
	// The firmware started somewhere in the tick, and gives up half an airtime after the packet should have ended.
	airtime := f.radio.Airtime(len(data))
	return floor(from+airtime+min((to-from)/2, airtime/2-2*time.Millisecond), time.Millisecond)
}

// learn ends the wait for a packet, and takes more care in future if it came unforeseen.
func (f *forecast) learn(p *wire.Parsed, from time.Duration) {
	relayed := p.Route.Flood() && p.Path.Hops() > 0
	i := slices.IndexFunc(f.waits, func(w wait) bool { return w.relay == relayed && (!relayed || w.id == p.ID) })
	switch {
	case relayed && i >= 0:
		f.waits = slices.Delete(f.waits, i, i+1)
	case relayed && !f.relays:
		f.relays = true
	case relayed && !f.slow:
		f.slow = true
	case !relayed && p.Type == wire.TypeAdvert:
		f.mayStartTimer(from) // it starts again
	case i < 0, f.role == pb.Role_ROLE_ROOM: // a room that answers has clients, and pushes posts to them by timers
		f.restless = true
	}
}

// watchGrid is where the build runs while a send is expected.
func (f *forecast) watchGrid() grid {
	if f.role == pb.Role_ROLE_COMPANION || slices.ContainsFunc(f.waits, func(w wait) bool { return !w.relay }) {
		return f.grid(f.pace.close, f.pace.slot)
	}
	return f.grid(f.pace.loose, f.pace.slot)
}

func (f *forecast) next(now time.Duration, s radioState) time.Duration {
	f.followOrigin()
	if f.promptAt <= s.clock {
		f.promptAt = engine.Never
	}
	at := min(f.promptAt, f.uartPace.next(s.clock))
	if s.sending {
		return at
	}
	if s.heldOff && f.timers.has(s.clock-time.Millisecond) {
		f.guardTill = max(f.guardTill, s.clock+patience+backoff) // an advert may be waiting for the channel
	}
	f.expire(s)
	return min(at, f.regular(now, s))
}

// expire ends the waits for packets that would have gone out by the last tick, had they been queued.
func (f *forecast) expire(s radioState) {
	f.waits = slices.DeleteFunc(f.waits, func(w wait) bool {
		free := max(w.due, f.sentTill)
		over := s.clock > free+patience+backoff || !s.heldOff && s.clock > max(free, min(f.heardTill, s.clock))+backoff
		if over && w.relay && !f.slow {
			f.guardTill = max(f.guardTill, w.since+time.Duration(float64(w.due-w.since)*slowestRelay/relayDelay))
		}
		return over
	})
}

func (f *forecast) regular(now time.Duration, s radioState) time.Duration {
	switch {
	case len(f.waits) > 0 && s.heldOff:
		// Nothing can go out until the packet ends, or the firmware loses patience.
		return f.watchGrid().next(max(now, max(f.waits[0].since, f.sentTill)+patience), s.clock)
	case len(f.waits) > 0:
		return f.watchGrid().next(now, s.clock)
	case f.restless || s.clock < f.guardTill:
		return f.grid(f.pace.guard, f.pace.loose).next(now, s.clock)
	case f.role == pb.Role_ROLE_COMPANION:
		return f.grid(companionIdleStep, idleSlot).next(now, s.clock)
	}
	return min(f.grid(idleStep, idleSlot).next(now, s.clock), max(now, f.timers.next(s.clock, f.pace.advert)))
}
