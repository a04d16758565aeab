package probe

import (
	"errors"
	"fmt"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// longestQueue is the most messages that a companion is tried with.
const longestQueue = 1 << 13

// measureQueue finds how many messages a companion holds for its app, which no command tells.
// A build that does not answer fails other probes.
func measureQueue(t target, quirks *wire.Quirks) error {
	err := t.with(0, func(s *subject) { quirks.QueueSize = s.queueSize() })
	if err != nil && !errors.Is(err, errUnanswered) {
		return fmt.Errorf("failed while its queue was measured: %w", err)
	}
	return nil
}

// BoardQuirks returns those of a companion that has started on an emulated board. It has no faults to work around.
func BoardQuirks(rig *engine.Rig) (wire.Quirks, error) {
	s := &subject{rig: rig, role: pb.Role_ROLE_COMPANION, onBoard: true}
	size := s.queueSize()
	return wire.Quirks{QueueSize: size}, s.err
}

// queueSize returns what Quirks.QueueSize should be.
func (s *subject) queueSize() int {
	for offered := wire.UsualQueue + 1; offered <= longestQueue; offered = 2*offered - 1 {
		held := s.holds(offered)
		if s.err != nil || held == wire.UsualQueue {
			return 0
		}
		if held < offered {
			return held
		}
	}
	return longestQueue
}

// boardPatience is for a board, which may be drawing on its display or writing to its flash.
const boardPatience = 2 * time.Second

// offer gives the node a message, and lets it take that. On a board the firmware now and then misses a packet, whose
// interrupt comes just as it looks for one, so there the message is sent until it is announced. A copy is ignored.
func (s *subject) offer(message *engine.Packet) {
	const tries = 5
	if !s.onBoard {
		s.receive(message)
		s.run(2 * step)
		return
	}
	s.rig.Output = nil
	for range tries {
		s.receive(message)
		if s.runUntil(boardPatience, func() bool { return len(s.frames(wire.PushMsgWaiting)) > 0 }) {
			return
		}
	}
	s.giveUp("it does not announce a message")
}

// holds gives the node some messages on the public channel, and returns how many it then hands over.
func (s *subject) holds(offered int) (held int) {
	for n := range offered {
		text := wire.Text{Timestamp: uint32(n), Text: fmt.Sprint("probe: ", offered)}
		payload := wire.SealGroup(wire.PublicChannelKey, text.Encode())
		s.offer(wire.Packet{Route: wire.RouteDirect, Type: wire.TypeGroupText, Payload: payload}.OnAir())
	}
	patience := replyTime
	if s.onBoard {
		patience = boardPatience
	}
	for ; held < offered; held++ {
		s.write(wire.AppendFrame(nil, wire.CmdSyncNextMessage.Frame(), true))
		took := func() bool { return len(s.frames(wire.RespChannelMsgRecv)) > 0 }
		if !s.runUntil(patience, func() bool { return took() || len(s.frames(wire.RespNoMoreMessages)) > 0 }) {
			s.giveUp("it does not answer %v", wire.CmdSyncNextMessage)
		}
		if !took() {
			break
		}
	}
	return held
}

// receive gives the node a packet. It is not told of a busy channel, which some chips cannot bear.
func (s *subject) receive(packet *engine.Packet) {
	if s.needsAirtime() {
		s.idle(s.rig.Radio().Airtime(len(packet.Data)))
	}
	s.unlessFailed(func() { s.rig.Node().Receive(s.rig.Now(), packet, engine.Signal{RSSI: heardAt, SNR: 9}) })
}
