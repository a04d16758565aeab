package benchtest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// spy is a test that keeps its errors to itself.
type spy struct {
	testing.TB
	errors string
}

func (s *spy) Errorf(format string, args ...any) { s.errors += fmt.Sprintf(format, args...) }

func TestAFaultThatCouldNotBeCausedOrNeverCameFailsTheTest(t *testing.T) {
	const fixture = `
nodes: [{name: R, role: repeater}]
faults: [{kind: backlog, node: R}, {kind: reboot, node: R, at: 1h}]`
	user := &spy{}
	t.Run("a user's test", func(t *testing.T) {
		user.TB = t
		wb := benchtest.Open(user, benchtest.DaemonIn(t, t.TempDir()), meshbench.Spec(&pb.SessionSpec{Text: fixture}))
		if err := wb.Advance(t.Context(), time.Second); err != nil {
			t.Fatal(err)
		}
	})
	if !strings.Contains(user.errors, "backlog-1") || !strings.Contains(user.errors, "reboot-1 takes effect: it never") {
		t.Errorf("its errors are %q", user.errors)
	}
}
