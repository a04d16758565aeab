package httpapi_test

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/transports"
	"github.com/meshbenchd/meshbench/transports/httpapi"
	"github.com/meshbenchd/meshbench/transports/transporttest"
)

func TestMain(m *testing.M) {
	// After it has refused a long body, net/http keeps the connection for half a second, so that the answer arrives.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("net/http.(*conn).closeWriteAndWait"))
}

const toRadio, fromRadio = "/api/v1/toradio", "/api/v1/fromradio"

type radio struct {
	transports.Endpoint
	t   *testing.T
	log *transporttest.Log
}

// serve returns a radio whose app has made its first request.
func serve(t *testing.T) radio {
	e, log := transporttest.Serve(t, httpapi.Transport, transports.Device{Name: "Alice", Protocol: "meshtastic"})
	r := radio{e, t, log}
	r.ask(http.MethodGet, fromRadio, "")
	log.AwaitComings(t, "+")
	return r
}

// answer has the status 0 if there was none.
type answer struct {
	status int
	header http.Header
	body   string
}

// ask makes a request, with headers as pairs of a name and a value.
func (r radio) ask(method, path, body string, headers ...string) answer {
	req, err := http.NewRequestWithContext(r.t.Context(), method, r.Addr()+path, strings.NewReader(body))
	if err != nil {
		r.t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	reply, err := http.DefaultClient.Do(req)
	if err != nil {
		return answer{}
	}
	defer reply.Body.Close()
	data, _ := io.ReadAll(reply.Body)
	return answer{reply.StatusCode, reply.Header, string(data)}
}

func (r radio) expect(query, want string) {
	r.t.Helper()
	got := ""
	testenv.Eventually(r.t, want, func() bool {
		got += r.ask(http.MethodGet, fromRadio+query, "").body
		return len(got) >= len(want)
	})
	if got != want {
		r.t.Fatalf("got %q, want %q", got, want)
	}
}

func TestFramesPassWithoutTheirHeader(t *testing.T) {
	r := serve(t)
	r.ask(http.MethodPut, toRadio, "hello")
	r.log.AwaitData(t, []byte("/hello\n"))
	r.Send([]byte("/o"))
	r.Send([]byte("ne\n/two\n/three\n"))
	r.expect("", "one")
	r.ask(http.MethodHead, fromRadio, "")
	r.expect("?all=true", "twothree")
	empty := r.ask(http.MethodGet, fromRadio, "")
	contentType := empty.header.Get("Content-Type")
	if empty.status != http.StatusOK || empty.body != "" || contentType != "application/x-protobuf" {
		t.Errorf("an empty queue gives %+v", empty)
	}
	if got := r.log.Comings(); got != "+" {
		t.Errorf("the requests count as the clients %s", got)
	}
}

func TestAPageOnLoopbackGetsTheHeadersOfCORS(t *testing.T) {
	const page = "http://localhost:3000"
	r := serve(t)
	for _, got := range []answer{
		r.ask(http.MethodOptions, toRadio, "", "Origin", page),
		r.ask(http.MethodOptions, toRadio, "", "Origin", page,
			"Access-Control-Request-Method", "PUT", "Access-Control-Request-Headers", "content-type"),
	} {
		if got.status != http.StatusNoContent || got.header.Get("Access-Control-Allow-Origin") != page {
			t.Errorf("OPTIONS gives %+v", got)
		}
	}
}

func TestARefusedRequestTakesNoFrameAndGivesNone(t *testing.T) {
	r := serve(t)
	r.Send([]byte("/mine\n"))
	for want, got := range map[int][]answer{
		http.StatusForbidden: {
			r.ask(http.MethodGet, fromRadio, "", "Origin", "https://other.test"),
			r.ask(http.MethodGet, fromRadio, "", "Sec-Fetch-Site", "cross-site"),
			r.ask(http.MethodPut, toRadio, "theirs", "Origin", "https://other.test"),
		},
		http.StatusRequestEntityTooLarge: {r.ask(http.MethodPut, toRadio, strings.Repeat("x", 513))},
		http.StatusMethodNotAllowed:      {r.ask(http.MethodPost, toRadio, "a form")},
	} {
		for _, a := range got {
			if a.status != want {
				t.Errorf("got %+v, want %d", a, want)
			}
		}
	}
	r.log.AwaitWarning(t, "over 512 bytes")
	r.expect("", "mine")
	longest := strings.Repeat("y", 512)
	r.ask(http.MethodPut, toRadio, longest)
	r.log.AwaitData(t, []byte("/"+longest+"\n"))
}

func TestARestartLosesTheQueueAndTheNextRequestIsANewApp(t *testing.T) {
	r := serve(t)
	r.Send([]byte("/stale\n"))
	r.Set(transports.Conditions{Off: true})
	if got := r.ask(http.MethodGet, "/", ""); got.status != 0 {
		t.Errorf("a node that is off answers %+v", got)
	}
	r.Set(transports.Conditions{})
	if got := r.ask(http.MethodGet, fromRadio, ""); got.status != http.StatusOK || got.body != "" {
		t.Errorf("after the restart: %+v", got)
	}
	r.log.AwaitComings(t, "+-+")
	r.Reset()
	r.ask(http.MethodPut, toRadio, "again")
	r.log.AwaitData(t, []byte("/again\n"))
	r.log.AwaitComings(t, "+-+-+")
}

func TestAnAppThatNeverReadsStallsNothing(t *testing.T) {
	r := serve(t)
	frame := transporttest.Lines{}.Wrap(bytes.Repeat([]byte{'.'}, 500), false)
	for len(r.log.Warnings()) == 0 {
		r.Send(frame)
	}
	r.log.AwaitWarning(t, "4 MiB unread")
	if err := r.Close(); err != nil || r.log.Comings() != "+-" {
		t.Errorf("Close: %v, with clients %s", err, r.log.Comings())
	}
}

func TestOnlyMeshtasticHasTheAPI(t *testing.T) {
	_, err := httpapi.Transport.Prepare(transports.Request{Device: transports.Device{Protocol: "meshcore"}})
	if !errors.Is(err, apierr.Unsupported) || !strings.Contains(err.Error(), "serve it over ws") {
		t.Errorf("got %v", err)
	}
}
