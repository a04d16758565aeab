package server_test

import (
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// In the line fixture Alice's and Bob's keys start alike, so their packets read the same in both directions.
func TestARelayedMessageHasItsTrueSenderWhateverWasAskedBefore(t *testing.T) {
	m := open(t, meshbench.Fixture("line"))
	if alice, bob := m.state("Alice").GetPublicKey(), m.state("Bob").GetPublicKey(); alice[:2] != bob[:2] {
		t.Fatalf("the keys %s and %s no longer start alike", alice, bob)
	}
	const text = "hello Alice"
	m.advance(time.Minute)
	relays := 0
	for end := time.Minute; end > 0; end -= time.Second { // so that each relay is read before its first hop
		query := &pb.Query{Start: (end - time.Second).String(), End: end.String()}
		for _, p := range answer(m.Recorder.Packets(t.Context(), query))(t).GetPackets() {
			if p.GetText() != text || !p.GetRelay() {
				continue
			}
			relays++
			if p.GetFrom() != "Bob" || p.GetTo() != "Alice" {
				t.Errorf("%s relayed %q from %q to %q", p.GetNode(), text, p.GetFrom(), p.GetTo())
			}
		}
	}
	if relays == 0 {
		t.Errorf("%q was not relayed", text)
	}
}
