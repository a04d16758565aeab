package driver_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

func TestAFreeHopBetweenFavouriteRoutersStillCounts(t *testing.T) {
	b := start(t, "A-R1 R1-R2 R2-R3 R3-R4 R4-B", client("A"), router("R1"), router("R2"), router("R3"), router("R4"), client("B"))
	for i := 2; i <= 4; i++ {
		favourite := wire.NodeNum(seed, fmt.Sprint("R", i-1))
		r := b.named(fmt.Sprint("R", i)).connect()
		r.admin(wire.NodeNum(seed, r.spec.Name), &mt.AdminMessage{Verb: &mt.AdminMessage_SetFavoriteNode{SetFavoriteNode: favourite}})
	}
	b.named("A").say("", "over")
	b.run(time.Minute)
	var hops []int
	for _, p := range b.air {
		if p.Text == "over" {
			hops = append(hops, p.Hops)
		}
	}
	want(t, "the packets' hops", fmt.Sprint(hops), "[0 1 2 3 4 5]")
	want(t, "the message's hops", b.named("B").received[0].Hops, 4)
}
