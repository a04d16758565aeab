// Package web is what the transports that a browser can reach share: an HTTP server that keeps foreign pages out.
package web

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/rs/cors"

	"github.com/meshbenchd/meshbench/transports"
	"github.com/meshbenchd/meshbench/transports/tcp"
)

// maxRefusals is how many different refusals an endpoint reports, so that a page cannot fill the recording.
const maxRefusals = 16

// Server is the listener of one endpoint.
type Server struct {
	addr     string
	origins  Origins
	handler  transports.Handler
	listener net.Listener
	server   *http.Server
	serving  sync.WaitGroup

	mu       sync.Mutex
	reported map[string]bool // nil once it is closed
}

// Prepare checks a request for an endpoint whose address is a URL with that scheme. It listens where TCP would.
// The function that it is given makes the endpoint, and calls Serve.
func Prepare(
	r transports.Request, scheme string, open func(*Server, transports.Handler) transports.Endpoint,
) (transports.Opening, error) {
	origins, err := ParseOrigins(r.GetAllowOrigins())
	if err != nil {
		return transports.Opening{}, err
	}
	prefix := scheme + "://"
	previous := strings.TrimPrefix(r.Previous, prefix)
	addr := cmp.Or(strings.TrimPrefix(r.GetListen(), prefix), previous)
	listen := func(h transports.Handler) (transports.Endpoint, error) {
		listener, err := tcp.Bind(addr)
		if err != nil {
			return nil, err
		}
		s := &Server{
			addr: prefix + listener.Addr().String(), origins: origins, handler: h, listener: listener,
			reported: map[string]bool{},
		}
		return open(s, h), nil
	}
	return transports.Opening{Open: listen, Reuses: tcp.SamePort(addr, previous)}, nil
}

// Addr implements transports.Endpoint.
func (s *Server) Addr() string { return s.addr }

type connKey struct{}

func withConn(ctx context.Context, c net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, c)
}

// Conn returns the connection that a request came by.
func Conn(r *http.Request) net.Conn { return r.Context().Value(connKey{}).(net.Conn) }

// Serve starts to answer the requests that the origins let in, with the headers of CORS.
func (s *Server) Serve(routes http.Handler) {
	shared := cors.New(cors.Options{
		AllowOriginFunc:     s.origins.Allow,
		AllowedMethods:      []string{http.MethodGet, http.MethodPut},
		AllowedHeaders:      []string{"*"},
		ExposedHeaders:      []string{"*"},
		AllowPrivateNetwork: true,
	})
	s.server = &http.Server{
		Handler:           s.guard(shared.Handler(routes)),
		ConnContext:       withConn,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(slog.DiscardHandler, slog.LevelDebug),
	}
	s.serving.Go(func() { _ = s.server.Serve(s.listener) }) // until Stop
}

func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		err := s.origins.Check(r)
		switch {
		case err == nil:
			next.ServeHTTP(w, r)
		case r.URL.Path == "/" && r.Header.Get("Origin") == "": // apps probe for a radio in this way
			http.Error(w, err.Error(), http.StatusForbidden)
		default:
			s.Refuse(w, http.StatusForbidden, err.Error())
		}
	})
}

// Refuse answers a request with a reason, and reports it.
func (s *Server) Refuse(w http.ResponseWriter, status int, reason string) {
	s.Report(reason)
	http.Error(w, reason, status)
}

// Report tells the user of a refusal, once, since a page is seldom shown the reason.
func (s *Server) Report(reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reported != nil && !s.reported[reason] && len(s.reported) < maxRefusals {
		s.reported[reason] = true
		s.handler.Warn(reason)
	}
}

// Abort resets a request's connection in place of an answer, as if there were no radio. It does not return.
func Abort(r *http.Request) {
	tcp.Wrap(Conn(r)).Hangup(true)
	panic(http.ErrAbortHandler)
}

// Stop closes the listener, and every connection that has not been hijacked.
func (s *Server) Stop() {
	_ = s.server.Close() // fails only when it is closed already
	s.serving.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reported = nil
}
