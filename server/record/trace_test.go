package record

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

func (r *Recording) Trace(words string) string { return r.TraceTo(words, "") }

func (r *Recording) TraceTo(words, node string) string {
	return must(r.Journeys(context.Background(), &pb.TraceRequest{Text: words, Node: node})).Text
}

// playJourney takes a message from Alice to Bob, and loses the answer on its way back.
func playJourney(s *scene) {
	const message, ack = "text|Bob|hi", "ack||1"
	s.message(event.MessageSent, alice, "hi")
	s.send(alice, message, heard(east), lost(carol, engine.TooWeak, 0))
	s.relay(east, message, heard(alice), heard(west), lost(carol, engine.Collided, 0))
	s.relay(west, message, heard(east), heard(bob))
	s.message(event.MessageDelivered, bob, "hi")
	s.send(bob, ack, heard(west))
	s.relay(west, ack, heard(bob), lost(east, engine.Collided, 6))
	s.send(carol, "text||noise")
}

func TestATraceSaysWhatEachNextHopDidAndFollowsTheAnswer(t *testing.T) {
	s := newScene(t, nil, "")
	playJourney(s)
	equal(t, "trace", s.Trace("hi"), `text flood to Bob: "hi"
Alice sent it at 1.000s
├─ Carol: missed: too weak, SNR -12.5 dB where SF8 needs -10.0
└─ East Hill: forwarded at 2.000s (SNR 6.0 dB)
   ├─ Alice: dropped as a duplicate
   ├─ Carol: missed: drowned by an emitter's noise
   └─ West Hill: forwarded at 3.000s (SNR 6.0 dB)
      ├─ East Hill: dropped as a duplicate
      └─ Bob: delivered at 3.000s (SNR 6.0 dB)
3 transmissions reached 3 nodes; delivered to Bob.

the answer, ack flood
Bob sent it at 4.000s
└─ West Hill: forwarded at 5.000s (SNR 6.0 dB)
   ├─ Bob: dropped as a duplicate
   └─ East Hill: missed: collided with a packet that Carol sent
2 transmissions reached 1 node; it did not reach Alice, and no node in range of it sent a copy.
`)
	res := must(s.Journeys(t.Context(), &pb.TraceRequest{Text: "hi"}))
	last := res.Journeys[0].Hops[2]
	equal(t, "the tree", fmt.Sprintln(last.Id, last.Parent, last.Node, last.Steps[1].Fate, last.Steps[1].Delivered, res.Journeys[1].Answer), "3 2 West Hill FATE_DELIVERED true true\n")

	byID := must(s.Journeys(t.Context(), &pb.TraceRequest{PacketId: res.Journeys[1].Packet.PacketId}))
	equal(t, "by packet id", len(byID.Journeys[0].Hops), 2)
	fails(t, errOf(s.Journeys(t.Context(), nil)), apierr.Invalid, "either the text")
}

func TestATraceToOneNodeLeavesOutTheOtherBranches(t *testing.T) {
	s := newScene(t, nil, "")
	playJourney(s)
	message, _, _ := strings.Cut(s.TraceTo("hi", "Carol"), "\n\n")
	if strings.Contains(message, "Bob: delivered") || !strings.Contains(message, "Carol: missed: drowned") || !strings.HasSuffix(message, "did not reach Carol.") {
		t.Error(message)
	}
}

func TestATraceSaysWhyANodeKeptThePacket(t *testing.T) {
	s := newScene(t, nil, "")
	s.send(alice, "text||hi", heard(east), heard(west), heard(carol))
	s.note(west, event.PowerOff, "")
	has := func(words string) {
		t.Helper()
		if trace := s.Trace("hi"); !strings.Contains(trace, words) {
			t.Errorf("no %q in\n%s", words, trace)
		}
	}
	has("Carol: received, not forwarded: a companion does not relay")
	has("West Hill: received, not forwarded: it had not done so when it was switched off at 1.000s")
	has("East Hill: received, not forwarded: it may still be waiting")
	s.pass(time.Minute)
	has("East Hill: received, not forwarded: the bench cannot tell why")
}

func TestATraceOfNothingSaysHowFarTheMessageGot(t *testing.T) {
	s := newScene(t, nil, "")
	s.message(event.MessageSent, alice, "stuck")
	equal(t, "taken", s.Trace("stuck"), "Alice took \"stuck\" to send at 0.000s, but no packet with that text had left it by 0.000s.\n")
	equal(t, "never sent", strings.HasPrefix(s.Trace("other"), "No packet between"), true)
}

func TestATraceCannotSteerATerminal(t *testing.T) {
	s := newScene(t, nil, "", "\x1b[2JAl\nice", "Bob\u202e 📻")
	s.send(0, "text||hi\r\x07\u009b", heard(1))
	trace := s.Trace("hi")
	if strings.ContainsAny(trace, "\x1b\r\x07\u009b\u202e") || strings.Count(trace, "\n") != 4 || !strings.Contains(trace, `Bob\u202e 📻`) {
		t.Errorf("%q", trace)
	}
}

func TestTheTraceOfAHugeFloodIsBounded(t *testing.T) {
	const size = 3000
	names := make([]string, size)
	for i := range names {
		names[i] = fmt.Sprint(i, " Hill")
	}
	s := newScene(t, nil, "", names...)
	for i := range int32(size) {
		var got []engine.Reception
		for next := max(i-20, 0); next < min(i+20, size); next++ {
			got = append(got, heard(next))
		}
		s.transmit(i, i > 0, "text||hi", got)
	}
	res := must(s.Journeys(t.Context(), &pb.TraceRequest{Text: "hi"}))
	if j := res.Journeys[0]; proto.Size(res) > maxAnswer || len(j.Hops) != size || j.Omitted == 0 || strings.Count(res.Text, "\n") > maxLines+5 {
		t.Errorf("%d bytes, %d hops, %d steps omitted, %d lines", proto.Size(res), len(j.Hops), j.Omitted, strings.Count(res.Text, "\n"))
	}
	if to := s.TraceTo("hi", "100 Hill"); strings.Contains(to, "more lines") || !strings.Contains(to, "100 Hill: forwarded") {
		t.Error(to)
	}
}

func TestTheFirstDifferenceBetweenARunAndItsReplayIsNamed(t *testing.T) {
	play := func(frame string, got engine.Reception, extra bool) *Recording {
		s := newScene(t, nil, "")
		s.send(alice, "text||same", heard(east))
		s.frame(alice, frame, false, false)
		s.send(alice, "text||hi", heard(east), got)
		if extra {
			s.log(alice, "not compared")
			s.send(bob, "ack")
		}
		return s.Recording
	}
	original := play("reply", heard(bob), false)
	for replay, words := range map[*Recording][]string{
		play("reply", heard(bob), false):                   nil,
		play("hello", heard(bob), false):                   {"recorded: at 1s, Alice gave its app reply", "replayed: at 1s, Alice gave its app hello"},
		play("reply", lost(bob, engine.TooWeak, 0), false): {"at 2s", "at Bob: received", "at Bob: too_weak"},
		play("reply", heard(bob), true):                    {"recorded: nothing more", "replayed: at 3s, Bob sent ack"},
	} {
		got := must(FirstDifference(t.Context(), original, replay, time.Hour))
		equal(t, "they differ", got != "", words != nil)
		for _, w := range words {
			if !strings.Contains(got, w) {
				t.Errorf("no %q in\n%s", w, got)
			}
		}
		equal(t, "before they part", must(FirstDifference(t.Context(), original, replay, time.Second-1)), "")
	}
}
