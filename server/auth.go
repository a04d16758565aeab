package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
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

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/server/rest"
)

// leastToken is the length below which a token could be guessed.
const leastToken = 16

var errToken = apierr.Unauthenticated.Errorf("this needs the daemon's token as `Authorization: Bearer TOKEN`; `meshctl status --json` has it")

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

func (s *Server) bears(authorization string) bool {
	scheme, token, _ := strings.Cut(authorization, " ")
	return strings.EqualFold(scheme, "Bearer") && same(token, s.token)
}

// admitCall guards gRPC over TCP, before a request's body is read. Health checks need no token.
func (s *Server) admitCall(ctx context.Context, info *tap.Info) (context.Context, error) {
	if strings.HasPrefix(info.FullMethodName, "/grpc.health.v1.Health/Check") || slices.ContainsFunc(info.Header.Get("authorization"), s.bears) {
		return ctx, nil
	}
	return ctx, apierr.ToStatus(errToken)
}

// checkOrigin keeps other sites' pages out. Host stops a name that an attacker has pointed at this machine.
func (s *Server) checkOrigin(loopback bool, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		ip, notIP := netip.ParseAddr(host)
		named := func(name string) bool { return strings.EqualFold(name, host) }
		origin, _ := url.Parse(r.Header.Get("Origin"))
		switch {
		case !named("localhost") && !slices.ContainsFunc(s.config.AllowHosts, named) && (notIP != nil || loopback && !ip.IsLoopback()):
			rest.WriteError(w, apierr.Denied.Errorf("the Host %q is not allowed; start the daemon with --allow-host for it", host))
		case r.Header.Get("Origin") != "" && (origin == nil || !strings.EqualFold(origin.Host, r.Host)):
			rest.WriteError(w, apierr.Denied.Errorf("requests from a page of another Origin are not allowed"))
		default:
			w.Header().Set("X-Content-Type-Options", "nosniff")
			w.Header().Set("Referrer-Policy", "no-referrer")
			next.ServeHTTP(w, r)
		}
	})
}

func (s *Server) needToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !s.bears(r.Header.Get("Authorization")) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			rest.WriteError(w, errToken)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// needSignIn guards the page's own files, which a browser asks for without a header.
//
// The link /?token=TOKEN sets a cookie, and hands the token on to the page in the fragment. A browser
// sends cookies to every port of a host, so the cookie is not the token, and opens these files only.
func (s *Server) needSignIn(next http.Handler) http.Handler {
	pass := fmt.Sprintf("%x", sha256.Sum256([]byte("page "+s.token)))
	name := "meshbench-" + pass[:8]
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		cookie, noCookie := r.Cookie(name)
		switch {
		case same(r.URL.Query().Get("token"), s.token):
			http.SetCookie(w, &http.Cookie{Name: name, Value: pass, Path: "/", HttpOnly: true, Secure: r.TLS != nil, SameSite: http.SameSiteLaxMode})
			http.Redirect(w, r, "/#token="+url.QueryEscape(s.token), http.StatusSeeOther)
		case noCookie == nil && same(cookie.Value, pass), s.bears(r.Header.Get("Authorization")):
			next.ServeHTTP(w, r)
		default:
			http.Error(w, "This page needs the daemon's token. Run `meshctl ui` to open it signed in.", http.StatusUnauthorized)
		}
	})
}

// routes is everything that the daemon serves over HTTP.
func (s *Server) routes(loopback bool) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", s.metrics)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.Handle("/v1/", s.needToken(http.MaxBytesHandler(rest.New(s.self), MaxRequest)))
	mux.Handle("/", s.needSignIn(page()))
	return s.checkOrigin(loopback, mux)
}
