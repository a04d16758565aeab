package metrics

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

func page(t *testing.T, r *Registry) string {
	t.Helper()
	res := httptest.NewRecorder()
	r.ServeHTTP(res, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	if res.Code != http.StatusOK {
		t.Fatal(res.Body)
	}
	return res.Body.String()
}

func shows(t *testing.T, r *Registry, lines ...string) {
	t.Helper()
	got := page(t, r)
	for _, line := range lines {
		if !strings.Contains(got, "\nmeshbench_"+line+"\n") {
			t.Errorf("no line %s", line)
		}
	}
}

func start(r *Registry, names ...string) *Session {
	s := r.Session(&pb.Origin{Session: "s"}, func() State { return State{Now: 10 * time.Second, Lag: time.Second / 2} })
	for i, name := range names {
		s.Observe(&event.Event{Kind: event.Joined, Node: int32(i), Spec: &pb.Node{Name: name}})
	}
	return s
}

func transmission(from int32, start, end time.Duration, got ...engine.Reception) *event.Event {
	return &event.Event{Kind: event.Transmitted, At: end, Node: from, Transmission: &engine.Transmission{From: from, Start: start, End: end, Receptions: got}}
}

func note(s *Session, node int32, notes ...event.Note) {
	for _, n := range notes {
		s.Observe(&event.Event{Kind: event.Noted, Node: node, Note: n})
	}
}

func TestASessionsEventsBecomeSeriesThatEndWithIt(t *testing.T) {
	r := New("test")
	s := start(r, "A", "B", "C \"x\"\n")
	s.Observe(transmission(0, 0, 2*time.Second, engine.Reception{Station: 1, Outcome: engine.Collided}, engine.Reception{Station: 2, Outcome: engine.TooWeak}))
	s.Observe(transmission(2, time.Second, 4*time.Second, engine.Reception{Station: 1}))
	s.Observe(&event.Event{Kind: event.MessageSent})
	s.Observe(&event.Event{Kind: event.MessageDelivered, At: 4 * time.Second, Message: &event.Message{SentAt: time.Second, Hops: 2}})
	note(s, 0, event.Attached, event.Attached, event.Restarted)
	note(s, 1, event.Attached, event.Dropped, event.Detached, event.Failed)
	note(s, event.NoNode, event.Fault)
	shows(t, r, "sessions 1",
		`airtime_seconds_total{session="s"} 5`, `transmissions_total{session="s"} 2`,
		`receptions_total{outcome="received",session="s"} 1`, `receptions_total{outcome="collided",session="s"} 1`, `receptions_total{outcome="faulted",session="s"} 0`,
		`messages_sent_total{session="s"} 1`, `messages_delivered_total{session="s"} 1`,
		`message_latency_seconds_bucket{session="s",le="2"} 0`, `message_latency_seconds_bucket{session="s",le="3"} 1`, `message_hops_sum{session="s"} 2`,
		`duty_cycle_ratio{session="s"} 0.3`, `channel_use_ratio{session="s"} 0.4`, `node_channel_busy_seconds_total{node="C \"x\"\n",session="s"} 3`,
		`attached_clients{session="s"} 1`, `node_restarts_total{session="s"} 1`, `node_failures_total{session="s"} 1`, `faults_total{session="s"} 1`,
		`simulated_seconds_total{session="s"} 10`, `lag_seconds{session="s"} 0.5`)

	s.Close()
	if got := page(t, r); strings.Contains(got, `session="s"`) {
		t.Errorf("series outlive their session:\n%s", got)
	}
}

func TestOnlyTheBusiestNodesHaveSeriesAndTheTotalsCountAll(t *testing.T) {
	r, names := New("test"), make([]string, 1000)
	for i := range names {
		names[i] = fmt.Sprint(i)
	}
	s := start(r, names...)
	for i := range int32(1000) {
		s.Observe(transmission(i, 0, time.Duration(i)*time.Millisecond))
	}
	shows(t, r, `transmissions_total{session="s"} 1000`, `node_airtime_seconds_total{node="999",session="s"} 0.999`)
	if n := strings.Count(page(t, r), "\nmeshbench_node_airtime_seconds_total{"); n != MaxNodes {
		t.Errorf("%d nodes have series", n)
	}
}

func TestANodeMayTakeTheNameOfOneThatWasRemoved(t *testing.T) {
	r := New("test")
	note(start(r, "A", "A"), 0, event.Removed)
	shows(t, r, `nodes{session="s"} 1`)
}

func TestBusyTimeIsTheUnionUnlessAPacketSpansTwoGaps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var b busy
		var covered [400]bool
		end, exact := 0, true
		for range rapid.IntRange(1, 20).Draw(t, "packets") {
			end += rapid.IntRange(1, 19).Draw(t, "step")
			start := max(end-rapid.IntRange(1, 25).Draw(t, "length"), 0)
			exact = exact && time.Duration(start) >= b.gapStart
			b.add(time.Duration(start), time.Duration(end))
			for i := start; i < end; i++ {
				covered[i] = true
			}
		}
		var union time.Duration
		for _, c := range covered {
			union += time.Duration(number(c))
		}
		if b.total > union || exact && b.total != union {
			t.Fatalf("busy for %d of %d", b.total, union)
		}
	})
}

func TestCallsAreCountedByMethodAndCode(t *testing.T) {
	r := New("test")
	_, _ = r.UnaryInterceptor(t.Context(), nil, &grpc.UnaryServerInfo{FullMethod: pb.Bench_Serve_FullMethodName}, func(context.Context, any) (any, error) {
		return nil, apierr.ToStatus(apierr.NotFound.Errorf("no such node"))
	})
	_ = r.StreamInterceptor(nil, nil, &grpc.StreamServerInfo{FullMethod: pb.Recorder_Tail_FullMethodName}, func(any, grpc.ServerStream) error {
		shows(t, r, `grpc_streams{method="Recorder/Tail"} 1`)
		return nil
	})
	shows(t, r, `grpc_requests_total{code="not_found",method="Bench/Serve"} 1`, `grpc_request_duration_seconds_count{method="Bench/Serve"} 1`,
		`grpc_requests_total{code="ok",method="Recorder/Tail"} 1`, `grpc_streams{method="Recorder/Tail"} 0`)

	start(r, "A")
	promtool := exec.CommandContext(t.Context(), testenv.Tool(t, "promtool"), "check", "metrics")
	promtool.Stdin = strings.NewReader(page(t, r))
	if out, err := promtool.CombinedOutput(); err != nil {
		t.Errorf("promtool: %v\n%s", err, out)
	}
}

func BenchmarkObserve(b *testing.B) {
	const receivers = 25
	s, e := start(New("test"), make([]string, receivers)...), transmission(0, 0, 0, make([]engine.Reception, receivers)...)
	for i := range e.Transmission.Receptions {
		e.Transmission.Receptions[i].Station = int32(i)
	}
	for b.Loop() {
		e.Transmission.Start, e.Transmission.End = e.Transmission.End+1, e.Transmission.End+2
		s.Observe(e)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*receivers), "ns/reception")
}
