package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/grpc/tap"

	"github.com/meshbenchd/meshbench/internal/devices"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/server/rest"
)

// leastToken is the length below which a token could be guessed.
const leastToken = 16

var errToken = apierr.Unauthenticated.Errorf(
	"this needs the daemon's token as `Authorization: Bearer TOKEN`; `meshctl status --json` has it",
)

// loadToken returns the token that was given, or else the one in the file, which it makes the first time.
func loadToken(c Config) (string, error) {
	token, path := c.Token, cmp.Or(c.TokenFile, c.Home.Token())
	if token == "" {
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			data = []byte(rand.Text() + "\n")
			err = cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600))
		}
		if err != nil {
			return "", apierr.State.Errorf("the token file cannot be used: %w", err)
		}
		token = strings.TrimSpace(string(data))
	}
	if len(token) < leastToken {
		return "", apierr.Invalid.Errorf("the token in MESHBENCH_TOKEN or %s needs %d characters at least", path, leastToken)
	}
	return token, nil
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

func bears(authorization, secret string) bool {
	scheme, token, _ := strings.Cut(authorization, " ")
	return strings.EqualFold(scheme, "Bearer") && same(token, secret)
}

// admitCall guards gRPC over TCP, before a request's body is read. Health checks need no token.
func (s *Server) admitCall(ctx context.Context, info *tap.Info) (context.Context, error) {
	hasToken := func(authorization string) bool { return bears(authorization, s.token) }
	if strings.HasPrefix(info.FullMethodName, "/grpc.health.v1.Health/Check") ||
		slices.ContainsFunc(info.Header.Get("authorization"), hasToken) {
		return ctx, nil
	}
	return ctx, apierr.ToStatus(errToken)
}

// checkHost stops a name that an attacker has pointed at this machine.
func (s *Server) checkHost(loopback bool, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		ip, notIP := netip.ParseAddr(host)
		named := func(name string) bool { return strings.EqualFold(name, host) }
		allowed := named("localhost") || slices.ContainsFunc(s.config.AllowHosts, named)
		if !allowed && (notIP != nil || loopback && !ip.IsLoopback()) {
			rest.WriteError(w, apierr.Denied.Errorf(
				"the Host %q is not allowed; start the daemon with --allow-host for it", host))
			return
		}
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		next.ServeHTTP(w, r)
	})
}

// checkOrigin keeps other sites' pages out.
func checkOrigin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin, _ := url.Parse(r.Header.Get("Origin"))
		if r.Header.Get("Origin") != "" && (origin == nil || !strings.EqualFold(origin.Host, r.Host)) {
			rest.WriteError(w, apierr.Denied.Errorf("requests from a page of another Origin are not allowed"))
			return
		}
		next.ServeHTTP(w, r)
	})
}

// needToken guards REST, which also takes the page's pass.
func (in signIn) needToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if given := r.Header.Get("Authorization"); !bears(given, in.token) && !bears(given, in.pass()) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			rest.WriteError(w, errToken)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// routes is everything that the daemon serves over HTTP.
func (s *Server) routes(loopback bool) http.Handler {
	mux, in := http.NewServeMux(), signIn{s, rand.Text()}
	mux.Handle("GET /metrics", s.metrics)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.Handle("/v1/", in.needToken(http.MaxBytesHandler(rest.New(s.self), MaxRequest)))
	mux.HandleFunc("GET /proof", in.prove)
	mux.Handle("/", in.guard(page()))

	anyOrigin := http.NewServeMux()
	anyOrigin.HandleFunc("GET "+devices.ScriptPath, devicesScript)
	anyOrigin.HandleFunc("GET "+devices.ListPath, s.listDevices)
	anyOrigin.Handle("/", checkOrigin(mux))
	return s.checkHost(loopback, anyOrigin)
}
