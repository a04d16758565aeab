package ws_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"go.uber.org/goleak"

	"github.com/meshbenchd/meshbench/transports"
	"github.com/meshbenchd/meshbench/transports/transporttest"
	"github.com/meshbenchd/meshbench/transports/ws"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func serve(t *testing.T) (transports.Endpoint, *transporttest.Log) {
	return transporttest.Serve(t, ws.Transport, transports.Device{Name: "Alice", GATT: &transports.GATT{}})
}

func dial(t *testing.T, addr, origin string) (*websocket.Conn, error) {
	options := &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {origin}}}
	socket, _, err := websocket.Dial(t.Context(), addr, options) //nolint:bodyclose // the socket owns it
	if err == nil {
		t.Cleanup(func() { _ = socket.CloseNow() })
	}
	return socket, err
}

func connect(t *testing.T, addr string) *websocket.Conn {
	t.Helper()
	socket, err := dial(t, addr, "http://localhost:3000")
	if err != nil {
		t.Fatal(err)
	}
	return socket
}

func expect(t *testing.T, socket *websocket.Conn, want string) {
	t.Helper()
	kind, got, err := socket.Read(t.Context())
	if err != nil || kind != websocket.MessageBinary || string(got) != want {
		t.Fatalf("read %v %q, %v; want %q", kind, got, err, want)
	}
}

func TestAForeignPageIsRefusedAndTheAppKeepsItsPlace(t *testing.T) {
	e, log := serve(t)
	app := connect(t, e.Addr())
	log.AwaitComings(t, "+")
	for i := range 50 {
		_, err := dial(t, e.Addr(), fmt.Sprintf("https://site%d.test", i/2))
		if !strings.Contains(fmt.Sprint(err), "403") {
			t.Fatalf("a foreign page got %v", err)
		}
	}
	e.Send([]byte("still here"))
	expect(t, app, "still here")
	warnings := log.Warnings()
	if len(warnings) != 16 || !strings.Contains(warnings[1], `"https://site1.test" is refused`) {
		t.Errorf("the user was told %q", warnings)
	}
}

func TestABadMessageEndsTheConnectionWithItsReasonAndNeverReachesTheNode(t *testing.T) {
	for _, c := range []struct {
		path   string
		kind   websocket.MessageType
		size   int
		status websocket.StatusCode
		reason string
	}{
		{"", websocket.MessageText, 5, websocket.StatusUnsupportedData, "in binary messages"},
		{"", websocket.MessageBinary, 1<<20 + 1, websocket.StatusMessageTooBig, "over 1048576 bytes"},
		{"/bluetooth", websocket.MessageBinary, 513, websocket.StatusMessageTooBig, "over 512 bytes"},
	} {
		e, log := serve(t)
		app := connect(t, e.Addr()+c.path)
		_ = app.Write(t.Context(), c.kind, make([]byte, c.size)) // the refusal may come first
		_, _, err := app.Read(t.Context())
		if closed, _ := errors.AsType[websocket.CloseError](err); closed.Code != c.status {
			t.Errorf("%+v: %v", c, err)
		}
		log.AwaitWarning(t, c.reason)
		_ = connect(t, e.Addr()).Write(t.Context(), websocket.MessageBinary, []byte("next"))
		log.AwaitData(t, []byte("next"))
	}
}

func TestARestartEndsEveryConnectionButASerialPorts(t *testing.T) {
	for path, stays := range map[string]bool{"": false, "/bluetooth": false, "/serial": true} {
		e, log := serve(t)
		app := connect(t, e.Addr()+path)
		log.AwaitComings(t, "+")
		e.Set(transports.Conditions{Off: true})
		if stays {
			e.Send([]byte("booted"))
			expect(t, app, "booted")
		} else if _, _, err := app.Read(t.Context()); err == nil {
			t.Errorf("%q outlasted its node", path)
		}
		if _, err := dial(t, e.Addr()+path, ""); (err == nil) != stays {
			t.Errorf("connecting to %q of a node that is off: %v", path, err)
		}
		e.Set(transports.Conditions{})
		connect(t, e.Addr()+path)
	}
}

func TestBluetoothCarriesWholeFramesAndCutsThemToTheMTU(t *testing.T) {
	e, log := serve(t)
	app := connect(t, e.Addr()+"/bluetooth")
	_ = app.Write(t.Context(), websocket.MessageBinary, []byte("hello"))
	log.AwaitData(t, []byte("/hello\n"))
	e.Set(transports.Conditions{MTU: 23})
	fits := strings.Repeat("x", 20)
	for _, part := range []string{"/o", "ne\n/" + fits + "\n/" + fits, "y\n"} {
		e.Send([]byte(part))
	}
	expect(t, app, "one")
	expect(t, app, fits)
	expect(t, app, fits)
	log.AwaitWarning(t, "a frame of 21 bytes (line) is cut to 20 at MTU 23")
	if e.CutFrames() != 1 {
		t.Errorf("%d frames count as cut", e.CutFrames())
	}
	connect(t, e.Addr()+"/serial")
	log.AwaitWarning(t, "the MTU of 23 cuts nothing")
}
