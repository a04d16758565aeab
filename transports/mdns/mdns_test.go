//go:build linux

package mdns_test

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

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports"
	"github.com/meshbenchd/meshbench/transports/mdns"
	"github.com/meshbenchd/meshbench/transports/tcp"
	"github.com/meshbenchd/meshbench/transports/transporttest"
)

var service = mdns.Service{Name: "St. Andrews 📡", Type: "_meshtastic._tcp", Text: []string{"id=!a1b2c3d4"}}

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

func TestZeroconfFindsTheEndpointAndSeesItGo(t *testing.T) {
	if !isolated(t) {
		return
	}
	if _, err := mdns.Announce(listen(t, "127.0.0.1:0"), service); !errors.Is(err, apierr.Invalid) || !strings.Contains(err.Error(), "0.0.0.0") {
		t.Errorf("on loopback: %v", err)
	}
	e, err := mdns.Announce(listen(t, "0.0.0.0:4403"), service)
	must(t, err)

	plain, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(192, 0, 2, 1)})
	must(t, err)
	defer plain.Close()
	_, err = plain.WriteToUDPAddrPort(mdns.Query("_MESHTASTIC._tcp.local."), netip.MustParseAddrPort("224.0.0.251:5353"))
	must(t, errors.Join(err, plain.SetDeadline(time.Now().Add(time.Minute))))
	var reply dns.Message
	buf := make([]byte, 1500)
	n, err := plain.Read(buf)
	must(t, errors.Join(err, reply.Unpack(buf[:n])))
	if reply.ID != 7 || len(reply.Questions) != 1 || len(reply.Answers) != 1 || len(reply.Additionals) != 3 {
		t.Errorf("a plain DNS client got %#v", &reply)
	}
	browse(t, "St  Andrews 📡 192-0-2-1-4403._meshtastic._tcp.local. ['192.0.2.1'] 4403 !a1b2c3d4", e.Close)
}

func TestAMeshtasticNodeThatIsServedWithMDNSIsFoundUntilItIsDropped(t *testing.T) {
	if !isolated(t) {
		return
	}
	mesh := meshbench.NewMesh("town").Companion("Alice")
	mesh.Protocol = "meshtastic"
	wb := benchtest.Open(t, benchtest.DaemonIn(t, t.TempDir()), meshbench.Definition(mesh.Fixture))
	_, err := wb.Bench.Serve(t.Context(), &pb.ServeRequest{Listen: "0.0.0.0:4403", Mdns: true})
	must(t, err)
	browse(t, "Alice 192-0-2-1-4403._meshtastic._tcp.local. ['192.0.2.1'] 4403 "+wire.ID(wire.NodeNum(0, "Alice")),
		func() error { return wb.Node("Alice").Drop(t.Context()) })
}

// browse has zeroconf find a service, and see it go once it is taken away.
func browse(t *testing.T, found string, takeAway func() error) {
	browser := testenv.Python(t, "testdata/browse.py", "_meshtastic._tcp.local.", "192.0.2.1")
	browser.Stderr = os.Stderr
	out, err := browser.StdoutPipe()
	must(t, errors.Join(err, browser.Start()))
	lines := bufio.NewScanner(out)
	for _, want := range []string{found, "gone"} {
		if lines.Scan(); lines.Text() != want {
			t.Fatalf("the browser says %q, want %q", lines.Text(), want)
		}
		must(t, takeAway())
	}
	must(t, browser.Wait())
}
