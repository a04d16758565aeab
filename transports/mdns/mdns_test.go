//go:build linux

package mdns

import (
	"bufio"
	"errors"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	dns "golang.org/x/net/dns/dnsmessage"

	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/transports"
	"github.com/meshbenchd/meshbench/transports/tcp"
	"github.com/meshbenchd/meshbench/transports/transporttest"
)

var service = Service{Name: "St. Andrews 📡", Type: "_meshtastic._tcp", Text: []string{"id=!a1b2c3d4"}}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func listen(t *testing.T, addr string) transports.Endpoint {
	e, err := tcp.Listen(addr, &transporttest.Log{})
	must(t, err)
	t.Cleanup(func() { e.Close() })
	return e
}

// isolated runs the test again in a network namespace of its own, so that its multicast reaches no one
// else. It reports true in that run.
func isolated(t *testing.T) bool {
	const marker = "MESHBENCH_TEST_IN_NAMESPACE"
	if os.Getenv(marker) != "" {
		return true
	}
	unshare, ip := testenv.Tool(t, "unshare"), testenv.Tool(t, "ip")
	testenv.Tool(t, "python")
	if out, err := exec.Command(unshare, "-rn", "true").CombinedOutput(); err != nil {
		testenv.Missing(t, "cannot make a network namespace: "+string(out))
	}
	const network = `$0 link add name one type veth peer name two && $0 addr add 192.0.2.1/24 dev one &&
		for link in lo one two; do $0 link set $link up; done && exec "$@"`
	cmd := exec.CommandContext(t.Context(), unshare, "-rn", "sh", "-c", network, ip, os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), marker+"=1")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return false
}

func query(name string) []byte {
	packed, _ := (&dns.Message{Header: dns.Header{ID: 7}, Questions: []dns.Question{{Name: dns.MustNewName(name), Type: dns.TypePTR, Class: dns.ClassINET}}}).Pack()
	return packed
}

func TestZeroconfFindsTheEndpointAndSeesItGo(t *testing.T) {
	if !isolated(t) {
		return
	}
	if _, err := Announce(listen(t, "127.0.0.1:0"), service); !errors.Is(err, apierr.Invalid) || !strings.Contains(err.Error(), "0.0.0.0") {
		t.Errorf("on loopback: %v", err)
	}
	e, err := Announce(listen(t, "0.0.0.0:4403"), service)
	must(t, err)

	plain, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(192, 0, 2, 1)})
	must(t, err)
	defer plain.Close()
	_, err = plain.WriteToUDPAddrPort(query("_MESHTASTIC._tcp.local."), group)
	must(t, errors.Join(err, plain.SetDeadline(time.Now().Add(time.Minute))))
	var reply dns.Message
	buf := make([]byte, 1500)
	n, err := plain.Read(buf)
	must(t, errors.Join(err, reply.Unpack(buf[:n])))
	if reply.ID != 7 || len(reply.Questions) != 1 || len(reply.Answers) != 1 || len(reply.Additionals) != 3 {
		t.Errorf("a plain DNS client got %#v", &reply)
	}

	browser := testenv.Python(t, "testdata/browse.py", "_meshtastic._tcp.local.", "192.0.2.1")
	browser.Stderr = os.Stderr
	out, err := browser.StdoutPipe()
	must(t, errors.Join(err, browser.Start()))
	lines := bufio.NewScanner(out)
	for _, want := range []string{"St  Andrews 📡 192-0-2-1-4403._meshtastic._tcp.local. ['192.0.2.1'] 4403 !a1b2c3d4", "gone"} {
		if lines.Scan(); lines.Text() != want {
			t.Fatalf("the browser says %q, want %q", lines.Text(), want)
		}
		must(t, e.Close())
	}
	must(t, browser.Wait())
}

func FuzzAnswer(f *testing.F) {
	f.Add("Alice", query("_meshtastic._tcp.local."), true)
	f.Add(strings.Repeat("é.", 40), query("_services._dns-sd._udp.local."), false)
	f.Fuzz(func(t *testing.T, name string, query []byte, plain bool) {
		z := newZone(Service{Name: name, Type: service.Type}, netip.MustParseAddrPort("192.168.100.200:65535"))
		if _, err := z.announcement(lifetime); err != nil {
			t.Fatalf("%q cannot be announced: %v", name, err)
		}
		if reply := z.answer(query, plain); reply != nil && (new(dns.Message).Unpack(reply) != nil || z.answer(reply, plain) != nil) {
			t.Fatalf("the reply %x is damaged, or would be answered in turn", reply)
		}
	})
}
