package driver_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

func TestAStrongLinkIsReportedAt12DBAndRelayedWithinSeconds(t *testing.T) {
	b := start(t, "A-X:60 X-B:11.7", client("A"), client("X"), client("B"))
	alice, relay, bob := b.named("A").connect(), b.named("X").connect(), b.named("B").connect()
	for sent := 1; sent <= 5; sent++ {
		alice.post(wire.Broadcast, text("hello"), func(p *mt.MeshPacket) { p.WantAck, p.HopLimit = false, 3 })
		b.run(10 * time.Second)
		want(t, "texts beyond the relay", len(bob.packets(mt.Port_PORT_TEXT)), sent)
		b.run(10 * time.Second)
	}
	snr := func(r *radio) float32 { return r.packets(mt.Port_PORT_TEXT)[0].RxSnr }
	want(t, "SNRs", fmt.Sprint(snr(relay), snr(bob)), "12 11.75")
}
