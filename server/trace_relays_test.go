package server_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestATraceShowsThatARelaySendsEachRetryOn(t *testing.T) {
	t.Parallel()
	m := open(t, meshbench.Firmware("builtin"), meshbench.Paused(), yaml(t, quiet+`protocol: meshtastic
faults: [{kind: cut_link, node: East, to: Alice, one_way: true}]`))
	m.post("Alice", "Bob", "again")
	m.advance(2 * time.Minute)
	trace := m.trace(&pb.TraceRequest{Text: "again"})
	tries := 0
	for _, hop := range trace.GetJourneys()[0].GetHops() {
		if hop.GetNode() != "Alice" {
			continue
		}
		tries++
		if fate := hop.GetSteps()[0].GetFate(); fate != pb.Fate_FATE_FORWARDED {
			t.Errorf("try %d is %v at East:\n%s", tries, fate, trace.GetText())
		}
	}
	if tries < 2 || !strings.Contains(trace.GetText(), "West: dropped as a duplicate") {
		t.Errorf("want retries that stop at West:\n%s", trace.GetText())
	}
}

func TestATraceNamesTheFaultThatCorruptedAPacket(t *testing.T) {
	t.Parallel()
	named := regexp.MustCompile(`West: received, not forwarded: the fault rot corrupted it, and it went on as packet (\w+)`)
	for _, protocol := range []string{"meshcore", "meshtastic"} {
		m := open(t, meshbench.Firmware("builtin"), meshbench.Paused(), yaml(t, quiet+"protocol: "+protocol+`
faults: [{id: rot, kind: corrupt_relay, node: West, count: 1}]`))
		m.post("Alice", "", "once")
		m.advance(25 * time.Second)
		first := m.trace(&pb.TraceRequest{Text: "once"})
		match := named.FindStringSubmatch(first.GetText())
		if match == nil {
			t.Fatalf("on %s:\n%s", protocol, first.GetText())
		}
		second := m.trace(&pb.TraceRequest{PacketId: match[1]})
		want := "the fault rot made it out of packet " + first.GetJourneys()[0].GetPacket().GetPacketId()
		if !strings.Contains(second.GetText(), want) {
			t.Errorf("on %s, want %q in:\n%s", protocol, want, second.GetText())
		}
	}
}
