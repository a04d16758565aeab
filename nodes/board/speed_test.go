package board

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// firstBoot is enough for an image to format its flash, and to start its loop.
const firstBoot = 20 * time.Second

// sameRun gives two boards the same inputs, of which one skips idle passes and the other runs every cycle.
func sameRun(t *testing.T, start func(everyCycle bool) *engine.Rig, inputs func(*engine.Rig)) {
	t.Helper()
	skipping, reference := start(false), start(true)
	inputs(skipping)
	inputs(reference)
	if len(reference.Transmitted) == 0 || !reflect.DeepEqual(skipping.Transmitted, reference.Transmitted) {
		t.Errorf("it sent %v, and with every cycle %v", skipping.Transmitted, reference.Transmitted)
	}
	if !bytes.Equal(skipping.Output, reference.Output) {
		t.Errorf("it printed %q, and with every cycle %q", skipping.Output, reference.Output)
	}
	a, b := skipping.Node().(*Node).chip, reference.Node().(*Node).chip
	if a.Now() != b.Now() || a.Place() != b.Place() || !bytes.Equal(a.RAM(), b.RAM()) {
		t.Errorf("at %v (%s) it is in another state than with every cycle (%s)", a.Now(), a.Place(), b.Place())
	}
}

func TestSkippingIdlePassesChangesNothing(t *testing.T) {
	start := func(everyCycle bool) *engine.Rig {
		return sample{image: relay(Boards[0]).Image(), board: Boards[0]}.boot(t, everyCycle)
	}
	sameRun(t, start, func(rig *engine.Rig) {
		random := rand.New(rand.NewPCG(1, 2))
		for range 5 {
			must(t, rig.Run(50*time.Millisecond+time.Duration(random.IntN(1e6))))
			must(t, rig.Deliver([]byte("ping"), engine.Signal{SNR: 1}))
		}
	})
}

func TestSkippingIdlePassesChangesNothingOnRealImages(t *testing.T) {
	for _, r := range realImages(t, "") {
		t.Run(r.name, func(t *testing.T) {
			start := func(everyCycle bool) *engine.Rig { return r.boot(t, everyCycle) }
			sameRun(t, start, func(rig *engine.Rig) {
				must(t, rig.Run(firstBoot))
				sender := randomIdentity(rand.NewChaCha8([32]byte{}))
				// Each role obeys one of these, and sends an advert.
				rig.Write([]byte("advert\r"))
				rig.Write(wire.AppendFrame(nil, []byte{byte(wire.CmdSendSelfAdvert), 1}, true))
				hear(t, rig, wire.TypeAdvert, wire.SignAdvert(&sender, 1, []byte("\x81someone")))
			})
		})
	}
}

// BenchmarkRealImages runs an idle board for a second at a time. Running every cycle gives the interpreter's own speed.
func BenchmarkRealImages(b *testing.B) {
	for _, r := range realImages(b, "") {
		for _, mode := range []string{"skipping", "every-cycle"} {
			b.Run(r.name+"/"+mode, func(b *testing.B) {
				rig := r.boot(b, mode == "every-cycle")
				must(b, rig.Run(firstBoot))
				for b.Loop() {
					must(b, rig.Run(time.Second))
				}
				b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "x-real-time")
			})
		}
	}
}
