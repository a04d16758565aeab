package web_test

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"github.com/meshbenchd/meshbench/transports/web"
)

func TestOnlyLoopbackAndNamedOriginsAreLetIn(t *testing.T) {
	origins, err := web.ParseOrigins([]string{"https://App.example.org:443/", "http://bench:4403"})
	if err != nil {
		t.Fatal(err)
	}
	const local, lan, browser = "127.0.0.1:4403", "192.168.1.5:4403", "Mozilla/5.0"
	for _, c := range []struct{ host, origin, site, agent, refusal string }{
		{host: local},
		{host: "[::1]:4403"},
		{host: lan, agent: "curl/8"},
		{host: "bench:4403"},
		{host: local, site: "none", agent: browser},
		{host: local, origin: "http://localhost:3000", site: "cross-site"},
		{host: local, origin: "http://[::1]:3000"},
		{host: local, origin: "capacitor://localhost"},
		{host: lan, origin: "https://app.example.org", agent: browser},

		{host: local, origin: "http://app.example.org", refusal: "--allow-origin"},
		{host: local, origin: "https://app.example.org:8443", refusal: "--allow-origin"},
		{host: local, origin: "https://app.example.org.other.test", refusal: "--allow-origin"},
		{host: local, origin: "http://localhost.other.test", refusal: "--allow-origin"},
		{host: local, origin: "http://127.0.0.1@other.test", refusal: "--allow-origin"},
		{host: local, origin: "null", refusal: "such as a file"},
		// A name that has been pointed at this machine.
		{host: "other.test:4403", origin: "http://other.test:4403", refusal: "--allow-origin"},
		{host: "other.test:4403", refusal: `the Host "other.test"`},
		// An image, or a fetch without CORS.
		{host: local, site: "cross-site", refusal: "without an Origin"},
		{host: lan, agent: browser, refusal: "without an Origin"},
	} {
		header := http.Header{"Origin": {c.origin}, "Sec-Fetch-Site": {c.site}, "User-Agent": {c.agent}}
		err := origins.Check(&http.Request{Host: c.host, Header: header})
		if (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestWhatIsNotOneOriginCannotBeAllowed(t *testing.T) {
	for _, text := range []string{"", "*", "null", "example.org", "https://*.example.org", "https://example.org/app"} {
		if _, err := web.ParseOrigins([]string{text}); !strings.Contains(fmt.Sprint(err), "is not an origin") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func FuzzByDefaultOnlyLoopbackIsAllowed(f *testing.F) {
	f.Add("http://localhost:3000")
	f.Add("http://127.0.0.1#@other.test")
	f.Fuzz(func(t *testing.T, header string) {
		if !web.Origins(nil).Allow(header) {
			return
		}
		origin, err := url.Parse(strings.ToLower(header))
		if err != nil {
			t.Fatal(err)
		}
		ip, _ := netip.ParseAddr(origin.Hostname())
		if !ip.IsLoopback() && !strings.HasSuffix("."+origin.Hostname(), ".localhost") {
			t.Errorf("%q is allowed", header)
		}
	})
}
