package apps

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func wantRate(t testing.TB, what string, got, want float64) {
	t.Helper()
	if math.Abs(got/want-1) > 0.01 {
		t.Errorf("%s: %g packets a second, want %g within 1%%", what, got, want)
	}
}

// stress plays conference-stress into the Python library, and returns what that printed.
func stress(w town, packets uint32) string {
	addr := w.serve("Alice", overTCP)
	must(w.Load.Play(w.t.Context(), &pb.PlayRequest{Preset: "conference-stress", Packets: packets}))
	return expect(w.t, testenv.Python(w.t, "testdata/library.py", "count", addr, fmt.Sprint(packets)),
		"nodes 1609\n", fmt.Sprint("ids ", packets, "\n"), "each second 140 140\n")
}

func TestConferenceStressHoldsItsRateIntoThePythonLibrary(t *testing.T) {
	t.Parallel()
	w := quietTown(t, meshbench.Speed(20))
	stress(w, 2800)
	wantRate(t, "achieved", w.progress().GetAchievedRate(), 140)
}

// drain reads a stream of packets to its end, and returns how many each second of the node's clock had.
func drain(w town, rate float64, packets uint32) (perSecond map[uint32]int, wall time.Duration) {
	a := dial(w.t, w.serve("Alice", overTCP))
	must(w.Load.Play(w.t.Context(), &pb.PlayRequest{Preset: "conference-stress", Packets: packets, Rate: rate}))
	a.handshake(1)
	perSecond, began := map[uint32]int{}, time.Now()
	a.until(func(m *mt.FromRadio) bool {
		if p := m.GetPacket(); p.GetTransportMechanism() == wire.OverLoRa {
			perSecond[p.RxTime]++
			packets--
		}
		return packets == 0
	})
	return perSecond, time.Since(began)
}

func TestFiveThousandPacketsASecondAllReachAClient(t *testing.T) {
	t.Parallel()
	w := quietTown(t, meshbench.Speed(4))
	perSecond, _ := drain(w, 5000, 20_000)
	whole := 0
	for second, count := range perSecond {
		if perSecond[second-1] > 0 && perSecond[second+1] > 0 {
			whole++
			wantRate(t, "in one second", float64(count), 5000)
		}
	}
	if state := w.progress(); whole < 2 || state.GetPlaying() || state.GetWallRate() <= 0 {
		t.Errorf("%d whole seconds; %v", whole, state)
	}
}

func TestPytakReceivesTheSquadAndIsHeardAcrossTheMesh(t *testing.T) {
	t.Parallel()
	for _, format := range []pb.TakFormat{pb.TakFormat_TAK_FORMAT_V1, pb.TakFormat_TAK_FORMAT_V2} {
		t.Run(format.String(), func(t *testing.T) {
			w, ctx := quietTown(t, meshbench.Speed(20)), t.Context()
			bob := dial(t, w.serve("Bob", overTCP))
			bob.handshake(1)
			must(w.Load.Squad(ctx, &pb.SquadRequest{Node: "Alice", Members: 3, Format: format, ChatEvery: durationpb.New(5 * time.Second)}))
			addr := must(w.Load.Bridge(ctx, &pb.BridgeRequest{Node: "Alice", Format: format})).GetCotAddr()

			client, out := testenv.Python(t, "testdata/tak.py", addr), &strings.Builder{}
			client.Stdout, client.Stderr = out, out
			stdin := must(client.StdinPipe())
			check(t, client.Start())
			bob.until(func(m *mt.FromRadio) bool {
				return strings.Contains(string(m.GetPacket().GetDecoded().GetPayload()), "PYTAK")
			})
			stdin.Close()
			const want = "a-f-G-U-C ALPHA-1 Cyan\na-f-G-U-C ALPHA-2 Cyan\na-f-G-U-C ALPHA-3 Cyan\nchat True\n"
			if err := client.Wait(); err != nil || !strings.Contains(out.String(), want) {
				t.Errorf("%v:\n%s", err, out)
			}
			if state := must(w.Load.Progress(ctx, &pb.ProgressRequest{Node: "Alice"})); state.GetCotEventsIn() != 1 || state.GetCotRefused() != 0 {
				t.Errorf("got %v", state)
			}
		})
	}
}

func TestARunWithLoadAndACoTClientReplaysExactlyAndItsRecordingCanBePlayed(t *testing.T) {
	t.Parallel()
	w, ctx := quietTown(t, meshbench.Speed(50)), t.Context()
	a := dial(t, w.serve("Alice", overTCP))
	a.handshake(1)
	must(w.Load.Populate(ctx, &pb.PopulateRequest{Nodes: 20}))
	must(w.Load.Squad(ctx, &pb.SquadRequest{}))
	must(w.Load.Play(ctx, &pb.PlayRequest{Rate: 20, Loop: true}))
	cot := dial(t, must(w.Load.Bridge(ctx, &pb.BridgeRequest{})).GetCotAddr())
	must(cot.Write([]byte(`<event uid="me" type="a-f-G"><point lat="1" lon="2"/></event>`)))
	id := must(w.Load.Inject(ctx, &pb.InjectRequest{Kind: &pb.InjectRequest_Text_{Text: &pb.InjectRequest_Text{Text: "keep this"}}})).GetIds()[0]
	a.until(func(m *mt.FromRadio) bool { return m.GetPacket().GetId() == id })
	testenv.Eventually(t, "the event on air", func() bool { return must(w.Recorder.Packets(ctx, &pb.Query{Type: "tak"})).GetTotalMatched() > 1 })
	must(w.Load.Stop(ctx, &pb.StopRequest{}))
	must(w.Bench.End(ctx, &pb.EndRequest{}))

	next := town{benchtest.Open(t, w.daemon, meshbench.Fixture("meshtastic-town"), meshbench.Seed(2), meshbench.Speed(50)), t, w.daemon}
	b := dial(t, next.serve("Bob", overTCP))
	b.handshake(1)
	must(next.Load.Play(ctx, &pb.PlayRequest{Recording: w.ID(), Rate: 1000}))
	b.until(func(m *mt.FromRadio) bool { return string(m.GetPacket().GetDecoded().GetPayload()) == "keep this" })
	must(next.Bench.End(ctx, &pb.EndRequest{}))

	for _, recording := range []string{w.ID(), next.ID()} {
		replay, verdict, err := workflows.Replay(ctx, w.daemon, &pb.SessionSpec{Replay: &pb.Replay{Recording: recording}})
		if check(t, err); !verdict.GetSame() {
			t.Errorf("the replay differs: %v", verdict)
		}
		check(t, replay.Close())
	}
}

func TestTheCoTServerKeepsItsPortThroughABadRequestAndGivesItUpAtTheEnd(t *testing.T) {
	t.Parallel()
	w, ctx := quietTown(t), t.Context()
	addr := must(w.Load.Bridge(ctx, &pb.BridgeRequest{})).GetCotAddr()
	if _, err := w.Load.Bridge(ctx, &pb.BridgeRequest{Listen: ":0", Dictionary: []byte("junk")}); !errors.Is(err, apierr.Invalid) {
		t.Errorf("a bad dictionary: %v", err)
	}
	if _, err := w.Load.Bridge(ctx, &pb.BridgeRequest{Node: "Bob", Listen: addr}); !errors.Is(err, apierr.InUse) {
		t.Errorf("a port in use: %v", err)
	}
	client := dial(t, must(w.Load.Bridge(ctx, &pb.BridgeRequest{Listen: addr})).GetCotAddr())
	testenv.Eventually(t, "the client's slot", func() bool { return w.progress().GetCotClients() == 1 })
	must(w.Bench.End(ctx, &pb.EndRequest{}))
	client.until(func(*mt.FromRadio) bool { return false })
	must(quietTown(t).Load.Bridge(ctx, &pb.BridgeRequest{Listen: addr}))
}

// BenchmarkWallRate reports the rate at the client by the wall clock, over the rate that was asked for.
func BenchmarkWallRate(b *testing.B) {
	b.Run("conference-stress into PyPI meshtastic", func(b *testing.B) {
		var rate float64
		for b.Loop() {
			_, figure, _ := strings.Cut(stress(quietTown(b), 4200), "wall rate ")
			must(fmt.Sscan(figure, &rate))
		}
		b.ReportMetric(rate/140, "of-target")
	})
	for _, rate := range []uint32{5000, 40_000} {
		b.Run(fmt.Sprint(rate, " a second into a socket"), func(b *testing.B) {
			var wall time.Duration
			for b.Loop() {
				_, wall = drain(quietTown(b), float64(rate), 5*rate)
			}
			b.ReportMetric(5/wall.Seconds(), "of-target")
		})
	}
}
