package server_test

import (
	"fmt"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Each repeater waits up to 2.5 airtimes, and the first relay survives if no more than its last tenth is overlapped,
// which is in (1 - 0.9/2.5)² = 41% of floods.
// Builds that share their random numbers give 0%, and builds with phantom packets 12%, unless the bench makes up for it.
func TestTwoInFiveFloodsGetPastTwoHiddenRepeaters(t *testing.T) {
	t.Parallel()
	const seeds, floods = 4, 400
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		daemon, delivered := newDaemon(t), uint64(0)
		for seed := range uint64(seeds) {
			m := openIn(t, daemon, meshbench.Firmware(firmware), meshbench.Seed(seed), yaml(t, `
nodes:
  - {name: Sender, role: companion}
  - {name: Left, role: repeater}
  - {name: Right, role: repeater}
  - {name: Listener, role: companion}
links:
  - {from: Sender, to: Left, snr_db: 5}
  - {from: Sender, to: Right, snr_db: 5}
  - {from: Left, to: Listener, snr_db: 5}
  - {from: Right, to: Listener, snr_db: 5}
traffic:
  - {at: 1s, every: 5s, from: Sender, text: flood}
`))
			m.advance(floods * 5 * time.Second)
			delivered += m.about().GetCounts().GetMessagesDelivered()
		}
		// 1,600 floods have a standard error of 1.2 points.
		share := 100 * float64(delivered) / (seeds * floods)
		if t.Logf("%.1f%% got through", share); share < 37 || share > 44.5 {
			t.Error("want 38 to 42%, give or take sampling")
		}
	})
}

// The ranges were measured on real builds with a plain 10 ms driver. A single seed can fall a little outside them.
func TestTheLineFixtureGivesItsKnownAnswers(t *testing.T) {
	t.Parallel()
	const seeds = 12
	eachKind(t, func(t *testing.T, firmware meshbench.Option) {
		daemon := newDaemon(t)
		var channel, direct, acked float64
		for seed := range uint64(seeds) {
			m := openIn(t, daemon, firmware, meshbench.Fixture("line"), meshbench.Seed(seed))
			m.advance(time.Minute)
			ok(t, m.Assert(t.Context()))
			counts := m.about().GetCounts()
			if got := fmt.Sprintf("%d receptions, %.1f%%", counts.GetReceptions(), counts.GetHighestDutyPercent()); got != "20 receptions, 3.1%" {
				t.Errorf("seed %d: %s", seed, got)
			}
			steps, err := m.Recorder.Messages(t.Context(), &pb.Query{})
			ok(t, err)
			if len(steps.GetMessages()) != 5 {
				t.Fatalf("want two messages sent and delivered, and one acknowledged: %v", steps)
			}
			at := func(i int) float64 { return steps.GetMessages()[i].GetAt().AsDuration().Seconds() }
			channel, direct, acked = channel+(at(1)-5)/seeds, direct+(at(3)-30)/seeds, acked+(at(4)-30)/seeds
			ok(t, m.Close())
		}
		if channel < 2.4 || channel > 3.4 || direct < 1.7 || direct > 2.6 || acked < 3.8 || acked > 5.7 {
			t.Errorf("on average the channel message takes %.2f s, the direct one %.2f s, and its ACK %.2f s", channel, direct, acked)
		}
	})
}

func TestTheDefaultFixturePassesAndEchoAnswers(t *testing.T) {
	t.Parallel()
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		m := open(t, meshbench.Firmware(firmware))
		m.advance(2 * time.Minute)
		ok(t, m.Assert(t.Context()))
		ok(t, m.Node("AngusOutlaw1").Send(t.Context(), "Echo", "anyone there"))
		reply, err := m.Node("AngusOutlaw1").Await(t.Context(), "Echo: anyone there", time.Minute)
		if ok(t, err); reply.GetFrom() != "Echo" || reply.GetChannel() != "" {
			t.Errorf("got %v", reply)
		}
		if got, err := m.Node("Bathgate room").Console().Ask(t.Context(), "get name", 100); got != "> Bathgate room" {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestAnAppThatChangesFrequencyLeavesTheMesh(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, firmware meshbench.Option) {
		m := open(t, firmware, yaml(t, quiet), meshbench.Speed(200))
		app := m.attach("Alice")
		for _, c := range []struct {
			khz   uint32
			heard bool
		}{{868_000, false}, {869_618, true}} {
			app.Ask(wire.CmdSetRadioParams, le32(c.khz), le32(62_500), []byte{8, 5})
			if m.reaches("Alice", "Bob") != c.heard || m.reaches("Bob", "Alice") != c.heard {
				t.Errorf("at %d kHz, heard is not %v", c.khz, c.heard)
			}
		}
	})
}

func le32(n uint32) []byte { return []byte{byte(n), byte(n >> 8), byte(n >> 16), byte(n >> 24)} }

func TestANoisyReceiverDoesNotWeakenWhatItsNodeSends(t *testing.T) {
	t.Parallel()
	m := open(t, yaml(t, `
nodes:
  - {name: Deaf, role: companion, lat: 56.2, lon: -3, noise_figure_db: 25}
  - {name: Keen, role: companion, lat: 56.2, lon: -2.95}
`))
	budget, err := m.Bench.Budget(t.Context(), &pb.BudgetRequest{From: "Deaf", To: "Keen"})
	if ok(t, err); !budget.GetForward().GetHeard() || budget.GetReverse().GetHeard() || !m.reaches("Deaf", "Keen") || m.reaches("Keen", "Deaf") {
		t.Errorf("the air and the budget do not both have it one way: %v", budget.GetForward())
	}
}

func TestEchoTriesAgainUntilItsAnswerArrivesAndOnlyThen(t *testing.T) {
	t.Parallel()
	m := open(t, yaml(t, "nodes: [{name: A, role: companion}, {name: Echo, role: companion, echo: true}]"))
	m.call("bench.fault", `{"kind":"lose_packets","node":"A","types":["text"],"count":1}`)
	ok(t, m.Node("A").Send(t.Context(), "Echo", "direct"))
	for _, text := range []string{"for anyone", "for echo"} {
		m.advance(time.Minute)
		ok(t, m.Node("A").Post(t.Context(), "", text))
	}
	m.advance(time.Minute)
	got, err := m.Node("A").Messages(t.Context())
	if ok(t, err); len(got) != 2 || got[0].GetText() != "Echo: direct" || got[1].GetText() != "Echo: for echo" || got[1].GetChannel() != "Public" {
		t.Errorf("got %v", got)
	}
}
