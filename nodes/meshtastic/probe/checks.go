package probe

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

var probes = []probe{
	{name: "sends", find: sends, effect: "packets that other nodes do not get"},
	{name: "receives", find: receives, effect: "a receiver that does not work"},
	{name: "repeatable", find: repeats, effect: "runs that do not repeat"},
	{name: "reboots", find: reboots, effect: "no restart after a change of settings"},
}

var (
	text    = &mt.Data{Portnum: mt.Port_PORT_TEXT, Payload: []byte("probe")}
	channel = wire.NewChannel(wire.PresetName(lora), []byte{1})
)

func bearsText(packet []byte) bool {
	p := wire.Parse(packet)
	return p != nil && bytes.Equal(p.Open(channel).GetPayload(), text.Payload)
}

func sends(t target) error {
	return t.with(1, func(s *subject) {
		s.goOnAir()
		s.broadcast()
		if got, want := s.rig.Radio(), wire.Radio(lora, ""); s.err == nil && got != want {
			s.err = fmt.Errorf("for LongFast in the US it tunes its radio to %+v, and not to %+v", got, want)
		}
	})
}

func receives(t target) error {
	const from, id = 0x1234, 1
	signal := engine.Signal{RSSI: -100, SNR: 5}
	header := wire.Header{To: wire.Broadcast, From: from, ID: id, Hash: channel.Hash}
	return t.with(1, func(s *subject) {
		s.goOnAir()
		if s.err == nil {
			s.err = s.rig.Deliver(header.Encode(channel.Seal(from, id, text)), signal)
		}
		s.await("its app does not get a text that it hears, with the RSSI and SNR", func(m *mt.FromRadio) bool {
			p := m.GetPacket()
			return bytes.Equal(p.GetDecoded().GetPayload(), text.Payload) &&
				p.RxRssi == int32(signal.RSSI) && p.RxSnr == float32(signal.SNR)
		})
	})
}

func repeats(t target) error {
	var first, second engine.Transmitted
	into := func(sent *engine.Transmitted) error {
		return t.with(1, func(s *subject) {
			s.goOnAir()
			*sent = s.broadcast()
		})
	}
	if err := cmp.Or(into(&first), into(&second)); err != nil {
		return fmt.Errorf("could not be probed: %w", err)
	}
	if first.At != second.At || !bytes.Equal(first.Data, second.Data) {
		return errors.New("one seed gives different packets, or sends them at different times")
	}
	return nil
}

func reboots(t target) error {
	return t.with(1, func(s *subject) {
		s.handshake()
		s.admin(1, &mt.AdminMessage{Verb: &mt.AdminMessage_RebootSeconds{RebootSeconds: 1}})
		s.until("it does not restart when it is told to", func() bool { return s.rig.Reboots > 0 })
	})
}

// takesDate needs a node for each date, since the firmware takes only one in half an hour.
func (t target) takesDate(date time.Time) (takes bool, err error) {
	err = t.with(1, func(s *subject) {
		s.handshake()
		s.admin(1, &mt.AdminMessage{Verb: &mt.AdminMessage_SetTimeOnly{SetTimeOnly: uint32(date.Unix())}})
		takes = s.handshake().date >= date.Unix()
	})
	return takes, err
}
