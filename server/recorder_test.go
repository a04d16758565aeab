package server_test

import (
	"bufio"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/internal/home"
	"github.com/meshbenchd/meshbench/internal/testenv"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server"
)

// answer returns a function that gives the reply of a call, or fails the test with its error.
func answer[T any](reply T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return reply
	}
}

func recordedSession(t testing.TB, options ...meshbench.Option) *meshbench.Workbench {
	return benchtest.Open(t, newDaemon(t), options...)
}

func runFor(t testing.TB, wb *meshbench.Workbench, d time.Duration) {
	t.Helper()
	answer(wb, wb.Advance(t.Context(), d))(t)
}

// scrapeSession returns a session's series, by their names and labels without the session's.
func scrapeSession(t *testing.T, base, id string) map[string]float64 {
	res := answer(http.Get(base + "/metrics"))(t) //nolint:bodyclose // on the next line
	defer res.Body.Close()
	series, label := map[string]float64{}, `session="`+id+`"`
	for lines := bufio.NewScanner(res.Body); lines.Scan(); {
		if line, space := lines.Text(), strings.LastIndex(lines.Text(), " "); strings.Contains(line, label) {
			name := strings.NewReplacer("{"+label+"}", "", ","+label, "", "meshbench_", "").Replace(line[:space])
			series[name] = answer(strconv.ParseFloat(line[space+1:], 64))(t)
		}
	}
	return series
}

func TestTheMetricsTheRecordingAndTheCountsAgreeExactly(t *testing.T) {
	daemon := answer(server.Start(server.Config{Home: home.Dir(t.TempDir()), Private: true, HTTP: "127.0.0.1:0"}))(t)
	t.Cleanup(func() { daemon.Close() })
	client := answer(meshbench.Dial(daemon.Addr()))(t)
	t.Cleanup(func() { client.Close() })
	agree := func(t *testing.T, fixture, firmware, switchOff string) {
		ctx, wb := t.Context(), benchtest.Open(t, client, meshbench.Fixture(fixture), meshbench.Firmware(firmware))
		runFor(t, wb, 150*time.Second)
		answer(wb, wb.Node(switchOff).PowerOff(ctx))(t)
		runFor(t, wb, 150*time.Second)
		counts, metrics := answer(wb.Describe(ctx))(t).Counts, scrapeSession(t, daemon.HTTP(), wb.ID())
		answer(wb, wb.Close())(t)
		if left := scrapeSession(t, daemon.HTTP(), wb.ID()); len(left) > 0 {
			t.Errorf("series outlive their session: %v", left)
		}
		past := client.In(wb.ID()).Recorder
		recorded := answer(past.Timeline(ctx, &pb.TimelineRequest{}))(t).Total
		for name, pair := range map[string][2]uint64{
			"transmissions_total":                      {counts.Transmissions, recorded.Transmissions},
			`receptions_total{outcome="received"}`:     {counts.Receptions, recorded.Receptions},
			`receptions_total{outcome="too_weak"}`:     {counts.TooWeak, recorded.TooWeak},
			`receptions_total{outcome="collided"}`:     {counts.Collided, recorded.Collided},
			`receptions_total{outcome="transmitting"}`: {counts.Transmitting, recorded.Transmitting},
			`receptions_total{outcome="powered_off"}`:  {counts.PoweredOff, recorded.PoweredOff},
			`receptions_total{outcome="faulted"}`:      {counts.Faulted, recorded.Faulted},
			"messages_sent_total":                      {counts.MessagesSent, recorded.MessagesSent},
			"messages_delivered_total":                 {counts.MessagesDelivered, recorded.MessagesDelivered},
			"messages_acked_total":                     {counts.MessagesAcked, recorded.MessagesAcked},
		} {
			if metric, there := metrics[name]; !there || pair[0] != pair[1] || float64(pair[0]) != metric {
				t.Errorf("%s: counted %d, recorded %d, scraped %v", name, pair[0], pair[1], metric)
			}
		}
		airtime := counts.Airtime.AsDuration()
		if airtime != recorded.Airtime.AsDuration() || airtime.Seconds() != metrics["airtime_seconds_total"] ||
			answer(past.Packets(ctx, &pb.Query{Max: 1}))(t).TotalMatched != counts.Transmissions || counts.MessagesDelivered == 0 {
			t.Errorf("counted %v\nrecorded %v\nscraped %v", counts, recorded, metrics)
		}
	}
	testenv.EachFirmware(t, func(t *testing.T, firmware string) { agree(t, "fife-strict", firmware, "Largo Law") })
	t.Run("meshtastic", func(t *testing.T) { agree(t, "meshtastic-town", "builtin", "Water Tower") })
}

func TestAMarkedMessageIsWaitedForDecodedAndTraced(t *testing.T) {
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		ctx, wb := t.Context(), recordedSession(t, meshbench.Fixture("line"), meshbench.Firmware(firmware), meshbench.Paused())
		runFor(t, wb, 45*time.Second)
		mark := answer(wb.Recorder.Mark(ctx, &pb.MarkRequest{Name: "mine"}))(t)
		answer(wb, wb.Node("Alice").Post(ctx, "", "needle"))(t)
		got := answer(wb.Recorder.Wait(ctx, &pb.WaitRequest{Node: "Bob", Contains: "needle", After: mark.Cursor}))(t).GetPacket()
		decoded := fmt.Sprintf("%s %s %s %s %q %s", got.GetType(), got.GetRoute(), got.GetChannel(), got.GetRegion(), got.GetPath(), got.GetText())
		if want := `group_text flood Public sco ["East Hill" "West Hill"] needle`; decoded != want {
			t.Errorf("got %s, want %s", decoded, want)
		}
		if since := answer(wb.Recorder.Packets(ctx, &pb.Query{Start: "mark:mine"}))(t); since.TotalMatched != 3 {
			t.Errorf("since the mark: %v", since)
		}

		answer(wb, wb.Node("West Hill").PowerOff(ctx))(t)
		answer(wb, wb.Node("Alice").Send(ctx, "Bob", "never"))(t)
		_, err := wb.Recorder.Wait(ctx, &pb.WaitRequest{Node: "Bob", Contains: "never", Timeout: durationpb.New(10 * time.Second)})
		if !errors.Is(err, meshbench.ErrTimeout) {
			t.Errorf("waiting in vain: %v", err)
		}
		trace := answer(wb.Recorder.Trace(ctx, &pb.TraceRequest{Text: "never"}))(t).Text
		if !strings.Contains(trace, "West Hill: missed: it was switched off") || !strings.Contains(trace, "did not reach Bob") {
			t.Error(trace)
		}
	})
}

func TestATraceNamesTheRepeaterThatLacksTheRegion(t *testing.T) {
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		mesh := meshbench.NewMesh("scoped").Companion("Alice", "Bob").Repeater("Hill").Chain(8, "Alice", "Hill", "Bob")
		mesh.Nodes[0].Scope = "sco"
		wb := recordedSession(t, meshbench.Definition(mesh.Fixture), meshbench.Firmware(firmware))
		answer(wb, wb.Node("Alice").Post(t.Context(), "", "scoped"))(t)
		runFor(t, wb, time.Minute)
		step := answer(wb.Recorder.Trace(t.Context(), &pb.TraceRequest{Text: "scoped"}))(t).Journeys[0].Hops[0].Steps[0]
		if step.Fate != pb.Fate_FATE_NOT_FORWARDED || !strings.Contains(step.Reason, "sco") {
			t.Error(step)
		}
	})
}

func TestAnAppsFramesAreTailedInBothDirections(t *testing.T) {
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		ctx, wb := t.Context(), recordedSession(t, meshbench.Fixture("pair"), meshbench.Firmware(firmware))
		tail := answer(wb.Recorder.Tail(ctx, &pb.Query{Type: "attach|app_start|self_info"}))(t)
		answer(tail.Recv())(t)
		app := answer(net.Dial("tcp", answer(wb.Node("Alice").Serve(ctx))(t)))(t)
		defer app.Close()
		const appStart = "3c09000100000000000000" + "78"
		answer(app.Write(answer(hex.DecodeString(appStart))(t)))(t)
		var got []*pb.Record
		for len(got) < 3 {
			got = append(got, answer(tail.Recv())(t).Records...)
		}
		if got[0].GetEvent().GetNode() != "Alice" || got[1].GetFrame().GetHex() != appStart || got[1].Frame.Direction != pb.Direction_DIRECTION_TO_NODE ||
			got[2].GetFrame().GetDirection() != pb.Direction_DIRECTION_TO_APP || !strings.Contains(got[2].String(), `value:"Alice"`) {
			t.Error(got)
		}
	})
}

func TestConsoleOutputIsRecorded(t *testing.T) {
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		wb := recordedSession(t, meshbench.Fixture("line"), meshbench.Firmware(firmware))
		answer(wb.Node("East Hill").Console().Ask(t.Context(), "get name", 0))(t)
		if logs := answer(wb.Recorder.Logs(t.Context(), &pb.Query{Node: "East Hill", Pattern: "> East Hill$"}))(t); logs.TotalMatched != 1 {
			t.Error(answer(wb.Recorder.Logs(t.Context(), &pb.Query{}))(t))
		}
	})
}
