package server_test

import (
	"bufio"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	reflectionpb "google.golang.org/grpc/reflection/grpc_reflection_v1"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/home"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server"
	"github.com/meshbenchd/meshbench/server/rest"
)

// site is a daemon as HTTP clients see it.
type site struct {
	*pb.StatusResponse
	t      testing.TB
	daemon *meshbench.Workbench
	client *http.Client
}

func newSite(t testing.TB, c server.Config) site {
	if c.Home == "" {
		c.Home = home.Dir(t.TempDir())
	}
	c.HTTP = "127.0.0.1:0"
	s, err := server.Start(c)
	ok(t, err)
	daemon, err := meshbench.Dial(s.Addr())
	ok(t, err)
	client := &http.Client{Transport: &http.Transport{}, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	t.Cleanup(func() {
		client.CloseIdleConnections()
		ok(t, daemon.Close())
		ok(t, s.Close())
	})
	status, err := daemon.Bench.Status(t.Context(), &pb.StatusRequest{})
	ok(t, err)
	return site{status, t, daemon, client}
}

// open sends a request such as "GET /healthz" with the token, and then the headers, as pairs.
func (s site) open(line, body string, headers ...string) *http.Response {
	verb, path, _ := strings.Cut(line, " ")
	req, err := http.NewRequestWithContext(s.t.Context(), verb, s.GetHttp()+path, strings.NewReader(body))
	ok(s.t, err)
	req.Header.Set("Authorization", "Bearer "+s.GetToken())
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	res, err := s.client.Do(req)
	ok(s.t, err)
	return res
}

func (s site) expect(status int, pattern, line, body string, headers ...string) []byte {
	s.t.Helper()
	res := s.open(line, body, headers...)
	defer res.Body.Close()
	got, _ := io.ReadAll(res.Body)
	if res.StatusCode != status || !regexp.MustCompile(pattern).Match(got) {
		s.t.Errorf("%s %.80s %v: got %d %.300s\nwant %d %s", line, body, headers, res.StatusCode, got, status, pattern)
	}
	return got
}

func TestRESTAndCallSpeakTheAPIsJSON(t *testing.T) {
	t.Parallel()
	s := newSite(t, server.Config{})
	s.expect(200, `"seed":18446744073709551615,.*"now":"0s","pacing":\{"clock":"paused"`, "POST /v1/bench/create", `{"spec":{"fixture":"line","seed":18446744073709551615}}`)
	s.expect(200, `^\{"now":"1m30s"\}\n$`, "POST /v1/bench/advance", `{"duration":"90s"}`)
	s.expect(200, `"name":"East Hill","role":"repeater","kind":"builtin".*"restarts":0`, "GET /v1/bench/nodes?node=East+Hill", "")
	s.expect(200, `"total_matched":6`, "GET /v1/recorder/packets?contains=hello+all&max=1&brief=true", "")
	s.expect(200, `^\{"id":1,"result":\{"reply":"> on"\}\}`, "POST /v1/call", `{"id":1,"method":"console.type","params":{"node":"East Hill","command":"get repeat"}}`)
	s.expect(200, `"id":"a","result":\{"node":"Alice","kind":"tcp","addr":"127.0.0.1:\d+"`, "POST /v1/call", `{"id":"a","method":"bench.serve"}`)

	s.expect(404, `"error":\{"code":"not_found","message":"line has no node \\"Eve\\".*"id":2`, "POST /v1/call", `{"id":2,"method":"bench.serve","params":{"node":"Eve"}}`)
	s.expect(404, `did you mean \\"bench.serve\\"`, "POST /v1/bench/serv", "")
	s.expect(400, `"invalid_argument"`, "POST /v1/call", `{"id":`)
	s.expect(400, `"invalid_argument".*nod`, "GET /v1/bench/nodes?nod=Bob", "")
	s.expect(400, `in the body`, "POST /v1/bench/drop?node=Bob", "")
	s.expect(405, `use POST`, "GET /v1/bench/drop", "")
	s.expect(429, `64 MiB`, "POST /v1/bench/create", strings.Repeat(" ", server.MaxRequest+1))
}

func TestAStreamIsLinesOfJSONAndItsSessionEndsWithIt(t *testing.T) {
	t.Parallel()
	s := newSite(t, server.Config{})
	s.expect(404, `^\{"error":\{"code":"not_found"`, "POST /v1/bench/open", `{"spec":{"fixture":"nowhere"}}`)
	owner := s.open("POST /v1/bench/open", `{"spec":{"fixture":"line"}}`)
	for lines := bufio.NewScanner(owner.Body); !strings.Contains(lines.Text(), `"session":{`); {
		if !lines.Scan() {
			t.Fatal("the stream ended without a session")
		}
	}
	tail := s.open("GET /v1/recorder/tail?kinds=packet&after=0", "")
	defer tail.Body.Close()
	s.expect(200, "", "POST /v1/bench/advance", `{"duration":"10s"}`)
	ok(t, owner.Body.Close())
	all, err := io.ReadAll(tail.Body)
	if ok(t, err); !strings.HasPrefix(string(all), `{"result":{"records":[`) || strings.Count(string(all), `"text":"hello all"`) != 3 {
		t.Errorf("the tail has %s", all)
	}
	testenv.Eventually(t, "the session to end", func() bool {
		return strings.Contains(string(s.expect(200, "", "GET /v1/bench/status", "")), `"sessions":[]`)
	})
}

func TestTheOpenAPIDocumentHasEveryMethodAndNoDanglingReference(t *testing.T) {
	t.Parallel()
	text := newSite(t, server.Config{}).expect(200, `"openapi":"3.1.0"`, "GET /v1/openapi.json", "")
	var doc struct {
		Paths      map[string]map[string]struct{ Description string }
		Components struct{ Schemas map[string]any }
	}
	ok(t, json.Unmarshal(text, &doc))
	for _, method := range codec.Methods() {
		if doc.Paths[rest.Path(method)]["post"].Description == "" {
			t.Errorf("%s is not described", codec.Name(method))
		}
	}
	for _, ref := range regexp.MustCompile(`"\$ref":"([^"]*)"`).FindAllSubmatch(text, -1) {
		if doc.Components.Schemas[strings.TrimPrefix(string(ref[1]), "#/components/schemas/")] == nil {
			t.Errorf("nothing is at %s", ref[1])
		}
	}
	if strings.Contains(string(text), `"schema":null`) {
		t.Error("a parameter has no schema")
	}
}

func TestHTTPRefusesAMissingTokenAForeignHostAndAForeignOrigin(t *testing.T) {
	t.Parallel()
	s := newSite(t, server.Config{AllowHosts: []string{"bench"}})
	const status = "GET /v1/bench/status"
	for _, path := range []string{status, "POST /v1/call", "GET /v1/openapi.json", "GET /", "GET /?token=wrong", "GET /v1/bench/status?token=" + s.GetToken()} {
		for _, wrong := range []string{"", "Bearer ", "Bearer wrong", "Basic " + s.GetToken()} {
			s.expect(401, "token", path, "", "Authorization", wrong)
		}
	}
	s.expect(200, "ok", "GET /healthz", "", "Authorization", "")
	s.expect(200, "meshbench_", "GET /metrics", "", "Authorization", "")

	for _, host := range []string{"evil.example", "localhost.evil.example:80", "192.0.2.1"} {
		s.expect(403, "Host", status, "", "Host", host)
		s.expect(403, "Host", "GET /metrics", "", "Host", host)
	}
	for _, host := range []string{"localhost:1", "[::1]:1", "Bench:8737"} {
		s.expect(200, "", status, "", "Host", host)
	}
	for _, origin := range []string{"http://evil.example", "http://127.0.0.1:1", "null"} {
		s.expect(403, "Origin", status, "", "Origin", origin)
	}
	s.expect(200, "", status, "", "Origin", s.GetHttp())

	// The page's cookie opens its files, and not the API.
	res := s.open("GET /?token="+s.GetToken(), "", "Authorization", "")
	defer res.Body.Close()
	cookie := res.Cookies()[0]
	if strings.Contains(cookie.Value, s.GetToken()) || !cookie.HttpOnly || strings.Contains(res.Header.Get("Location"), s.GetToken()) {
		t.Errorf("signed in with %v", res.Header)
	}
	s.expect(200, "<title>", "GET /", "", "Authorization", "", "Cookie", cookie.Name+"="+cookie.Value)
	s.expect(401, "token", status, "", "Authorization", "", "Cookie", cookie.Name+"="+cookie.Value)
}

// Not parallel: it sets the environment.
func TestGRPCOverTCPNeedsTheTokenWhichLocalToolsFind(t *testing.T) {
	dir := t.TempDir()
	s := newSite(t, server.Config{Home: home.Dir(dir), Listen: "127.0.0.1:0"})
	for path, want := range map[string]os.FileMode{home.Dir(dir).Token(): 0o600, home.Dir(dir).Socket(): 0o600, filepath.Dir(home.Dir(dir).Socket()): 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
	_, err := server.Start(server.Config{Home: home.Dir(dir)})
	refused(t, err, server.ErrRunning, "running already")

	t.Setenv("MESHBENCH_HOME", dir)
	for token, want := range map[string]error{"": nil, "wrong": meshbench.ErrUnauthenticated} {
		t.Setenv("MESHBENCH_TOKEN", token)
		wb, err := meshbench.Dial(s.GetTcp())
		ok(t, err)
		_, unary := wb.Call(t.Context(), "bench.status", nil)
		_, stream := wb.Open(t.Context(), meshbench.Fixture("pair"))
		if !errors.Is(unary, want) || !errors.Is(stream, want) {
			t.Errorf("with token %q: %v, %v", token, unary, stream)
		}
		if health, err := healthpb.NewHealthClient(wb.Conn()).Check(t.Context(), &healthpb.HealthCheckRequest{Service: "meshbench.v1.Bench"}); health.GetStatus() != healthpb.HealthCheckResponse_SERVING {
			t.Errorf("health is %v, %v", health, err)
		}
		ok(t, wb.Close())
	}
}

func TestReflectionListsTheServices(t *testing.T) {
	t.Parallel()
	stream, err := reflectionpb.NewServerReflectionClient(newDaemon(t).Conn()).ServerReflectionInfo(t.Context())
	ok(t, err)
	ok(t, stream.Send(&reflectionpb.ServerReflectionRequest{MessageRequest: &reflectionpb.ServerReflectionRequest_ListServices{}}))
	reply, err := stream.Recv()
	ok(t, err)
	for _, method := range codec.Methods() {
		if service := string(method.Parent().FullName()); !strings.Contains(reply.String(), service) {
			t.Errorf("%s is not served", service)
		}
	}
}

func TestListeningBeyondLoopbackNeedsTLSOrItsWaiverAndAStrongToken(t *testing.T) {
	t.Parallel()
	for part, c := range map[string]server.Config{
		"HTTP on 0.0.0.0:0 can be reached": {HTTP: "0.0.0.0:0"},
		"gRPC on :0 can be reached":        {Listen: ":0", HTTP: "off"},
		"16 characters":                    {Token: "short"},
		"in PEM":                           {TLSCert: "missing.pem"},
	} {
		c.Home = home.Dir(t.TempDir())
		if _, err := server.Start(c); err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%+v: got %v, want %q", c, err, part)
		}
	}
}

func TestWithACertificateHTTPIsServedOverTLS(t *testing.T) {
	t.Parallel()
	file, client := testenv.Certificate(t)
	s := newSite(t, server.Config{TLSCert: file, TLSKey: file, Listen: "127.0.0.1:0"})
	s.client = client
	s.expect(200, `"http":"https://`, "GET /v1/bench/status", "")
	conn, err := tls.Dial("tcp", s.GetTcp(), &tls.Config{RootCAs: client.Transport.(*http.Transport).TLSClientConfig.RootCAs, NextProtos: []string{"h2"}})
	ok(t, err)
	ok(t, conn.Close())
}
