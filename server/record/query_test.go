package record

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

func TestAPacketKeepsItsPayloadAndEachOutcome(t *testing.T) {
	s := newScene(t, nil, "")
	s.relay(east, "text|Bob|hi", engine.Reception{Station: alice, RSSI: -101.237, SNR: 500}, lost(west, engine.Collided, 9), lost(bob, engine.Collided, 0))
	got := must(s.Packets(t.Context(), nil)).Packets[0]
	want := &pb.Packet{
		Cursor: 1, At: durationpb.New(time.Second), Wall: got.Wall, Node: "East Hill", Id: 1, PacketId: got.PacketId, Relay: true,
		Airtime: durationpb.New(time.Second / 2), Type: "text", Route: "flood", To: "Bob", Text: "hi", Hex: "746578747c426f627c6869",
		FreqMhz: 869.618, BandwidthKhz: 250, SpreadingFactor: 8, CodingRate: 8, TxPowerDbm: 22, Received: 1, Lost: 2,
		Receptions: []*pb.Reception{
			{Node: "Alice", Outcome: pb.Outcome_OUTCOME_RECEIVED, RssiDbm: -101.24, SnrDb: 327.67},
			{Node: "West Hill", Outcome: pb.Outcome_OUTCOME_COLLIDED, RssiDbm: -120, SnrDb: -12.5, CollidedWith: 9},
			{Node: "Bob", Outcome: pb.Outcome_OUTCOME_COLLIDED, RssiDbm: -120, SnrDb: -12.5},
		},
	}
	if !proto.Equal(got, want) || time.Since(got.Wall.AsTime()).Abs() > time.Hour {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestTheAPIsOutcomesAreTheEnginesInOrder(t *testing.T) {
	for o := range engine.Outcomes {
		equal(t, "outcome", pb.Outcome(o+1).String(), "OUTCOME_"+strings.ToUpper(o.String()))
	}
}

func TestFiltersSelect(t *testing.T) {
	s := newScene(t, nil, "")
	s.send(alice, "text||one", heard(east), lost(bob, engine.TooWeak, 0))
	s.relay(east, "text||one", heard(bob))
	s.send(bob, "battery||3.9", lost(east, engine.Collided, 0))
	for want, q := range map[string]*pb.Query{
		"[2 3]": {Node: "Bob"}, "[3]": {Sender: "Bob"}, "[1]": {Node: "Bob", Outcome: pb.Outcome_OUTCOME_TOO_WEAK},
		"[3] ": {Outcome: pb.Outcome_OUTCOME_COLLIDED}, "[1 2]": {Contains: "on"}, "[3]  ": {Pattern: `^\d\.\d$`},
		"[1 2 3]": {Type: "Text|battery"}, "[]": {Type: "ack"},
	} {
		cursors := []uint64{}
		for _, p := range must(s.Packets(t.Context(), q)).Packets {
			cursors = append(cursors, p.Cursor)
		}
		equal(t, q.String(), fmt.Sprint(cursors), strings.TrimSpace(want))
	}

	s.frame(alice, "hello|up", true, false)
	s.frame(alice, "reply|down", false, false)
	s.frame(bob, "hello|own", true, true)
	for want, q := range map[string]*pb.Query{
		"up down": nil, "down": {Direction: pb.Direction_DIRECTION_TO_APP}, "up own": {Bench: true, Type: "hello"}, "own": {Bench: true, Node: "Bob"},
	} {
		equal(t, q.String(), texts(must(s.Frames(t.Context(), q)).Frames), want)
	}
	s.note(bob, event.PowerOff, "off")
	s.note(event.NoNode, event.Mark, "bad \xff byte")
	equal(t, "events", texts(must(s.Events(t.Context(), &pb.Query{Type: "mark"})).Events), "bad \uFFFD byte")
}

func TestWindowsTakeEachFormOfTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene(t, nil, "")
		s.chatter(2)
		s.note(event.NoNode, event.Mark, "a")
		time.Sleep(time.Minute)
		wall := time.Now().Add(-time.Second).Format(time.RFC3339)
		s.chatter(2)
		s.note(event.NoNode, event.Mark, "b")
		s.log(alice, "same-instant")
		s.pass(time.Second)
		for _, c := range [][3]string{
			{"2s", "3s", "2 3"}, {"-2s", "", "3 4 same-instant"}, {"-1d", "-3s", "1 2"}, {"0", "now", "1 2 3 4 same-instant"},
			{"mark:a", "mark:b", "3 4"}, {"mark:b", "", "same-instant"}, {wall, "3s", "3"}, {"", wall, "1 2"}, {"now", "", ""}, {"1h", "", ""},
		} {
			equal(t, c[0]+" to "+c[1], texts(must(s.Logs(t.Context(), &pb.Query{Start: c[0], End: c[1]})).Lines), c[2])
		}
	})
}

func TestABadQueryNamesItsMistake(t *testing.T) {
	s := newScene(t, nil, "")
	s.note(event.NoNode, event.Mark, "before")
	for _, c := range []struct {
		query *pb.Query
		kind  error
		words string
	}{
		{&pb.Query{Start: "yesterday"}, apierr.Invalid, `start is "yesterday"`},
		{&pb.Query{Start: "5s", End: "2s"}, apierr.Invalid, "before its start"},
		{&pb.Query{Start: "mark:befor"}, apierr.NotFound, `did you mean "before"`},
		{&pb.Query{Node: "West Hil"}, apierr.NotFound, `did you mean "West Hill"`},
		{&pb.Query{Type: "batery"}, apierr.Invalid, `did you mean "battery"`},
		{&pb.Query{Pattern: "("}, apierr.Invalid, "missing closing )"},
		{&pb.Query{Max: 10_001}, apierr.Limit, "at most 10000"},
		{&pb.Query{Before: 2, After: new(uint64(1))}, apierr.Invalid, "not both"},
		{&pb.Query{Direction: pb.Direction_DIRECTION_TO_APP}, apierr.Invalid, "only frames"},
	} {
		fails(t, errOf(s.Packets(t.Context(), c.query)), c.kind, c.words)
	}
}

func TestPagesInEitherDirectionAddUpToTheWindow(t *testing.T) {
	const lines = 400
	dir := t.TempDir()
	s := newScene(t, newStore(t, dir, Limits{Total: 1 << 20}), "")
	for i := range lines {
		s.chatter(1)
		if s.note(bob, event.PowerOn, ""); i%7 == 0 {
			s.Flush()
		}
	}
	s.Flush()
	equal(t, "it has several segments", len(measure(s.Path()).segments) > 4, true)
	readers := []*Recording{s.Recording, must(newStore(t, dir, Limits{}).Open("one"))}
	rapid.Check(t, func(t *rapid.T) {
		from := rapid.IntRange(0, lines+5).Draw(t, "from")
		to := rapid.IntRange(from, lines+5).Draw(t, "to")
		q := &pb.Query{
			Start: fmt.Sprint(from, "s"), End: fmt.Sprint(to, "s"), Max: rapid.Uint32Range(15, 150).Draw(t, "max"),
			Contains: rapid.SampledFrom([]string{"", "", "1", "33"}).Draw(t, "contains"),
		}
		var want, got []string
		for i := max(from, 1); i <= min(to, lines); i++ {
			if line := fmt.Sprint(i); strings.Contains(line, q.Contains) {
				want = append(want, line)
			}
		}
		r, forward := readers[rapid.IntRange(0, 1).Draw(t, "reader")], rapid.Bool().Draw(t, "forward")
		for next := uint64(0); ; {
			if q.Before = next; forward {
				q.Before, q.After = 0, &next
			}
			res := must(r.Logs(context.Background(), q))
			page := strings.Fields(texts(res.Lines))
			if res.TotalMatched != uint64(len(want)) || len(page) != min(int(q.Max), len(want)-len(got)) || len(page) == 0 && next != 0 {
				t.Fatalf("a page has %d lines of %d, after %d of %d", len(page), res.TotalMatched, len(got), len(want))
			}
			if forward {
				got = append(got, page...)
			} else {
				got = append(page, got...)
			}
			if next = res.Window.Next; next == 0 {
				break
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestAPageOfLargePacketsFitsInAMessage(t *testing.T) {
	s := newScene(t, nil, "", strings.Repeat("n", 1000))
	for range 20 {
		s.send(0, "text||x", make([]engine.Reception, 500)...)
	}
	res := must(s.Packets(t.Context(), nil))
	if size := proto.Size(res); size > 4<<20 || res.TotalMatched != 20 || res.Window.Next != res.Packets[0].Cursor {
		t.Errorf("%d of %d packets take %d bytes, and the next page is at %d", len(res.Packets), res.TotalMatched, size, res.Window.Next)
	}
	equal(t, "brief packets", len(must(s.Packets(t.Context(), &pb.Query{Brief: true})).Packets), 20)
}

func TestAQuerySeesAllThatWasObservedWhileTheSessionWritesAndTrims(t *testing.T) {
	s := newScene(t, newStore(t, t.TempDir(), Limits{Total: 4 << 20}), "")
	written := make(chan time.Duration)
	go func() {
		defer close(written)
		for range 500 {
			s.chatter(40)
			select {
			case written <- s.time():
			default:
			}
		}
	}()
	for at := range written {
		res := must(s.Logs(t.Context(), &pb.Query{Start: at.String(), End: at.String()}))
		if res.TotalMatched != 1 && !res.Window.Trimmed {
			t.Errorf("the line at %v is missing", at)
		}
	}
}

func TestATailResumesFromItsCursorAndEndsWithTheSession(t *testing.T) {
	for _, reader := range []string{"the same daemon", "another daemon"} {
		synctest.Test(t, func(t *testing.T) {
			dir := t.TempDir()
			s := newScene(t, newStore(t, dir, Limits{}), "")
			r := s.Recording
			if reader == "another daemon" {
				r = must(newStore(t, dir, Limits{}).Open("one"))
			}
			var lines []*pb.LogLine
			var cursor uint64
			tail := func(ctx context.Context, q *pb.Query, want error) {
				err := r.Tail(ctx, q, func(res *pb.TailResponse) error {
					for _, record := range res.Records {
						lines = append(lines, record.Log)
					}
					cursor = res.Cursor
					return nil
				})
				equal(t, reader+": the tail's end", err, want)
			}
			chatter := func() {
				synctest.Wait()
				s.chatter(2)
				s.log(bob, "other")
				time.Sleep(time.Second)
				synctest.Wait()
			}
			chatter()
			ctx, cancel := context.WithCancel(t.Context())
			go tail(ctx, &pb.Query{Node: "Alice"}, context.Canceled)
			chatter()
			equal(t, reader+": from now", texts(lines), "3 4")
			cancel()
			chatter()
			go tail(t.Context(), &pb.Query{Node: "Alice", After: new(cursor), Max: 1}, nil)
			chatter()
			s.chatter(1)
			s.Close(nil)
			time.Sleep(time.Second)
			synctest.Wait()
			equal(t, reader+": resumed", texts(lines), "3 4 5 6 7 8 9")
		})
	}
}

func TestATailThatFellBehindTheTrimSaysSo(t *testing.T) {
	s := newScene(t, newStore(t, t.TempDir(), Limits{Total: 1 << 20}), "")
	s.chatter(5000)
	s.Close(nil)
	var trims []bool
	equal(t, "tail", s.Tail(t.Context(), &pb.Query{After: new(uint64(3)), Max: 500}, func(res *pb.TailResponse) error {
		trims = append(trims, res.Trimmed)
		return nil
	}), nil)
	equal(t, "trimmed", fmt.Sprint(trims[:2]), "[true false]")
	fails(t, s.Tail(t.Context(), &pb.Query{After: new(uint64(5001))}, nil), apierr.Invalid, "past the end")
}

func TestWaitRunsAPausedSessionUpToItsDeadline(t *testing.T) {
	s := newScene(t, nil, "")
	nudge := func(_ context.Context, span time.Duration) (bool, error) {
		before := s.time()
		if s.pass(span); before < 7*time.Second && s.time() >= 7*time.Second {
			s.log(bob, "there")
		}
		return true, nil
	}
	wait := func(timeout time.Duration, after uint64) (*pb.Record, error) {
		return s.Wait(t.Context(), &pb.WaitRequest{Contains: "there", Timeout: durationpb.New(timeout), After: after}, nudge)
	}
	fails(t, errOf(wait(5*time.Second, 0)), apierr.Timeout, "within 5s")
	equal(t, "the clock", s.time(), 5*time.Second)
	found := must(wait(time.Hour, 0)).Log
	equal(t, "it stops near the match", s.time() < 7200*time.Millisecond, true)
	equal(t, "a match that is there already", must(wait(0, 0)).Log.Cursor, found.Cursor)
	s.Close(nil)
	fails(t, errOf(wait(time.Hour, found.Cursor)), apierr.NotFound, "has ended")
}

func TestWaitFollowsAClockThatRunsByItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene(t, nil, "")
		time.AfterFunc(time.Second, func() { s.chatter(1) })
		equal(t, "line", must(s.Wait(t.Context(), nil, nil)).Log.Cursor, 1)
		time.AfterFunc(time.Second, func() { s.pass(time.Minute) })
		fails(t, errOf(s.Wait(t.Context(), &pb.WaitRequest{After: 1}, nil)), apierr.Timeout, "within 30s")
	})
}

func TestTelemetryHasBucketMeansAndASlope(t *testing.T) {
	s := newScene(t, nil, "")
	for i := range 120 {
		reading := fmt.Sprint("battery||", 4-float64(i)/1000)
		s.send(bob, reading, heard(west))
		s.relay(west, reading, lost(bob, engine.TooWeak, 0))
	}
	s.send(alice, "battery||NaN")
	res := must(s.Telemetry(t.Context(), &pb.TelemetryRequest{End: "240s", MaxPoints: 2}))
	equal(t, "series", len(must(s.Telemetry(t.Context(), nil)).Series), 1)
	b := res.Series[0]
	equal(t, "battery", fmt.Sprintf("%s %s %d %.3f %.3f %.4f", b.Node, b.Field, b.Samples, b.Min, b.Max, b.SlopePerMin), "Bob battery_v 120 3.881 4.000 -0.0300")
	equal(t, "points", fmt.Sprintf("%d %v %.4f %.4f", len(b.Points), b.Points[0].At.AsDuration(), b.Points[0].Value, b.Points[1].Value), "2 1m0s 3.9705 3.9105")

	signal := must(s.Telemetry(t.Context(), &pb.TelemetryRequest{Field: "snr_db"})).Series
	equal(t, "signal", fmt.Sprintln(len(signal), signal[0].Node, signal[0].Max, signal[0].SlopePerMin), "1 West Hill 6 0\n")
	fails(t, errOf(s.Telemetry(t.Context(), &pb.TelemetryRequest{Field: "battery"})), apierr.NotFound, `"battery_v"`)
}

func TestTheTimelineAndTheMeshCountWhatHappened(t *testing.T) {
	s := newScene(t, nil, "")
	playJourney(s)
	s.note(carol, event.Removed, "")
	s.move(bob, 56, 0)
	line := must(s.Timeline(t.Context(), &pb.TimelineRequest{Buckets: 2}))
	want := &pb.TimelineResponse_Bucket{
		At: durationpb.New(0), Transmissions: 6, Airtime: durationpb.New(3 * time.Second), Receptions: 7, TooWeak: 1, Collided: 2, MessagesSent: 1, MessagesDelivered: 1,
	}
	if !proto.Equal(line.Total, want) || len(line.Buckets) != 2 || line.Buckets[0].Transmissions != 2 {
		t.Errorf("got %v", line)
	}
	mesh := must(s.Describe(t.Context()))
	var got []string
	for _, n := range mesh.Nodes {
		got = append(got, fmt.Sprintf("%s %d/%d %g", n.Name, n.Transmissions, n.Receptions, n.GetLat()))
	}
	for _, l := range mesh.Links {
		got = append(got, l.From[:1]+">"+l.To[:1])
	}
	equal(t, "mesh", strings.Join(got, ", "), "Alice 1/1 0, East Hill 1/2 0, West Hill 2/2 0, Bob 1/2 56, A>E, E>A, E>W, W>E")
}
