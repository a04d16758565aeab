// Package agreement holds a mesh of built-in nodes to the same mesh on real firmware.
package agreement

import (
	"math"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/clients/go/workflows"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// WithinFivePercent runs a plan on both kinds of node with some seeds, such as 1..20. It logs the mean of each figure,
// with the standard error of the difference, and fails the test for each that is more than 5% off. Where that error
// is itself over 5%, as for something that happens with few seeds, it takes two such errors more to fail.
func WithinFivePercent(t *testing.T, plan workflows.Plan, seedList, firmware string) {
	seeds, err := workflows.ParseSeeds(seedList)
	if err != nil {
		t.Fatal(err)
	}
	daemon := benchtest.DaemonIn(t, t.TempDir())
	sweep := func(firmware string) []*pb.TestResult {
		plan.Spec = proto.CloneOf(plan.Spec)
		plan.Spec.Firmware = firmware
		runs, err := workflows.Sweep(t.Context(), daemon, plan, seeds, 0, nil)
		if err != nil {
			t.Fatal(err)
		}
		return runs
	}
	builtin, native := sweep("builtin"), sweep(firmware)
	for _, figure := range workflows.Figures {
		if len(figure.Values(builtin))+len(figure.Values(native)) == 0 {
			continue
		}
		got, want := workflows.SpreadOf("", figure.Values(builtin)), workflows.SpreadOf("", figure.Values(native))
		if got.Mean == want.Mean {
			t.Logf("%-16s both %.3f", figure.Name, got.Mean)
			continue
		}
		off, allowed := got.Mean-want.Mean, 0.05*want.Mean
		doubt := math.Hypot(got.StandardDeviation, want.StandardDeviation) / math.Sqrt(float64(len(seeds)))
		t.Logf("%-16s built-in %10.3f  native %10.3f  %+.1f%% ± %.1f",
			figure.Name, got.Mean, want.Mean, 100*off/want.Mean, 100*doubt/want.Mean)
		if doubt > allowed {
			t.Logf("%-16s varies too much for these seeds to show 5%%", figure.Name)
			allowed += 2 * doubt
		}
		if !(math.Abs(off) <= allowed) {
			t.Errorf("%s is more than 5%% off", figure.Name)
		}
	}
}
