package load

import (
	"cmp"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// stream plays a script on a clock of its own, which runs only while an app listens.
// Its methods do nothing on nil.
type stream struct {
	feed   *Feed
	script []cue
	loop   bool
	pulse  func(flowing bool)
	// shift is added to every packet id, and changes with each pass, since apps drop an id that they have seen.
	shift uint32

	sent   uint64
	ended  bool
	timer  *engine.Timer // nil while it waits
	played time.Duration // the clock, when it was last read
	readAt time.Duration // and the session's then
	// lastAt is the clock at the latest packet.
	lastAt time.Duration
}

// batch is the least time between two writes, so that a high rate does not wake the session for each packet.
const batch = time.Millisecond

func (s *stream) total() uint64 { return uint64(len(s.script)) }

func (s *stream) pass() time.Duration { return s.script[len(s.script)-1].at }

func (s *stream) nextAt() time.Duration {
	return time.Duration(s.sent/s.total())*s.pass() + s.script[s.sent%s.total()].at
}

// follow runs or stops the clock.
func (s *stream) follow(listening bool) {
	if s == nil {
		return
	}
	now := s.feed.node.Now()
	if s.timer != nil {
		s.played += now - s.readAt
	}
	s.timer.Stop()
	s.timer, s.readAt = nil, now
	if listening && !s.ended {
		s.timer = s.feed.node.After(max(s.nextAt()-s.played, batch), s.tick)
	}
	s.pulse(s.timer != nil)
}

func (s *stream) end() {
	if s != nil {
		s.ended = true
		s.follow(false)
	}
}

func (s *stream) tick() {
	now := s.played + s.feed.node.Now() - s.readAt
	for !s.ended && s.feed.listening && s.nextAt() <= now {
		p := s.restamp(s.script[s.sent%s.total()].packet)
		s.sent, s.lastAt = s.sent+1, now
		if s.sent%s.total() == 0 {
			s.ended, s.shift = !s.loop, s.feed.random.Uint32()
		}
		s.feed.node.Give(p)
		s.feed.Saw(p)
	}
	s.follow(s.feed.listening)
}

// restamp returns a packet of the script as one that arrives now, for the first time.
func (s *stream) restamp(original *mt.MeshPacket) *mt.MeshPacket {
	p, date := proto.CloneOf(original), s.feed.date()
	p.Id, p.RxTime = cmp.Or(p.Id+s.shift, 1), date
	data := p.GetDecoded()
	if data.GetReplyId() != 0 {
		data.ReplyId = cmp.Or(data.ReplyId+s.shift, 1)
	}
	if position := wire.Payload[mt.Position](data, mt.Port_PORT_POSITION); position != nil {
		position.Time = date
		data.Payload = wire.Marshal(position)
	}
	if telemetry := wire.Payload[mt.Telemetry](data, mt.Port_PORT_TELEMETRY); telemetry != nil {
		telemetry.Time = date
		data.Payload = wire.Marshal(telemetry)
	}
	return p
}

func (s *stream) describe(state *pb.LoadState) {
	if s == nil {
		return
	}
	state.Playing, state.PacketsTotal, state.PacketsSent, state.Passes = !s.ended, s.total(), s.sent, uint32(
		s.sent/s.total(),
	)
	state.TargetRate = float64(s.total()) / s.pass().Seconds()
	if s.sent > 0 {
		state.AchievedRate = float64(s.sent) / s.lastAt.Seconds()
	}
}
