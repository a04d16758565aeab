//go:build unix

package native_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/bridge"
)

func bootLater(t *testing.T, c native.Config) *engine.Rig {
	t.Helper()
	must(t, c.Spec.Flash.Write(laterChipFile, []byte{byte(bridge.TakesDamaged | bridge.TakesNoLock)}))
	return boot(t, c)
}

func TestALaterChipDropsAPacketThatItCannotHaveListenedTo(t *testing.T) {
	rig := bootLater(t, puppetConfig(t))
	must(t, rig.Run(time.Second))
	must(t, rig.Deliver(flood(1).Encode(), engine.Signal{}))
	rig.Node().Receive(rig.Now(), flood(2).OnAir(), engine.Signal{})
	equal(t, "what it got", ask(t, rig, "events"), fmt.Sprintf("%x", flood(1).Encode()))
}

// Schedules move inputs back in time. That must never cost a packet, or the news of a lost one.
func TestALaterChipGetsEveryPacketOfACrowdedChannel(t *testing.T) {
	for _, step := range []time.Duration{0, 10 * time.Millisecond, 100 * time.Millisecond} {
		for _, sf := range []int{7, 9, 12} {
			c, random := puppetConfig(t), rand.New(rand.NewPCG(uint64(step), uint64(sf)))
			c.Lockstep = step
			rig := bootLater(t, c)
			ask(t, rig, fmt.Sprint("tune ", sf))
			var want []string
			for n := range byte(60) {
				packet := flood(n).OnAir()
				must(t, rig.Run(time.Duration(random.IntN(3))*time.Millisecond))
				rig.Node().Detect(rig.Now())
				must(t, rig.Run(rig.Radio().Airtime(len(packet.Data))))
				if random.IntN(3) == 0 {
					rig.Node().Lose(rig.Now(), packet)
					want = append(want, "lost")
				} else {
					rig.Node().Receive(rig.Now(), packet, engine.Signal{})
					want = append(want, fmt.Sprintf("%x", packet.Data))
				}
			}
			must(t, rig.Run(5*time.Second))
			if got := strings.Fields(ask(t, rig, "events")); !slices.Equal(got, want) {
				t.Errorf("lockstep %v, SF%d: it got %d of %d events: %v", step, sf, len(got), len(want), got)
			}
		}
	}
}
