// Package server is the daemon: the gRPC services, REST and Call, authentication, metrics and the web page.
package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"

	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
	"github.com/meshbenchd/meshbench/internal/home"
	"github.com/meshbenchd/meshbench/internal/invoke"
	"github.com/meshbenchd/meshbench/internal/version"
	"github.com/meshbenchd/meshbench/nodes/backends"
	"github.com/meshbenchd/meshbench/nodes/library"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/metrics"
	"github.com/meshbenchd/meshbench/server/nodefs"
	"github.com/meshbenchd/meshbench/server/record"
)

// Limits, set above what users bring.
const (
	// MaxRequest is the most bytes in one request, which may hold a fixture.
	MaxRequest = invoke.MaxRequest
	// MaxSessions is the most sessions that run at once.
	MaxSessions = 1000
	// MaxStreams is the most streaming calls that are open at once.
	MaxStreams = 4096
)

// DefaultHTTP is where HTTP listens unless told otherwise. If it is taken, a free port is used.
const DefaultHTTP = "127.0.0.1:8737"

// Config is how a daemon is set up. The zero value is the usual daemon of the default home.
type Config struct {
	Home home.Dir
	// Private gives the daemon a socket of its own, so that it runs beside the usual one, and no HTTP unless asked.
	Private bool
	// Listen is a TCP address for gRPC, besides the socket.
	Listen string
	// HTTP is the address of REST, the metrics and the page, or "off".
	HTTP string
	// AllowHosts is names that requests may have as their Host, besides localhost.
	AllowHosts []string
	// Token is the bearer token. By default it is read from TokenFile, which is made if need be.
	Token, TokenFile string
	// TLSCert and TLSKey are files in PEM. An address that is not loopback needs them, or InsecureNoTLS.
	TLSCert, TLSKey string
	InsecureNoTLS   bool
	Log             *slog.Logger
}

func (c Config) servesHTTP() bool { return c.HTTP != "off" && (c.HTTP != "" || !c.Private) }

// Server is a running daemon.
type Server struct {
	config     Config
	library    *library.Library
	recordings *record.Store
	nodeFS     nodefs.Root
	metrics    *metrics.Registry
	sessions   sessions
	tiles      terrain.Cache
	services   []service
	streams    chan struct{} // holds one value for each that is open

	addr, tcpAddr, httpURL, token string
	self                          *grpc.ClientConn // how REST and Call reach the services

	closers   []func() error
	closeOnce sync.Once
	closeErr  error
}

type service struct {
	desc *grpc.ServiceDesc
	impl any
}

// Start returns once the daemon is listening. If the home's usual daemon is running already, the error is ErrRunning.
func Start(c Config) (_ *Server, err error) {
	c.Home, c.Log = cmp.Or(c.Home, home.Default()), cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	s := &Server{
		config:  c,
		nodeFS:  nodefs.Root(c.Home.NodeFS()),
		metrics: metrics.New(version.String()),
		streams: make(chan struct{}, MaxStreams),
	}
	defer func() {
		if err != nil {
			_ = s.Close() // the first error says it all
		}
	}()
	socket, err := s.listenSocket()
	if err != nil {
		return nil, err
	}
	if err := s.openStores(); err != nil {
		return nil, err
	}
	pb.RegisterBenchServer(s, bench{Server: s})
	pb.RegisterConsoleServer(s, console{Server: s})
	pb.RegisterFixturesServer(s, Fixtures{daemon: s})
	pb.RegisterPlannerServer(s, plannerService{Server: s})
	s.registerCoverage()
	s.registerFirmware()
	s.registerRecorder()
	s.registerHost()
	s.registerLoad()
	if err := s.listen(socket); err != nil {
		return nil, err
	}
	s.onClose(s.sessions.endAll)
	return s, nil
}

func (s *Server) openStores() error {
	limits, err := record.LimitsFromEnv()
	if err != nil {
		return err
	}
	if s.recordings, err = record.NewStore(s.config.Home.Recordings(), limits); err != nil {
		return err
	}
	s.onClose(s.recordings.Close)
	if s.library, err = backends.OpenLibrary(s.config.Home.Library()); err != nil {
		return err
	}
	s.onClose(func() error {
		s.library.Close()
		return nil
	})
	if err := s.nodeFS.Sweep(); err != nil {
		s.config.Log.Warn("clearing the storage of past sessions", "error", err)
	}
	return nil
}

// RegisterService adds a service to each of the daemon's listeners. It is a grpc.ServiceRegistrar.
func (s *Server) RegisterService(desc *grpc.ServiceDesc, impl any) {
	s.services = append(s.services, service{desc, impl})
}

// onClose has Close call f, before all that was added earlier.
func (s *Server) onClose(f func() error) { s.closers = append(s.closers, f) }

// Addr returns the address that clients dial.
func (s *Server) Addr() string { return s.addr }

// HTTP returns the base URL of REST, the metrics and the page, or "" if there is none.
func (s *Server) HTTP() string { return s.httpURL }

// Close ends every session and stops listening.
func (s *Server) Close() error {
	s.closeOnce.Do(func() {
		for _, f := range slices.Backward(s.closers) {
			s.closeErr = errors.Join(s.closeErr, f())
		}
	})
	return s.closeErr
}

// newGRPC returns a gRPC server with every service, which stops with the daemon.
func (s *Server) newGRPC(options ...grpc.ServerOption) *grpc.Server {
	g := grpc.NewServer(append(options,
		grpc.MaxRecvMsgSize(MaxRequest),
		// A session ends with its owner, also one that vanishes without a word.
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: time.Minute, Timeout: 10 * time.Minute}),
		grpc.ChainUnaryInterceptor(s.metrics.UnaryInterceptor, s.guardUnary),
		grpc.ChainStreamInterceptor(s.metrics.StreamInterceptor, s.guardStream),
	)...)
	checks := health.NewServer()
	for _, svc := range s.services {
		g.RegisterService(bounded(svc.desc), svc.impl)
		checks.SetServingStatus(svc.desc.ServiceName, healthpb.HealthCheckResponse_SERVING)
	}
	healthpb.RegisterHealthServer(g, checks)
	reflection.Register(g)
	s.onClose(func() error {
		// The sessions have ended, so calls are about to return; streams that wait for more are cut off.
		cutOff := time.AfterFunc(200*time.Millisecond, g.Stop)
		defer cutOff.Stop()
		g.GracefulStop()
		return nil
	})
	return g
}

func (s *Server) guardUnary(
	ctx context.Context,
	req any,
	info *grpc.UnaryServerInfo,
	handler grpc.UnaryHandler,
) (reply any, err error) {
	defer func() { err = s.finishCall(info.FullMethod, recover(), err) }()
	return handler(ctx, req)
}

func (s *Server) guardStream(
	srv any,
	stream grpc.ServerStream,
	info *grpc.StreamServerInfo,
	handler grpc.StreamHandler,
) (err error) {
	defer func() { err = s.finishCall(info.FullMethod, recover(), err) }()
	select {
	case s.streams <- struct{}{}:
		defer func() { <-s.streams }()
		return handler(srv, stream)
	default:
		return apierr.Limit.Errorf("%d streams are open already; close some", MaxStreams)
	}
}

// finishCall turns a call's error, or its panic, into a status.
func (s *Server) finishCall(method string, panicked any, err error) error {
	if panicked != nil {
		s.config.Log.Error("call panicked", "method", method, "panic", panicked, "stack", string(debug.Stack()))
		err = apierr.Internal.Errorf("the bench has a bug (%v); the daemon's log has the stack, please report it", panicked)
	}
	return apierr.ToStatus(err)
}
