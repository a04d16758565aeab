package benchtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// opened counts the sessions of each test that is running.
var opened = struct {
	sync.Mutex
	by map[testing.TB]int
}{by: map[testing.TB]int{}}

// folder tells apart the tests of one name in two packages. It is read before any test can change it.
var folder = func() string {
	dir, _ := os.Getwd() // without it, the name is the test's alone
	return filepath.Base(dir)
}()

// underChaos returns the option that gives a test's next session its faults under `meshctl chaos`.
// It skips a test that the plan leaves out.
func underChaos(t testing.TB) meshbench.Option {
	t.Helper()
	text := os.Getenv("MESHBENCH_CHAOS")
	if text == "" {
		return meshbench.Spec(&pb.SessionSpec{})
	}
	plan := &pb.SuitePlan{}
	if err := codec.Unmarshal([]byte(text), plan); err != nil {
		t.Fatalf("meshbench: MESHBENCH_CHAOS is not as `meshctl chaos` prints it: %v", err)
	}
	name := folder + "." + t.Name()
	needs := func(test *pb.SuitePlan_Test) bool { // it, another of its sessions, or a subtest
		return strings.HasPrefix(test.GetName()+" ", name+" ") || strings.HasPrefix(test.GetName(), name+"/")
	}
	if len(plan.GetTests()) > 0 && !slices.ContainsFunc(plan.GetTests(), needs) {
		t.Skip("meshbench: MESHBENCH_CHAOS names other tests")
	}
	if n := countSession(t); n > 1 {
		name += fmt.Sprintf(" (mesh %d)", n)
	}
	return meshbench.Spec(&pb.SessionSpec{Test: name, SuitePlan: text})
}

func countSession(t testing.TB) int {
	opened.Lock()
	defer opened.Unlock()
	opened.by[t]++
	return opened.by[t]
}

// reportTest tells `meshctl chaos` how a test went, if that runs it.
func reportTest(t testing.TB, wb *meshbench.Workbench) error {
	dir := os.Getenv("MESHBENCH_CHAOS_REPORTS")
	if dir == "" || t.Skipped() {
		return nil
	}
	verdict := &pb.ReportTestRequest{}
	if t.Failed() {
		verdict.Failure = t.Name() + " failed; the output says why"
	}
	report, err := wb.Bench.ReportTest(context.Background(), verdict)
	if errors.Is(err, meshbench.ErrNotFound) {
		return nil // the test has ended the session
	} else if err != nil {
		return err
	}
	data, err := codec.Marshal(report)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, wb.ID()+".json"), data, 0o600)
}
