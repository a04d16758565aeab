package web_test

import (
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/internal/testapp"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestADroppedFrameIsMarkedAndEachMessageHasItsOwnPath(t *testing.T) {
	daemon, client := startDaemon(t, freshConfig(t))
	ctx := t.Context()
	mesh := meshbench.NewMesh("two").Companion("Alice").Companion("Bob").Chain(8, "Alice", "Bob")
	wb := benchtest.Open(t, client, meshbench.Definition(mesh.Fixture), meshbench.Firmware("builtin"))
	_, err := wb.Call(ctx, "bench.fault", map[string]any{"id": "deaf", "node": "Bob", "kind": "lose_packets", "count": 1})
	must(t, err)
	must(t, wb.Node("Alice").Send(ctx, "Bob", "ping again"))
	must(t, wb.Node("Alice").Send(ctx, "Bob", "ping"))
	must(t, wb.Advance(ctx, 10*time.Second))

	addr, err := wb.Node("Alice").Serve(ctx)
	must(t, err)
	_, err = wb.Call(ctx, "bench.fault", map[string]any{"id": "lossy", "kind": "drop_frames", "direction": "to_app"})
	must(t, err)
	testapp.Dial(t, addr).Send(wire.CmdGetDeviceTime.Frame())
	_, err = wb.Recorder.Wait(ctx, &pb.WaitRequest{Type: "curr_time"})
	must(t, err)

	p := signIn(t, daemon)
	p.click("#tab-Protocol", "")
	p.see(rows, "node → appcurr_timedropped by lossy")
	p.click("#tab-Messages", "")
	p.click(rows, "pingacknowledged")
	p.see(".trace", "Bob: delivered")
	p.click(rows, "ping again")
	p.see(".trace", "the fault deaf dropped it")
	p.wantNoErrors()
}
