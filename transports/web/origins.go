package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/proto/apierr"
)

// Origins are the web sites whose pages may use a node, besides those on loopback.
type Origins []*url.URL

// ParseOrigins reads origins such as https://app.example.org.
func ParseOrigins(texts []string) (Origins, error) {
	var origins Origins
	for _, text := range texts {
		origin := parseOrigin(text)
		if origin == nil {
			return nil, apierr.Invalid.Errorf("%q is not an origin; write one site's scheme and host, "+
				"with no path or wildcard, such as https://app.example.org", text)
		}
		origins = append(origins, origin)
	}
	return origins, nil
}

var defaultPorts = map[string]string{"http": ":80", "https": ":443"}

// parseOrigin returns an origin as a browser writes it, or nil.
func parseOrigin(text string) *url.URL {
	text = strings.TrimSuffix(strings.ToLower(text), "/")
	origin, err := url.Parse(text)
	if err != nil || origin.Hostname() == "" || text != origin.Scheme+"://"+origin.Host || strings.Contains(text, "*") {
		return nil
	}
	origin.Host = strings.TrimSuffix(origin.Host, defaultPorts[origin.Scheme])
	return origin
}

// Allow reports whether a page with that Origin header may use the node.
func (o Origins) Allow(header string) bool {
	origin := parseOrigin(header)
	if origin == nil {
		return false
	}
	same := func(other *url.URL) bool { return other.Scheme == origin.Scheme && other.Host == origin.Host }
	return isLoopback(origin.Hostname()) || slices.ContainsFunc(o, same)
}

// Check returns why a request is refused, if it is.
//
// A browser leaves Origin out of a GET in two cases: when the page cannot read the answer, as for an image, and when
// it takes the endpoint for the page's own site, whose name may have been pointed at this machine. Either would take
// frames that were meant for the app.
func (o Origins) Check(r *http.Request) error {
	origin := r.Header.Get("Origin")
	host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	switch {
	case origin == "null":
		return errors.New("a page without an origin, such as a file, is refused; load it from http://localhost")
	case origin != "" && !o.Allow(origin):
		return fmt.Errorf("a page of %.100q is refused; to let it in, serve the node with --allow-origin", origin)
	case origin != "":
		return nil
	case !o.knowsHost(host):
		return fmt.Errorf("the Host %.100q is refused; use an IP address, or give that name with --allow-origin", host)
	case isFromAnotherSite(r, host):
		return errors.New("a page's request without an Origin is refused; fetch it with CORS")
	}
	return nil
}

func (o Origins) knowsHost(host string) bool {
	_, err := netip.ParseAddr(host)
	named := func(origin *url.URL) bool { return origin.Hostname() == host }
	return err == nil || isLoopback(host) || slices.ContainsFunc(o, named)
}

// isFromAnotherSite goes by Sec-Fetch-Site. Over plain HTTP a browser sends that only to loopback, so
// elsewhere it must be told by its User-Agent.
func isFromAnotherSite(r *http.Request, host string) bool {
	switch r.Header.Get("Sec-Fetch-Site") {
	case "none", "same-origin":
		return false
	case "":
		return !isLoopback(host) && strings.HasPrefix(r.UserAgent(), "Mozilla/")
	}
	return true
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || err == nil && ip.IsLoopback()
}
