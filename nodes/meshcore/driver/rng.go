package driver

import (
	"encoding/binary"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// In a build with Quirks.SharedRandom all nodes draw one sequence, so they would relay a flood at one instant.
// Each is made to use up its own count of numbers after every boot. A repeater has a command that draws one.
// The other roles draw one for each flood that they relay, which is slower, so they get the low counts.
const (
	relayDraws    = 48
	repeaterDraws = 1024
)

// claimDraws returns a count that follows from the seed and the name, or the next that no other node has.
func (m *mesh) claimDraws(spec *nodes.Spec) int {
	random := engine.Stream(m.seed, "meshcore draws", spec.GetName())
	count := 1 + random.IntN(relayDraws)
	if spec.GetRole() == pb.Role_ROLE_REPEATER {
		count = 1 + relayDraws + random.IntN(repeaterDraws)
	} else if spec.GetRole() == pb.Role_ROLE_COMPANION && !backsOff(wire.QuirksOf(spec)) {
		return count // it draws only if its app makes it relay
	}
	for m.draws[count] {
		count++
	}
	m.draws[count] = true
	return count
}

// backsOff reports whether a node ever finds the channel busy, and so waits for a random time.
func backsOff(q wire.Quirks) bool { return !q.NeverBusy && !q.PhantomPackets }

// relayFloods has a node that is set to relay pass on made-up floods, a few at a time as its pool allows.
func relayFloods(rig *engine.Rig, count int) error {
	const batch, gap = 12, 5 * time.Millisecond
	airtime := rig.Radio().Airtime(madeUpFlood(0).Size() + 1)
	awaitRelays := func(sent int) error {
		// The firmware's longest delay is five times a factor of 2.
		_, err := rig.RunUntil(11*airtime, func() bool { return len(rig.Transmitted) >= sent })
		return err
	}
	for i := range count {
		hearFlood(rig, i)
		if err := rig.Run(gap); err != nil {
			return err
		}
		if i%batch == batch-1 || i == count-1 {
			if err := awaitRelays(i + 1); err != nil {
				return err
			}
		}
	}
	// A later build's chip has dropped most of those: it takes a packet only after listening for its airtime.
	for i := range count - len(rig.Transmitted) {
		if err := rig.Run(2 * airtime); err != nil {
			return err
		}
		hearFlood(rig, count+i)
		if err := awaitRelays(len(rig.Transmitted) + 1); err != nil {
			return err
		}
	}
	return nil
}

func madeUpFlood(n int) wire.Packet {
	payload := binary.BigEndian.AppendUint32(nil, 0x73740000+uint32(n))
	return wire.Packet{Route: wire.RouteFlood, Type: wire.TypeAck, Payload: payload}
}

func hearFlood(rig *engine.Rig, n int) {
	rig.Node().Detect(rig.Now())
	rig.Node().Receive(rig.Now(), madeUpFlood(n).OnAir(), engine.Signal{RSSI: -100})
}

// drain runs a node until it has stopped sending, and forgets what it sent and printed. A tick costs far more than
// the time that it covers, so the node gets one for each packet, and a longer one to show that none is left.
func drain(rig *engine.Rig) error {
	const step, pause = 5 * time.Millisecond, 30 * time.Millisecond
	var onAir time.Duration
	if n := len(rig.Transmitted); n > 0 {
		last := rig.Transmitted[n-1]
		onAir = max(last.At+rig.Radio().Airtime(len(last.Data))-rig.Now(), 0)
	}
	for quiet := time.Duration(0); quiet < pause; onAir = 0 {
		wait := step
		if quiet > 0 {
			wait = pause - quiet
		}
		rig.Transmitted = nil
		if err := rig.Idle(onAir); err != nil { // which ends the packet
			return err
		}
		if err := rig.Idle(wait); err != nil {
			return err
		}
		quiet += wait
		if len(rig.Transmitted) > 0 {
			quiet = 0
		}
	}
	rig.Output = nil
	return nil
}

// leave ends a Start.
func leave(rig *engine.Rig) { rig.Instant, rig.Output, rig.Transmitted = false, nil, nil }
