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
	for link, reasons := range map[string][]string{
		"snr_db: -8, fading_db: 6":  {"it faded on a link that is in range"},
		"snr_db: -15, fading_db: 2": {"the link is at the edge of its range"},
		"snr_db: -12.5":             {"it arrived damaged, and failed its CRC"},
	} {
		m, all := acrossOneLink(t, "", link), ""
		for id := range uint64(40) {
			trace := m.trace(&pb.TraceRequest{MessageId: id + 1, Node: "Bob"}).GetText()
			if !strings.Contains(trace, "delivered to Bob") {
				tells(t, trace, "did not reach Bob, which was in range, but lost each copy to fading or bit errors")
			}
			all += trace
		}
		tells(t, all, reasons...)
	}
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
