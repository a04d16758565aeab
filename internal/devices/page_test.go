package devices_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/internal/chromium"
	"github.com/meshbenchd/meshbench/internal/devices"
	"github.com/meshbenchd/meshbench/internal/home"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/server"
)

// bench is a mesh of Alice and Bob, in a daemon that serves HTTP.
type bench struct {
	*meshbench.Workbench
	t    *testing.T
	http string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newBench(t *testing.T, protocol string) bench {
	daemon, err := server.Start(server.Config{Home: home.Dir(t.TempDir()), Private: true, HTTP: "127.0.0.1:0"})
	must(t, err)
	t.Cleanup(func() { must(t, daemon.Close()) })
	client, err := meshbench.Dial(daemon.Addr())
	must(t, err)
	t.Cleanup(func() { _ = client.Close() })
	mesh := meshbench.NewMesh("pair").Companion("Alice", "Bob").Chain(10, "Alice", "Bob")
	mesh.Protocol = protocol
	wb := benchtest.Open(t, client, meshbench.Definition(mesh.Fixture), meshbench.Live(), meshbench.Speed(10))
	return bench{wb, t, daemon.HTTP()}
}

type params = map[string]any

func (b bench) call(method string, p params) map[string]any {
	b.t.Helper()
	reply, err := b.Call(b.t.Context(), method, p)
	must(b.t, err)
	return reply
}

// page is a developer's page on another port than the daemon's, with the script's tag and testdata/page.js.
type page struct {
	t   *testing.T
	tab context.Context
}

func (b bench) openPage() page {
	t := b.t
	files := http.NewServeMux()
	files.Handle("/meshcore/", http.StripPrefix("/meshcore/", http.FileServer(http.Dir(testenv.MeshCoreJS(t)))))
	files.Handle("/", http.FileServer(http.Dir("testdata")))
	files.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		const html = `<!doctype html><script src="%s"></script><script type="module" src="page.js"></script><body>`
		fmt.Fprintf(w, html, b.http+devices.ScriptPath)
	})
	site := httptest.NewServer(files)
	t.Cleanup(site.Close)
	tab, stop, err := chromium.Start(testenv.Tool(t, "chromium"))
	must(t, err)
	t.Cleanup(stop)
	must(t, chromedp.Do(tab, chromedp.Navigate(site.URL)))
	return page{t, tab}
}

// run returns, as text, what the body of an async function returns. It counts as a user's gesture.
func (p page) run(body string) string {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.tab, 2*time.Minute)
	defer cancel()
	asUser := func(e *runtime.EvaluateParams) { e.UserGesture = new(true) }
	script := "(async () => {" + body + "})().then(String)"
	text, err := chromedp.Run(ctx, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise, asUser))
	if err != nil {
		p.t.Fatalf("%s\n%v", body, err)
	}
	return text
}

func (p page) want(expression, want string) {
	p.t.Helper()
	if got := p.run("return " + expression); got != want {
		p.t.Fatalf("%s is %q, want %q", expression, got, want)
	}
}

func (p page) await(condition string) {
	p.t.Helper()
	testenv.Eventually(p.t, condition, func() bool { return p.run("return Boolean("+condition+")") == "true" })
}
