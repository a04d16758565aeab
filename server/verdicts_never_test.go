package server_test

import (
	"fmt"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/testenv"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// neverIsFinal has Alice send a burst, and checks all along that no message reaches Bob once `never` has held for it.
func neverIsFinal(m mesh) {
	req := &pb.CheckRequest{}
	for i := range 12 {
		text := fmt.Sprintf("number %d, which is long enough to be on the air for a good while", i)
		ok(m.t, m.Node("Alice").Post(m.t.Context(), "", text))
		never := meshbench.Arrived(text, "Bob")
		never.GetMessage().Never = true
		req.Assertions = append(req.Assertions, never)
	}
	held := make([]bool, len(req.Assertions))
	var reply *pb.CheckResponse
	for range 80 {
		var err error
		reply, err = m.Bench.Check(m.t.Context(), req)
		ok(m.t, err)
		for i, a := range reply.GetAssertions() {
			if held[i] && !a.GetPassed() {
				m.t.Fatalf("seed %d: %s held, and then: %s", m.Started().GetSeed(), a.GetName(), a.GetDetail())
			}
			held[i] = a.GetPassed()
		}
		m.advance(3 * time.Second)
	}
	if reply.GetPassed() {
		m.t.Errorf("seed %d: no message got through, so this shows nothing", m.Started().GetSeed())
	}
	for _, a := range reply.GetAssertions() {
		if a.GetInconclusive() {
			m.t.Errorf("after 4 minutes: %s: %s", a.GetName(), a.GetDetail())
		}
	}
}

func TestNeverDoesNotHoldForAMessageThatIsOnlySlow(t *testing.T) {
	t.Parallel()
	daemon := newDaemon(t)
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		for seed := range uint64(3) {
			m := openIn(t, daemon, yaml(t, quiet), meshbench.Seed(seed), meshbench.Firmware(firmware))
			for _, repeater := range []string{"East", "West"} {
				m.ask(repeater, "set txdelay 2")
				m.ask(repeater, "set rxdelay 20")
			}
			neverIsFinal(m)
		}
	})
	for seed := range uint64(3) {
		neverIsFinal(openIn(t, daemon, yaml(t, quiet+"protocol: meshtastic"), meshbench.Seed(seed), meshbench.Firmware("builtin")))
	}
}
