package bench

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/internal/testapp"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// medianMs times f some number of times.
func medianMs(times int, f func()) float64 {
	took := make([]time.Duration, times)
	for i := range took {
		began := time.Now()
		f()
		took[i] = time.Since(began)
	}
	slices.Sort(took)
	return took[times/2].Seconds() * 1000
}

func BenchmarkOpenASession(b *testing.B) {
	eachFirmware(b, func(u user, firmware string) {
		daemon := benchtest.DaemonIn(u, u.TempDir())
		u.report(medianMs(21, func() { benchtest.Open(u, daemon, meshbench.Fixture("line"), meshbench.Firmware(firmware)) }), "ms")
	})
}

// BenchmarkInterfaces asks a served mesh for one node's state through each interface, and its companion
// for the time through each endpoint.
func BenchmarkInterfaces(b *testing.B) {
	b.Run("default", func(b *testing.B) {
		eachFirmware(b, func(u user, firmware string) { u.interfaces("--firmware", firmware) })
	})
	b.Run("10000", func(b *testing.B) {
		u := newUser(b)
		u.interfaces("--firmware", "builtin", "--fixture", u.generate(10_000, "1m"))
	})
}

func (u user) interfaces(args ...string) {
	s, status := u.serve(args...), &pb.StatusResponse{}
	out, err := u.meshctl("status", "--json").Output()
	u.ok(err)
	u.ok(codec.Unmarshal(out, status))
	wb, err := meshbench.Dial(status.GetAddr())
	u.ok(err)
	defer wb.Close()
	node := wb.Node(status.GetSessions()[0].GetEndpoints()[0].GetNode())

	viaGo := medianMs(500, func() {
		_, err := node.State(u.Context())
		u.ok(err)
	})
	viaREST := medianMs(500, func() {
		req, _ := http.NewRequest(http.MethodPost, status.GetHttp()+"/v1/bench/nodes", strings.NewReader(`{"node":"`+node.Name+`"}`))
		req.Header.Set("Authorization", "Bearer "+status.GetToken())
		res, err := http.DefaultClient.Do(req)
		u.ok(err)
		_, _ = io.Copy(io.Discard, res.Body)
		u.ok(res.Body.Close())
	})
	viaCLI := medianMs(20, func() { u.ok(u.meshctl("nodes", node.Name).Run()) })
	viaPython := u.figureOf(testenv.Python(u, "testdata/calls.py", node.Name))
	viaTypeScript := u.figureOf(exec.Command(testenv.Tool(u, "node"), "testdata/calls.mjs", node.Name),
		"MESHBENCH_HTTP="+status.GetHttp(), "MESHBENCH_TOKEN="+status.GetToken())

	app := testapp.Dial(u, s.addr)
	overTCP := medianMs(200, func() { app.Ask(wire.CmdGetDeviceTime) })
	path, err := node.ServeSerial(u.Context())
	u.ok(err)
	port, err := os.OpenFile(path, os.O_RDWR|syscall.O_NOCTTY, 0)
	u.ok(err)
	defer port.Close()
	app = testapp.Over(u, port)
	overSerial := medianMs(200, func() { app.Ask(wire.CmdGetDeviceTime) })
	u.report(viaGo, "ms-go", viaPython, "ms-python", viaTypeScript, "ms-typescript",
		viaREST, "ms-rest", viaCLI, "ms-cli", overTCP, "ms-tcp", overSerial, "ms-serial")
}

// figureOf runs a client's script as the user, and returns the number that it prints.
func (u user) figureOf(script *exec.Cmd, env ...string) float64 {
	script.Env, script.Stderr = slices.Concat(u.env, env), os.Stderr
	out, err := script.Output()
	u.ok(err)
	figure, err := strconv.ParseFloat(string(bytes.TrimSpace(out)), 64)
	u.ok(err)
	return figure
}

// BenchmarkLink is half of a command's round trip on a clock so fast that the node takes no time: what
// the journal, the recording, the empty chain of faults and loopback TCP add to one direction.
func BenchmarkLink(b *testing.B) {
	u := newUser(b)
	app := testapp.Dial(b, u.serve("--fixture", "pair", "--firmware", "builtin", "--speed", "1000").addr)
	u.report(500*medianMs(5000, func() { app.Ask(wire.CmdGetDeviceTime) }), "µs")
}
