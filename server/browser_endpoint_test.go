package server_test

import (
	"bytes"
	"io"
	"net/http"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/testapp"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// delivered counts the recorded frames of a type that reached their end.
func (m mesh) delivered(frameType string) (count int) {
	page, err := m.Recorder.Frames(m.t.Context(), &pb.Query{Type: frameType})
	ok(m.t, err)
	for _, frame := range page.GetFrames() {
		if frame.GetFate() == pb.FrameFate_FRAME_FATE_DELIVERED {
			count++
		}
	}
	return count
}

func TestAnAppOverWebSocketMeetsFaultsAndIsRecordedAndReplayed(t *testing.T) {
	t.Parallel()
	daemon := newDaemon(t)
	m := openIn(t, daemon, yaml(t, quiet), meshbench.Firmware("builtin"), meshbench.Live(), meshbench.Speed(20))
	addr := m.call("bench.serve", `{"kind":"ws"}`)["addr"].(string)
	dial := func() *testapp.App {
		var conn testapp.Conn
		testenv.Eventually(t, "the endpoint", func() bool {
			var err error
			conn, err = testapp.WebSocket(addr)
			return err == nil
		})
		return testapp.Over(t, conn)
	}
	m.call("bench.fault", `{"kind":"split"}`)
	for _, fault := range []string{`{"kind":"unplug","duration":"1s"}`, `{"kind":"reboot"}`, `{"kind":"reset"}`} {
		app := dial()
		if name := app.Self().Name; name != "Alice" {
			t.Fatalf("the node is %q", name)
		}
		m.call("bench.fault", fault)
		app.AwaitHangUp()
	}
	if got := m.delivered("self_info"); got != 3 {
		t.Errorf("%v replies were recorded", got)
	}
	ok(t, m.Close())
	sameAgain(t, daemon, m.ID())
}

func TestAnAppOverHTTPMeetsFaultsAndIsRecordedAndReplayed(t *testing.T) {
	t.Parallel()
	daemon := newDaemon(t)
	fixture := yaml(t, "protocol: meshtastic"+quiet)
	m := openIn(t, daemon, fixture, meshbench.Firmware("builtin"), meshbench.Live(), meshbench.Paused())
	addr := m.call("bench.serve", `{"kind":"http"}`)["addr"].(string)
	request := func(method, path string, body []byte) []byte {
		req, err := http.NewRequestWithContext(t.Context(), method, addr+"/api/v1/"+path, bytes.NewReader(body))
		ok(t, err)
		reply, err := http.DefaultClient.Do(req)
		ok(t, err)
		defer reply.Body.Close()
		data, err := io.ReadAll(reply.Body)
		ok(t, err)
		return data
	}
	m.call("bench.fault", `{"kind":"latency","delay":"30s"}`)
	request(http.MethodPut, "toradio", wire.Marshal(&mt.ToRadio{Frame: &mt.ToRadio_WantConfigId{WantConfigId: 7}}))
	testenv.Eventually(t, "the end of the handshake", func() bool {
		m.advance(time.Second)
		var frame mt.FromRadio
		ok(t, proto.Unmarshal(request(http.MethodGet, "fromradio", nil), &frame))
		if now := m.about().GetNow().AsDuration(); frame.Frame != nil && now < 30*time.Second {
			t.Fatalf("%v came at %v, past the fault", &frame, now)
		}
		return frame.GetConfigCompleteId() == 7
	})
	if got := m.delivered("want_config_id"); got != 1 {
		t.Errorf("%v requests were recorded", got)
	}
	ok(t, m.Close())
	sameAgain(t, daemon, m.ID())
}

func TestAnOptionOfAnotherTransportIsRefused(t *testing.T) {
	t.Parallel()
	m := open(t, yaml(t, quiet), meshbench.Firmware("builtin"))
	for params, want := range map[string]string{
		`{"kind":"tcp","allow_origins":["https://a.test"]}`: "allow-origin is for ws, http endpoints, not for tcp",
		`{"kind":"ws","mdns":true}`:                         "mdns is for tcp endpoints, not for ws",
		`{"kind":"serial","listen":":0"}`:                   "listen is for tcp, ws, http endpoints, not for serial",
		`{"kind":"ws","allow_origins":["*"]}`:               `"*" is not an origin`,
	} {
		_, err := m.try("bench.serve", params)
		refused(t, err, meshbench.ErrInvalid, want)
	}
}
