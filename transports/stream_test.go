//go:build linux

package transports_test

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/internal/testapp"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports"
	"github.com/meshbenchd/meshbench/transports/pty"
	"github.com/meshbenchd/meshbench/transports/tcp"
	"github.com/meshbenchd/meshbench/transports/transporttest"
	"github.com/meshbenchd/meshbench/transports/ws"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// kind is a transport that carries a byte stream.
type kind struct {
	name string
	addr func(t testing.TB) string
	open func(addr string, h transports.Handler) (transports.Endpoint, error)
	dial func(addr string) (io.ReadWriteCloser, error)
}

var kinds = []kind{
	{"tcp", func(testing.TB) string { return "" }, tcp.Listen,
		func(addr string) (io.ReadWriteCloser, error) { return net.Dial("tcp", addr) }},
	{"serial", func(t testing.TB) string { return filepath.Join(t.TempDir(), "ports", "node") }, pty.Open,
		func(addr string) (io.ReadWriteCloser, error) { return os.OpenFile(addr, os.O_RDWR|syscall.O_NOCTTY, 0) }},
	{"ws", func(testing.TB) string { return "" }, openWS, dialWS},
}

func openWS(addr string, h transports.Handler) (transports.Endpoint, error) {
	opening, err := ws.Transport.Prepare(transports.Request{ServeRequest: &pb.ServeRequest{Listen: addr}})
	if err != nil {
		return nil, err
	}
	return opening.Open(h)
}

func dialWS(addr string) (io.ReadWriteCloser, error) { return testapp.WebSocket(addr) }

type served struct {
	kind
	transports.Endpoint
	log *transporttest.Log
}

func (k kind) serve(t testing.TB) served {
	log := &transporttest.Log{}
	e, err := k.open(k.addr(t), log)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { e.Close() })
	return served{k, e, log}
}

func eachKind(t *testing.T, test func(t *testing.T, s served)) {
	for _, k := range kinds {
		t.Run(k.name, func(t *testing.T) { test(t, k.serve(t)) })
	}
}

// connect returns a client once the handler has seen the given comings and goings.
func (s served) connect(t testing.TB, comings string) io.ReadWriteCloser {
	t.Helper()
	app, err := s.dial(s.Addr())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { app.Close() })
	s.log.AwaitComings(t, comings)
	return app
}

func expect(t interface{ Fatalf(string, ...any) }, app io.Reader, want []byte) {
	got := make([]byte, len(want))
	if _, err := io.ReadFull(app, got); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("read %.100q, %v; want %.100q", got, err, want)
	}
}

func expectEnd(t *testing.T, app io.Reader) {
	t.Helper()
	if n, err := app.Read(make([]byte, 1)); err == nil {
		t.Fatalf("read %d bytes from a connection that should have ended", n)
	}
}

func TestAnyBytesPassUnchangedBothWays(t *testing.T) {
	eachKind(t, func(t *testing.T, s served) {
		app := s.connect(t, "+")
		var sent []byte
		rapid.Check(t, func(t *rapid.T) {
			writes := rapid.SliceOf(rapid.SliceOf(rapid.Byte())).Draw(t, "writes")
			writes = append(writes, []byte("\r\n\x03\x04\x11\x13\x7f\xff"))
			for _, data := range writes {
				s.Send(data)
			}
			all := bytes.Join(writes, nil)
			expect(t, app, all)
			if _, err := app.Write(all); err != nil {
				t.Fatal(err)
			}
			sent = append(sent, all...)
		})
		s.log.AwaitData(t, sent)
	})
}

func TestANewClientReplacesTheOldAndGetsNoLeftovers(t *testing.T) {
	eachKind(t, func(t *testing.T, s served) {
		s.Send([]byte("for no one"))
		unread := s.connect(t, "+")
		s.Send([]byte("never read"))
		unread.Close()
		s.log.AwaitComings(t, "+-")
		old := s.connect(t, "+-+")
		app := s.connect(t, "+-+-+")
		expectEnd(t, old)
		s.Send([]byte("fresh"))
		expect(t, app, []byte("fresh"))
	})
}

func TestWhatAClientWroteBeforeLeavingAtOnceArrives(t *testing.T) {
	eachKind(t, func(t *testing.T, s served) {
		for range 20 {
			app, err := s.dial(s.Addr())
			if err != nil {
				t.Fatal(err)
			}
			_, _ = app.Write([]byte("reboot\r"))
			app.Close()
			s.log.AwaitData(t, []byte("reboot\r"))
		}
	})
}

func TestAnAppThatStopsReadingLosesWholeWritesAndStallsNothing(t *testing.T) {
	eachKind(t, func(t *testing.T, s served) {
		app := s.connect(t, "+")
		write := append(bytes.Repeat([]byte{'.'}, 999), '\n')
		for len(s.log.Warnings()) == 0 {
			s.Send(write)
		}
		for range transports.Backlog / len(write) {
			expect(t, app, write)
		}
		s.Close()
		s.log.AwaitWarning(t, "4 MiB unread")
	})
}

func TestResetAndRefuseThrowTheClientOffAndKeepTheAddress(t *testing.T) {
	eachKind(t, func(t *testing.T, s served) {
		app := s.connect(t, "+")
		s.Send([]byte("half"))
		s.Reset()
		expect(t, app, []byte("half"))
		expectEnd(t, app)
		app = s.connect(t, "+-+")
		s.Set(transports.Conditions{Refuse: true})
		expectEnd(t, app)
		if app, err := s.dial(s.Addr()); err == nil {
			expectEnd(t, app)
			app.Close()
		}
		_, err := s.open(s.Addr(), s.log)
		want := strings.TrimPrefix(s.Addr(), "ws://") + " is already in use"
		if !errors.Is(err, apierr.InUse) || !strings.Contains(err.Error(), want) {
			t.Errorf("a second endpoint at the address: %v", err)
		}
		s.Set(transports.Conditions{})
		s.connect(t, "+-+-+")
	})
}

func TestCloseDeliversWhatIsQueuedAndTheAddressCanReturn(t *testing.T) {
	eachKind(t, func(t *testing.T, s served) {
		app := s.connect(t, "+")
		s.Send([]byte("last words"))
		closed := make(chan error)
		go func() { closed <- s.Close() }()
		expect(t, app, []byte("last words"))
		expectEnd(t, app)
		if err := <-closed; err != nil || s.log.Comings() != "+-" {
			t.Fatalf("Close: %v, with clients %s", err, s.log.Comings())
		}
		if _, err := s.dial(s.Addr()); err == nil {
			t.Fatal("the address still answers")
		}
		again, err := s.open(s.Addr(), s.log)
		if err != nil {
			t.Fatal(err)
		}
		defer again.Close()
		s.connect(t, "+-+")
	})
}

func TestABadAddressIsNamedAndNothingIsOverwritten(t *testing.T) {
	for addr, want := range map[string]string{"5000": "write HOST:PORT", "127.0.0.1:99999": "invalid port"} {
		if _, err := tcp.Listen(addr, nil); !errors.Is(err, apierr.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", addr, err)
		}
	}
	file := filepath.Join(t.TempDir(), "notes")
	if err := os.WriteFile(file, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := pty.Open(file, nil)
	if kept, _ := os.ReadFile(file); !errors.Is(err, apierr.InUse) || string(kept) != "mine" {
		t.Errorf("got %v, and the file holds %q", err, kept)
	}
}

func TestALinkThatAKilledProcessLeftIsTakenOver(t *testing.T) {
	path := filepath.Join(t.TempDir(), "node")
	if err := os.Symlink("/dev/pts/99999", path); err != nil {
		t.Fatal(err)
	}
	k := kinds[1]
	k.addr = func(testing.TB) string { return path }
	k.serve(t).connect(t, "+")
}

// BenchmarkSend times one frame from Send until the app has read it.
func BenchmarkSend(b *testing.B) {
	for _, k := range kinds {
		b.Run(k.name, func(b *testing.B) {
			s := k.serve(b)
			app, frame := s.connect(b, "+"), make([]byte, 64)
			for b.Loop() {
				s.Send(frame)
				expect(b, app, frame)
			}
		})
	}
}
