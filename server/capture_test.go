package server_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// capturedAdverts returns a capture with an advert at each of those seconds, and the packets.
func capturedAdverts(seconds ...int) (text string, packets [][]byte) {
	for i, second := range seconds {
		name := fmt.Sprint("Real ", i)
		id, _ := wire.IdentityOf(0, &pb.Node{Name: name})
		advert := wire.SignAdvert(&id, 1, wire.AdvertData{Type: wire.NodeRepeater, Name: name}.Encode())
		p := wire.Packet{Type: wire.TypeAdvert, Payload: advert}.Flooded(wire.RegionKeyOf(""), 0)
		packets = append(packets, p.Encode())
		text += fmt.Sprintf(`{"origin": "Roof", "timestamp": %d, "raw": "%X", "SNR": "-%d.25", "RSSI": "-11%d"}`+"\n",
			1_780_000_000+second, p.Encode(), i, i)
	}
	return text, packets
}

func (m mesh) wantPlayed(want uint64) {
	m.t.Helper()
	state, err := m.Load.Progress(m.t.Context(), &pb.ProgressRequest{})
	if err != nil || state.GetPacketsSent() != want {
		m.t.Fatalf("got %v, %v; want %d packets played", state, err, want)
	}
}

func TestACaptureReachesAReadyAppAtItsPaceAndReplays(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, firmware meshbench.Option) {
		daemon := newDaemon(t)
		m := openIn(t, daemon, firmware, yaml(t, "ready: {frame: app_start}\nnodes: [{name: Alice, role: companion}]"))
		text, packets := capturedAdverts(0, 0, 30)
		state, err := m.Load.PlayCapture(t.Context(), &pb.PlayCaptureRequest{Text: text})
		ok(t, err)
		app := m.attach("Alice")
		ok(t, m.Pace(t.Context(), 0))
		m.advance(time.Minute)
		m.wantPlayed(0)
		app.Send(append([]byte{byte(wire.CmdAppStart)}, "       test"...))
		testenv.Eventually(t, "the app", func() bool { return m.state("Alice").GetEndpoint().GetReady() })
		m.advance(29 * time.Second)
		m.wantPlayed(2)
		m.advance(2 * time.Second)
		m.wantPlayed(3)
		for i, packet := range packets {
			want := append([]byte{byte(-4*i - 1), byte(-110 - i)}, packet...) // the SNR is in quarters
			if strings.Contains(fmt.Sprint(state.GetWarnings()), "the same SNR") {
				want = packet
			}
			if got := app.Await(wire.PushLogRXData); !bytes.HasSuffix(got, want) {
				t.Errorf("packet %d: got %x, want %x", i, got, want)
			}
		}
		ok(t, m.Close())
		sameAgain(t, daemon, m.ID())
	})
}

func TestACaptureGoesOnWhileItsNodeIsOffUntilItIsStopped(t *testing.T) {
	t.Parallel()
	m := open(t, yaml(t, "nodes: [{name: Alice, role: companion}]\nfaults: [{kind: power_cut, node: Alice, at: 1s, duration: 2s}]"))
	text, _ := capturedAdverts(0, 20, 200, 400)
	_, err := m.Load.PlayCapture(t.Context(), &pb.PlayCaptureRequest{Data: []byte(text), AtOnce: true, Speed: 10})
	ok(t, err)
	m.advance(30 * time.Second)
	m.wantPlayed(2)
	if state, err := m.Load.Stop(t.Context(), &pb.StopRequest{}); err != nil || state.GetPlaying() {
		t.Errorf("got %v, %v", state, err)
	}
	m.advance(time.Minute)
	m.wantPlayed(2)
}

func TestACaptureThatCannotBePlayedIsRefused(t *testing.T) {
	t.Parallel()
	m := open(t, yaml(t, "nodes: [{name: Alice, role: companion}]"))
	for params, want := range map[string]string{
		`{}`:                  "one of text, data and packets",
		`{"text": "lat,lon"}`: "no captured packets",
		`{"packets": [{"data": "11"}], "speed": -1}`:                "speed is -1",
		`{"packets": [{"data": "11", "at": "2s"}, {"data": "11"}]}`: "oldest first",
		`{"packets": [{"at": "2s"}]}`:                               "has 0 bytes",
		`{"packets": [{"data": "11", "snr_db": 99}]}`:               "snr_db",
	} {
		_, err := m.try("load.play_capture", params)
		refused(t, err, apierr.Invalid, want)
	}
	other := open(t, yaml(t, "protocol: meshtastic\nnodes: [{name: Alice, role: companion}]"))
	_, err := other.try("load.play_capture", `{"packets": [{"data": "11"}]}`)
	refused(t, err, apierr.Unsupported, "MeshCore packets")
}
