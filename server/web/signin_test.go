package web_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/server"
)

func statusWith(t *testing.T, daemon *server.Server, bearer string) int {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, daemon.HTTP()+"/v1/bench/status", nil)
	must(t, err)
	req.Header.Set("Authorization", "Bearer "+bearer)
	res, err := http.DefaultClient.Do(req)
	must(t, err)
	defer res.Body.Close()
	return res.StatusCode
}

// The stranger does its best: it relays the page's requests to the user's next daemon, which had to take another port.
func TestAStrangerAtTheDaemonsPortGetsNothingOfUseAndThePageStillRecovers(t *testing.T) {
	t.Parallel()
	config := freshConfig(t)
	daemon, _ := startDaemon(t, config)
	port := strings.TrimPrefix(daemon.HTTP(), "http://")
	p := signIn(t, daemon)
	p.see("button", theButton)
	stored := func() string { return eval[string](p, "Object.values({...localStorage, ...sessionStorage}).join()") }
	pass := stored()
	if strings.Contains(pass, token) || statusWith(t, daemon, pass) != http.StatusOK {
		t.Fatalf("the page stores %q, want a pass that works and no token", pass)
	}
	must(t, daemon.Close())
	p.see("[role=alert]", "The daemon does not answer")

	listener, err := net.Listen("tcp", port)
	must(t, err)
	elsewhere, _ := startDaemon(t, config)
	target, err := url.Parse(elsewhere.HTTP())
	must(t, err)
	var heard sync.Map
	stranger := &http.Server{Handler: &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		heard.Store(r.In.URL.Path+" "+r.In.Header.Get("Authorization"), true)
		r.SetURL(target)
	}}}
	go stranger.Serve(listener) //nolint:errcheck // it is closed below
	p.see("main", "signed out")
	must(t, stranger.Close())
	for request := range heard.Range {
		if request != "/proof " {
			t.Errorf("the stranger was sent %q", request)
		}
	}
	must(t, elsewhere.Close())

	config.HTTP = port
	daemon, _ = startDaemon(t, config)
	p.see("button", theButton)
	if status := statusWith(t, daemon, pass); status != http.StatusUnauthorized {
		t.Errorf("the pass of the last run gets %d", status)
	}

	// A restart between two requests: the page sees no gap, only a pass that is refused.
	eval[bool](p, `localStorage.setItem("meshbench.pass", %q), true`, pass)
	testenv.Eventually(t, fmt.Sprint("a pass in place of ", pass), func() bool { return statusWith(t, daemon, stored()) == http.StatusOK })
}
