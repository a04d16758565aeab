package meshbench

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/internal/home"
	"github.com/meshbenchd/meshbench/internal/invoke"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

// Dial returns a Workbench for a daemon, bound to no session. It connects at the first call.
//
// The address is `unix:PATH`, HOST:PORT (with TLS unless HOST is loopback), `http://HOST:PORT` (without)
// or `https://HOST:PORT` (with). By default it is MESHBENCH_ADDR, or else the usual socket.
// Over TCP the token is MESHBENCH_TOKEN or, for loopback only, the one in MESHBENCH_HOME.
func Dial(addr string) (*Workbench, error) {
	addr = cmp.Or(addr, os.Getenv("MESHBENCH_ADDR"), "unix:"+home.Default().Socket())
	target, options, err := route(addr)
	if err != nil {
		return nil, err
	}
	conn, err := grpc.NewClient(
		target,
		append(options, grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(invoke.MaxReply)))...)
	if err != nil {
		return nil, apierr.Invalid.Errorf("the daemon's address %q cannot be used: %w", addr, err)
	}
	return bind(&boundConn{conn: conn, addr: addr}, conn.Close), nil
}

func route(addr string) (target string, options []grpc.DialOption, err error) {
	plain := grpc.WithTransportCredentials(insecure.NewCredentials())
	if path, ok := strings.CutPrefix(addr, "unix:"); ok || filepath.IsAbs(addr) {
		path = strings.TrimPrefix(path, "//")
		return "passthrough:///meshbenchd", []grpc.DialOption{
			plain,
			grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
				if path == home.Default().Socket() {
					if err := home.CheckOwner(filepath.Dir(path)); err != nil {
						return nil, err
					}
				}
				return new(net.Dialer).DialContext(ctx, "unix", path)
			}),
		}, nil
	}
	scheme, hostPort, ok := strings.Cut(addr, "://")
	if !ok {
		scheme, hostPort = "", addr
	}
	host, _, err := net.SplitHostPort(hostPort)
	if err != nil || ok && scheme != "http" && scheme != "https" {
		return "", nil, apierr.Invalid.Errorf("the daemon's address %q is neither unix:PATH nor HOST:PORT", addr)
	}
	ip, _ := netip.ParseAddr(host)
	loopback, token := host == "localhost" || ip.IsLoopback(), os.Getenv("MESHBENCH_TOKEN")
	if token == "" && loopback {
		data, _ := os.ReadFile(home.Default().Token()) // without it, the daemon says what is missing
		token = strings.TrimSpace(string(data))
	}
	transport := plain
	if scheme == "https" || scheme == "" && !loopback {
		transport = grpc.WithTransportCredentials(credentials.NewTLS(&tls.Config{MinVersion: tls.VersionTLS12}))
	}
	return "passthrough:///" + hostPort, []grpc.DialOption{transport, grpc.WithPerRPCCredentials(bearer(token))}, nil
}

type bearer string

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + string(b)}, nil
}

func (bearer) RequireTransportSecurity() bool { return false }

// boundConn fills in each request's session, and gives each error its kind.
type boundConn struct {
	conn    *grpc.ClientConn
	addr    string
	session string
}

func (c *boundConn) Invoke(ctx context.Context, method string, req, reply any, options ...grpc.CallOption) error {
	return c.explain(ctx, c.conn.Invoke(ctx, method, c.bound(req), reply, options...))
}

func (c *boundConn) NewStream(
	ctx context.Context,
	desc *grpc.StreamDesc,
	method string,
	options ...grpc.CallOption,
) (grpc.ClientStream, error) {
	stream, err := c.conn.NewStream(ctx, desc, method, options...)
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	return boundStream{stream, c, ctx}, nil
}

func (c *boundConn) bound(req any) any {
	if m, ok := req.(proto.Message); ok {
		return invoke.InSession(m, c.session)
	}
	return req
}

func (c *boundConn) explain(ctx context.Context, err error) error {
	switch err = apierr.FromStatus(err); {
	case err == nil:
	case ctx.Err() != nil:
		return apierr.KindOf(ctx.Err()).Errorf("%w", ctx.Err())
	case apierr.KindOf(err) == apierr.Unavailable && !c.connected():
		return apierr.Unavailable.Errorf("no daemon answers at %s%s", c.addr, advice(c.addr, err))
	}
	return err
}

func (c *boundConn) connected() bool { return c.conn.GetState() == connectivity.Ready }

func advice(addr string, cause error) string {
	if addr == "unix:"+home.Default().Socket() {
		return "; start one with `meshctl serve` or `meshbenchd`"
	}
	return ": " + cause.Error()
}

type boundStream struct {
	grpc.ClientStream
	conn *boundConn
	ctx  context.Context
}

func (s boundStream) SendMsg(m any) error { return s.ClientStream.SendMsg(s.conn.bound(m)) }
func (s boundStream) RecvMsg(m any) error { return s.conn.explain(s.ctx, s.ClientStream.RecvMsg(m)) }
