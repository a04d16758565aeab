package driver_test

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/pty"
)

func TestOthersClientsWorkWhileTheBenchUsesTheSameCompanion(t *testing.T) {
	bob, _ := wire.NodeIdentity(seed, "Bob", "")
	python := func(t *testing.T, addr string) *exec.Cmd {
		return testenv.Python(t, "testdata/app.py", addr, bob.Public.String())
	}
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		t.Run("meshcore.js", func(t *testing.T) {
			runApp(t, firmware, meshbench.Node.Serve, func(t *testing.T, addr string) *exec.Cmd {
				return testenv.Node(t, "testdata/app.mjs", addr, bob.Public.String())
			})
		})
		t.Run("PyPI meshcore", func(t *testing.T) { runApp(t, firmware, meshbench.Node.Serve, python) })
		t.Run("PyPI meshcore on a pty", func(t *testing.T) {
			runApp(t, firmware, meshbench.Node.ServeSerial, func(t *testing.T, addr string) *exec.Cmd {
				app := python(t, addr)
				app.Env = append(os.Environ(), "PYTHONPATH="+pty.PythonPath(addr))
				return app
			})
		})
	})
}

func runApp(t *testing.T, firmware string, serve func(meshbench.Node, context.Context) (string, error), command func(*testing.T, string) *exec.Cmd) {
	must, ctx := (&bench{TB: t}).must, t.Context()
	fixture := &pb.Fixture{Seed: seed, Nodes: line()}
	for i, n := range fixture.GetNodes()[1:] {
		fixture.Links = append(fixture.Links, &pb.Link{From: fixture.GetNodes()[i].GetName(), To: n.GetName(), SnrDb: 8})
	}
	wb := benchtest.Open(t, benchtest.DaemonIn(t, t.TempDir()), meshbench.Definition(fixture), meshbench.Firmware(firmware), meshbench.Speed(20))
	addr, err := serve(wb.Node("Alice"), ctx)
	must(err)
	app := command(t, addr)
	app.Stderr = t.Output()
	output, err := app.StdoutPipe()
	must(err)
	must(app.Start())
	defer keepAsking(t, wb.Node("Alice"))()

	var got []string
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if got = append(got, strings.TrimSpace(lines.Text())); lines.Text() == "acked" {
			must(wb.Advance(ctx, 10*time.Second)) // until the air is clear
			must(wb.Node("Bob").Post(ctx, "", "to all"))
		}
	}
	must(app.Wait())
	want := []string{"contacts: East Hill, West Hill, Bob", "acked", "channel: Bob: to all"}
	if !slices.Equal(got, want) {
		t.Errorf("the app printed %q, want %q", got, want)
	}
	_, err = wb.Node("Bob").Await(ctx, "from the app", time.Second)
	must(err)
}

// keepAsking types on a companion's console until the function that it returns is called.
func keepAsking(t *testing.T, alice meshbench.Node) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var asking sync.WaitGroup
	asking.Go(func() {
		for tick := time.Tick(2 * time.Millisecond); ctx.Err() == nil; <-tick {
			if reply, err := alice.Console().Ask(ctx, "get name", 500); ctx.Err() == nil && reply != "> Alice" {
				t.Errorf("the bench got %q, %v", reply, err)
				return
			}
		}
	})
	return func() {
		cancel()
		asking.Wait()
	}
}
