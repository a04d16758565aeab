package tak

import (
	"bufio"
	"context"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/meshbenchd/meshbench/internal/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// inbox is a Handler that holds a client up while it is full.
type inbox chan string

func (in inbox) Warn(text string) { in <- "warning: " + text }

func (in inbox) Event(ctx context.Context, xml []byte) {
	select {
	case in <- string(xml):
	case <-ctx.Done():
	}
}

func listen(t *testing.T) (*Server, inbox) {
	in := make(inbox, 1)
	s, err := Listen("", in)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s, in
}

func dial(t *testing.T, s *Server) (net.Conn, *bufio.Reader) {
	before := s.Clients()
	conn, err := net.Dial("tcp", s.Addr())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	testenv.Eventually(t, "the client's slot", func() bool { return s.Clients() > before })
	return conn, bufio.NewReader(conn)
}

func expect(t *testing.T, r *bufio.Reader, end byte, part string) {
	t.Helper()
	if got, err := r.ReadString(end); !strings.Contains(got, part) {
		t.Errorf("got %q, %v; want %q in it", got, err, part)
	}
}

func TestAnEventReachesTheHandlerAndTheOtherClientsAndAPingOnlyGetsItsPong(t *testing.T) {
	s, in := listen(t)
	first, fromFirst := dial(t, s)
	_, fromSecond := dial(t, s)
	const event = `<event uid="me" type="a-f-G"/>`
	_, _ = io.WriteString(first, `<event type="t-x-d-d"></event>`+"\r\n\uFEFF"+event+`<event type="t-x-c-t"/>`)
	if got := <-in; got != event {
		t.Errorf("the handler got %q", got)
	}
	expect(t, fromSecond, '>', event)
	if line, _ := fromFirst.ReadString('\n'); !strings.HasPrefix(line, `<event version="2.0" uid="takPong"`) {
		t.Errorf("the sender got %q", line)
	}
}

func TestALateClientGetsEachUnitsLastEventAndNoOldChat(t *testing.T) {
	s, _ := listen(t)
	s.Publish("one", []byte("old\n"))
	s.Publish("", []byte("chat\n"))
	s.Publish("one", []byte("new\n"))
	_, r := dial(t, s)
	s.Publish("", []byte("live\n"))
	expect(t, r, '\n', "new")
	expect(t, r, '\n', "live")
}

func TestAClientThatSendsSomethingElseIsThrownOffWithTheCause(t *testing.T) {
	for input, cause := range map[string]string{
		"\x16\x03\x01":                            "without TLS",
		"<event><a></b></event>":                  "cannot be read",
		"<event>" + strings.Repeat("x", MaxEvent): "longer than 64 KiB",
	} {
		s, in := listen(t)
		conn, _ := dial(t, s)
		_, _ = io.WriteString(conn, input)
		if got := <-in; !strings.Contains(got, cause) {
			t.Errorf("got %q, want %q in it", got, cause)
		}
		testenv.Eventually(t, "the client to be gone", func() bool { return s.Clients() == 0 })
	}
}

func TestCloseDoesNotWaitForAHandlerThatHoldsAClientUp(t *testing.T) {
	s, in := listen(t)
	conn, r := dial(t, s)
	_, _ = io.WriteString(conn, strings.Repeat("<event/>", 3))
	testenv.Eventually(t, "the first event", func() bool { return len(in) == 1 })
	s.Close()
	if _, err := r.ReadByte(); err == nil {
		t.Error("the connection is still open")
	}
}

func FuzzStreamGivesTheSameEventsWhereverItIsCut(f *testing.F) {
	f.Add([]byte("<?xml version='1.0'?>\n<event type='a'><![CDATA[</event>]]>é</event>\r\n<event type=\"b\"/>"), 57)
	f.Fuzz(func(t *testing.T, data []byte, cut int) {
		events := func(pieces ...[]byte) (found []string) {
			var s stream
			for _, piece := range pieces {
				_ = s.feed(piece, func(kind string, xml []byte) { found = append(found, kind+" "+string(xml)) })
			}
			return found
		}
		cut = min(max(cut, 0), len(data))
		if whole, cut := events(data), events(data[:cut], data[cut:]); !slices.Equal(whole, cut) {
			t.Errorf("whole: %q\ncut: %q", whole, cut)
		}
	})
}
