package chaos_test

import (
	"cmp"
	"net"
	"os"
	"strconv"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/internal/testenv"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// A search holds the timeline for the app, which comes at another instant in each run, and so other packets collide.
// MESHBENCH_TEST_ATTACHMENTS=200 tries more instants.
func TestEveryShippedFixturePassesWheneverTheAppAttaches(t *testing.T) {
	t.Parallel()
	tries, err := strconv.Atoi(cmp.Or(os.Getenv("MESHBENCH_TEST_ATTACHMENTS"), "8"))
	ok(t, err)
	daemon := benchtest.DaemonIn(t, t.TempDir())
	for _, name := range fixtures.Names() {
		for i := range tries {
			late := time.Duration(i*i*137%40_000+i*550) * time.Millisecond
			if err := attachAfter(t, daemon, name, late); err != nil {
				t.Errorf("%s, attached at %v: %.200v", name, late, err)
			}
		}
	}
}

// attachAfter returns the verdict on a fixture whose app comes that late, and does nothing.
func attachAfter(t *testing.T, daemon *meshbench.Workbench, fixture string, late time.Duration) error {
	ctx, spec := t.Context(), &pb.SessionSpec{Fixture: fixture, Firmware: "builtin", WaitAttach: true, Live: true}
	wb, err := daemon.Open(ctx, meshbench.Spec(spec), meshbench.Paused())
	ok(t, err)
	defer wb.Close()
	endpoint, err := wb.Bench.Serve(ctx, &pb.ServeRequest{})
	ok(t, err)
	ok(t, wb.Advance(ctx, late))
	conn, err := net.Dial("tcp", endpoint.GetAddr())
	ok(t, err)
	defer conn.Close()
	testenv.Eventually(t, "the app", func() bool { return wb.Assert(ctx, meshbench.Attached(endpoint.GetNode(), 1)) == nil })
	ok(t, wb.Advance(ctx, wb.Started().GetDuration().AsDuration()))
	return wb.Assert(ctx)
}
