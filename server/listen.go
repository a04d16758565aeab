package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/meshbenchd/meshbench/internal/home"
	"github.com/meshbenchd/meshbench/internal/invoke"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

// ErrRunning is the error of starting the usual daemon of a home for a second time.
var ErrRunning = apierr.InUse.Errorf("a daemon is running already")

// listenSocket listens on the daemon's unix socket, in a directory that only its owner can enter.
func (s *Server) listenSocket() (net.Listener, error) {
	path := s.config.Home.Socket()
	if s.config.Private {
		path = s.config.Home.SocketNamed(fmt.Sprintf("%08x", rand.Uint32()))
	}
	dir := filepath.Dir(path)
	if err := cmp.Or(os.MkdirAll(dir, 0o700), home.CheckOwner(dir), os.Chmod(dir, 0o700)); err != nil {
		return nil, apierr.State.Errorf("the daemon's socket cannot be made (see MESHBENCH_HOME): %w", err)
	}
	if s.config.Private {
		sweepSockets(dir)
	} else {
		lock := flock.New(path + ".lock")
		if locked, err := lock.TryLock(); !locked {
			return nil, cmp.Or(err, fmt.Errorf("%w at %s", ErrRunning, path))
		}
		s.onClose(lock.Unlock)
		_ = os.Remove(path) // left by a daemon that was killed
	}
	socket, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	s.closeWithDaemon(socket)
	s.addr = "unix:" + path
	return socket, os.Chmod(path, 0o600)
}

// sweepSockets removes the sockets of daemons that were killed.
func sweepSockets(dir string) {
	paths, _ := filepath.Glob(filepath.Join(dir, "*.sock"))
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		if conn, err := net.DialTimeout("unix", path, time.Second); err == nil {
			_ = conn.Close()
		} else if errors.Is(err, syscall.ECONNREFUSED) {
			_ = os.Remove(path)
		}
	}
}

func (s *Server) closeWithDaemon(l net.Listener) {
	s.onClose(func() error {
		_ = l.Close() // its server has closed it already, unless the daemon failed to start
		return nil
	})
}

// listen opens the TCP listeners, and then serves on all of them.
func (s *Server) listen(socket net.Listener) (err error) {
	c := s.config
	var secure *tls.Config
	if c.servesHTTP() || c.Listen != "" {
		if s.token, err = loadToken(c); err != nil {
			return err
		}
		if secure, err = loadTLS(c); err != nil {
			return err
		}
	}
	s.self, err = grpc.NewClient(
		"passthrough:///self",
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket.Addr().String())
		}),
		grpc.WithTransportCredentials(
			insecure.NewCredentials(),
		),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(invoke.MaxReply)),
	)
	if err != nil {
		return err
	}
	serves := []func() error{serveGRPC(s.newGRPC(), socket)}
	s.onClose(s.self.Close)
	if c.Listen != "" {
		l, err := s.listenTCP("gRPC", c.Listen, secure)
		if err != nil {
			return err
		}
		options := []grpc.ServerOption{grpc.InTapHandle(s.admitCall)}
		if secure != nil {
			options = append(options, grpc.Creds(credentials.NewTLS(secure)))
		}
		s.tcpAddr = l.Addr().String()
		serves = append(serves, serveGRPC(s.newGRPC(options...), l))
	}
	if c.servesHTTP() {
		serve, err := s.listenHTTP(secure)
		if err != nil {
			return err
		}
		serves = append(serves, serve)
	}
	for _, serve := range serves {
		go func() {
			if err := serve(); err != nil && !errors.Is(err, http.ErrServerClosed) && !errors.Is(err, grpc.ErrServerStopped) {
				c.Log.Error("a listener has stopped", "error", err)
			}
		}()
	}
	return nil
}

func serveGRPC(g *grpc.Server, l net.Listener) func() error {
	return func() error { return g.Serve(l) }
}

func (s *Server) listenHTTP(secure *tls.Config) (serve func() error, err error) {
	l, err := s.listenTCP("HTTP", cmp.Or(s.config.HTTP, DefaultHTTP), secure)
	if s.config.HTTP == "" && errors.Is(err, apierr.InUse) {
		l, err = s.listenTCP("HTTP", "127.0.0.1:0", secure)
	}
	if err != nil {
		return nil, err
	}
	addr := *l.Addr().(*net.TCPAddr)
	handler := s.routes(addr.IP.IsLoopback())
	if addr.IP.IsUnspecified() {
		addr.IP = net.IPv4(127, 0, 0, 1)
	}
	s.httpURL = "http://" + addr.String()
	if secure != nil {
		s.httpURL, l = "https://"+addr.String(), tls.NewListener(l, secure)
	}
	web := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(s.config.Log.Handler(), slog.LevelDebug),
	}
	s.onClose(web.Close)
	return func() error { return web.Serve(l) }, nil
}

// listenTCP refuses to carry the token in the clear beyond this machine, unless that is waived.
func (s *Server) listenTCP(what, addr string, secure *tls.Config) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", addr)
	if err != nil {
		return nil, apierr.Invalid.Errorf("the %s address %q is not HOST:PORT: %w", what, addr, err)
	}
	if !resolved.IP.IsLoopback() && secure == nil && !s.config.InsecureNoTLS {
		return nil, apierr.Denied.Errorf(
			"%s on %s can be reached from other machines, so it needs --tls-cert and --tls-key, or --insecure-no-tls",
			what,
			addr,
		)
	}
	l, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, apierr.InUse.Errorf("%s cannot listen on %s: %w", what, addr, errors.Unwrap(err))
	}
	s.closeWithDaemon(l)
	return l, nil
}

func loadTLS(c Config) (*tls.Config, error) {
	if c.TLSCert == "" && c.TLSKey == "" {
		return nil, nil
	}
	pair, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
	if err != nil {
		return nil, apierr.Invalid.Errorf("--tls-cert and --tls-key must name a certificate and its key in PEM: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}, nil
}
