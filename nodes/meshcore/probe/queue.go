package probe

import (
	"errors"
	"fmt"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// longestQueue is the most messages that a companion is tried with.
const longestQueue = 1 << 13

// measureQueue finds how many messages a companion holds for its app, which no command tells.
// A build that does not answer fails other probes.
func measureQueue(t target, quirks *wire.Quirks) error {
	err := t.with(0, func(s *subject) {
		for offered := wire.UsualQueue + 1; offered <= longestQueue && s.err == nil; offered = 2*offered - 1 {
			if held := s.holds(offered); held < offered {
				if held != wire.UsualQueue && s.err == nil {
					quirks.QueueSize = held
				}
				return
			}
		}
		if s.err == nil {
			quirks.QueueSize = longestQueue
		}
	})
	if err != nil && !errors.Is(err, errUnanswered) {
		return fmt.Errorf("failed while its queue was measured: %w", err)
	}
	return nil
}

// holds gives the node some messages on the public channel, and returns how many it then hands over.
func (s *subject) holds(offered int) (held int) {
	for n := range offered {
		text := wire.Text{Timestamp: uint32(n), Text: fmt.Sprint("probe: ", offered)}
		payload := wire.SealGroup(wire.PublicChannelKey, text.Encode())
		s.receive(wire.Packet{Route: wire.RouteDirect, Type: wire.TypeGroupText, Payload: payload}.OnAir())
		s.run(2 * step)
	}
	for ; held < offered; held++ {
		s.write(wire.AppendFrame(nil, wire.CmdSyncNextMessage.Frame(), true))
		took := func() bool { return len(s.frames(wire.RespChannelMsgRecv)) > 0 }
		if !s.runUntil(replyTime, func() bool { return took() || len(s.frames(wire.RespNoMoreMessages)) > 0 }) {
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
