package server_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// acrossOneLink has Alice send to Bob every 5 s, for 200 packets in all. first is more nodes, ahead of those two.
func acrossOneLink(t *testing.T, first, link string, options ...meshbench.Option) mesh {
	t.Helper()
	m := open(t, append(options, yaml(t, fmt.Sprintf(`
nodes: [%s{name: Alice, role: companion}, {name: Bob, role: companion}]
links: [{from: Alice, to: Bob, %s}]
traffic: [{at: 1s, every: 5s, from: Alice, text: "a text that makes 53 bytes on the air"}]
`, first, link)), meshbench.Firmware("builtin"))...)
	m.advance(1000 * time.Second)
	return m
}

// snrs returns the SNR of each of Alice's packets at its first receiver.
func (m mesh) snrs() (all []float64) {
	for _, p := range answer(m.Recorder.Packets(m.t.Context(), &pb.Query{Sender: "Alice"}))(m.t).GetPackets() {
		all = append(all, p.GetReceptions()[0].GetSnrDb())
	}
	return all
}

func TestALinkDeliversWhatItsBudgetAndItsListSay(t *testing.T) {
	m := acrossOneLink(t, "", "snr_db: -11.5, fading_db: 2")
	budget := answer(m.Bench.Budget(t.Context(), &pb.BudgetRequest{From: "Alice", To: "Bob"}))(t).GetForward()
	got := float64(m.about().GetCounts().GetMessagesDelivered()) / 200
	if math.Abs(got-budget.GetDelivery()) > 0.1 || got > 0.9 || budget.GetFadingDb() != 2 {
		t.Errorf("it delivers %v, and its budget is %v", got, budget)
	}
	list := answer(m.Bench.Links(t.Context(), &pb.LinksRequest{Node: "Alice"}))(t)
	if !slices.Equal(list.GetDelivery(), []float64{budget.GetDelivery()}) || list.GetLinks()[0].GetFadingDb() != 2 {
		t.Errorf("it is listed as %v", list)
	}
}

func TestAFadeOrABitErrorIsNeverCalledOutOfRange(t *testing.T) {
	const faded = "did not reach Bob, which was in range, but lost each copy to fading or bit errors"
	const atTheEdge = "did not reach Bob, which was at the edge of range, and lost each copy to noise"
	for link, reasons := range map[string][]string{
		"snr_db: -8, fading_db: 6":  {faded, "it faded on a link that is in range"},
		"snr_db: -15, fading_db: 2": {atTheEdge, "the link is at the edge of its range"},
		"snr_db: -12.5":             {atTheEdge, "it arrived damaged, and failed its CRC"},
	} {
		m, all := acrossOneLink(t, "", link), ""
		for id := range uint64(40) {
			trace := m.trace(&pb.TraceRequest{MessageId: id + 1, Node: "Bob"}).GetText()
			if !strings.Contains(trace, "delivered to Bob") {
				tells(t, trace, "lost each copy to", "where SF8 has its floor at -10.0")
			}
			all += trace
		}
		tells(t, all, reasons...)
	}
}

func TestFirmwareCountsEachDamagedPacketAndReadsNoMoreSNRThanAChipGives(t *testing.T) {
	const fixture = `
nodes: [{name: Alice, role: companion}, {name: Carol, role: companion}, {name: Hill, role: repeater}]
links: [{from: Alice, to: Hill, snr_db: -12.3, one_way: true}, {from: Carol, to: Hill, snr_db: 40, one_way: true}]
traffic:
  - {at: 1s, every: 4s, from: Alice, text: "a text that makes 53 bytes on the air"}
  - {at: 39500ms, from: Carol, text: loud}
`
	test := func(t *testing.T, firmware meshbench.Option) {
		m := open(t, yaml(t, fixture), firmware)
		m.advance(40 * time.Second)
		damaged, loudest := 0, math.Inf(-1)
		for _, p := range answer(m.Recorder.Packets(t.Context(), &pb.Query{}))(t).GetPackets() {
			for _, got := range p.GetReceptions() {
				damaged += strings.Count(got.GetCause(), "failed its CRC")
				loudest = max(loudest, got.GetSnrDb())
			}
		}
		if damaged == 0 || loudest != 40 {
			t.Fatalf("the recording has %d damaged packets, and an SNR of %v at most", damaged, loudest)
		}
		console := m.Node("Hill").Console()
		tells(t, answer(console.Ask(t.Context(), "stats-packets", 0))(t), fmt.Sprintf(`"recv_errors":%d}`, damaged))
		tells(t, answer(console.Ask(t.Context(), "stats-radio", 0))(t), `"last_snr":12.00`)
	}
	t.Run("builtin", func(t *testing.T) { test(t, meshbench.Firmware("builtin")) })
	t.Run("board", func(t *testing.T) { test(t, releaseOf(t, "RAK_4631")) })
}

func TestALinkStaysOnTheMapThroughItsFades(t *testing.T) {
	m := acrossOneLink(t, "", "snr_db: -10, fading_db: 6, one_way: true")
	for range 20 {
		m.advance(5 * time.Second)
		if links := answer(m.Recorder.Describe(t.Context(), &pb.RecorderDescribeRequest{}))(t).GetLinks(); len(links) != 1 {
			t.Fatalf("the links are %v", links)
		}
	}
}

func TestFadesFollowTheSeedAndNotTheOtherNodes(t *testing.T) {
	const link = "snr_db: 0, fading_db: 3"
	alone := acrossOneLink(t, "", link).snrs()
	if !slices.Equal(alone, acrossOneLink(t, "{name: Newcomer, role: repeater}, ", link).snrs()) {
		t.Error("one more node changes the fades")
	}
	if slices.Equal(alone, acrossOneLink(t, "", link, meshbench.Seed(9)).snrs()) {
		t.Error("another seed gives the same fades")
	}
}

func TestOnlyPathsFromPositionsFadeByDefault(t *testing.T) {
	const nodes = `
nodes:
  - {name: Alice, role: companion, lat: 56.2, lon: -3}
  - {name: Bob, role: companion, lat: 56.2, lon: -2.99}
  - {name: Carol, role: companion, lat: 56.2, lon: -2.98}
traffic: [{at: 1s, every: 5s, from: Alice, text: hello}]
`
	for more, fades := range map[string]bool{
		"":                    true,
		"air: {fading_db: 0}": false,
		"air: {fading_db: 5}\nlinks: [{from: Alice, to: Bob, snr_db: 40}]":  false,
		"air: {fill_in: true}\nlinks: [{from: Alice, to: Bob, snr_db: 40}]": false,
		"air: {fill_in: true}\nlinks: [{from: Carol, to: Bob, snr_db: 40}]": true,
		"links: [{from: Bob, to: Alice, snr_db: 40, fading_db: 1}]":         true,
	} {
		m := open(t, yaml(t, nodes+more), meshbench.Firmware("builtin"))
		m.advance(30 * time.Second)
		if snrs := m.snrs(); (slices.Min(snrs) < slices.Max(snrs)) != fades || slices.Min(snrs) <= 12 {
			t.Errorf("with %q the recording has the SNRs %v", more, snrs)
		}
	}
}
