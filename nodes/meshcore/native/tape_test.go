package native

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/bridge"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

type idlePort struct{ engine.Port }

func (idlePort) Wake(time.Duration)    {}
func (idlePort) Tune(rf.Radio)         {}
func (idlePort) Print([]byte)          {}
func (idlePort) Origin() time.Duration { return 0 }

// unplugged returns a node without a process, whose tape can be read.
func unplugged() *node {
	spec := &nodes.Spec{Flash: nodes.Memory{}}
	return &node{Config{Spec: spec}, &life{port: idlePort{}, schedule: newForecast(idlePort{}, spec, 0), tape: tape{doneAt: engine.Never}}}
}

func kinds(data []byte) (all []bridge.Kind) {
	for kind, _, rest, ok := bridge.Cut(data); ok; kind, _, rest, ok = bridge.Cut(rest) {
		all = append(all, kind)
	}
	return all
}

func TestALostPacketIsToldInTheWayThatTheBuildKnows(t *testing.T) {
	const later, latest = bridge.TakesDamaged, bridge.TakesDamaged | bridge.TakesNoLock
	radio, packet := wire.DefaultRadio, bytes.Repeat([]byte{0xAB}, 100)
	damaged := func(reason bridge.Reason, size int) []byte {
		return bridge.Append(nil, bridge.Damaged, append([]byte{byte(reason)}, packet[:size]...))
	}
	for _, c := range []struct {
		features bridge.Features
		lasted   time.Duration
		want     []byte
	}{
		{0, radio.Airtime(100), bridge.Append(nil, bridge.Frame, nil)},
		{later, radio.Airtime(100), damaged(bridge.BadCRC, 100)},
		{later, radio.Airtime(49), damaged(bridge.BadCRC, 50)}, // in whole symbols, these take as long
		{latest, radio.Symbols(radio.Preamble + 5), damaged(bridge.BadHeader, 1)},
		{later, radio.Symbols(5), damaged(bridge.BadHeader, 1)},
		{latest, radio.Symbols(5), damaged(bridge.NoLock, 1)},
	} {
		n := unplugged()
		n.chip, n.tape.busy = bridge.Chip{Radio: radio, Features: c.features}, true
		n.Detect(time.Second)
		n.Lose(time.Second+c.lasted, &engine.Packet{Data: packet})
		if want := bridge.Append(c.want, bridge.Busy, []byte{0}); !bytes.HasSuffix(n.tape.data, want) {
			t.Errorf("features %b, after %v: the tape has %x, want %x", c.features, c.lasted, n.tape.data, want)
		}
	}
}

func TestAnEarlyBuildIsNotToldOfALossThatItNeverSawBegin(t *testing.T) {
	n := unplugged()
	n.Detect(0)
	n.Lose(0, &engine.Packet{Data: []byte{1}})
	if len(n.tape.data) > 0 {
		t.Errorf("the tape has %v", kinds(n.tape.data))
	}
}

func TestAFrameFollowsTheEndOfASendOnlyAfterATick(t *testing.T) {
	n := unplugged()
	n.chip.Sending = true
	n.tape.tick(time.Second)
	n.Sent(time.Second)
	n.Receive(time.Second, &engine.Packet{Data: []byte{1}}, engine.Signal{})
	n.tape.finish(time.Second)
	want := []bridge.Kind{bridge.Tick, bridge.TxDone, bridge.Tick, bridge.Frame, bridge.Tick}
	if got := kinds(n.tape.data); !slices.Equal(got, want) {
		t.Errorf("the tape has %v, want %v", got, want)
	}
}

// Whatever a build says, the node lives and asks for a time that is not in the past.
func FuzzWhatABuildSays(f *testing.F) {
	f.Add(bridge.AppendTime(bridge.AppendChip(bridge.Append(nil, bridge.Frame, []byte{0x11, 0}), bridge.Chip{Radio: wire.DefaultRadio}), bridge.Ack, time.Second))
	f.Add(bridge.AppendChip(nil, bridge.Chip{Radio: rf.Radio{Freq: 1, Bandwidth: 1, SF: 12, CR: 8, Preamble: 65535}}))
	f.Add(bridge.AppendChip(nil, bridge.Chip{Radio: rf.Radio{Freq: 1, Bandwidth: 1 << 31, SF: 5, CR: 5}}))
	f.Fuzz(func(t *testing.T, said []byte) {
		const now = time.Second
		n := unplugged()
		n.tape.tick(now)
		n.in = said
		if n.digest(now) == nil {
			if next := n.schedule.next(now, radioState{clock: now}); next <= now {
				t.Errorf("it next runs at %v", next)
			}
		}
	})
}
