package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// BenchmarkScale compares the cost of a reception in large meshes with that at 1,000 nodes. A machine's speed drifts,
// so each large run is held to the small ones just before and after it. The figures are medians.
func BenchmarkScale(b *testing.B) {
	const rounds, smallRuns = 5, 7
	for _, nodes := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			u, all := newUser(b), figures{}
			small, large := u.generate(1000, "1m"), u.generate(nodes, "1m")
			for range rounds {
				var near []float64
				runSmall := func() {
					for range smallRuns {
						near = append(near, u.receptionCost(small, all, "-at-1000"))
					}
				}
				runSmall()
				cost := u.receptionCost(large, all, "")
				runSmall()
				all.note("x-cost-at-1000", cost/median(near))
			}
			for unit, values := range all {
				u.report(median(values), unit)
			}
			b.Logf("x-cost-at-1000 in each round: %.2f", all["x-cost-at-1000"])
		})
	}
}

// receptionCost returns the nanoseconds for each reception judged in a run of ten minutes, less one that only starts.
// It notes that and the runs' other figures, with a suffix.
func (u user) receptionCost(fixture string, all figures, suffix string) float64 {
	args := []string{"--fixture", fixture, "--firmware", "builtin", "--for"}
	u.test(1, append(args, "1ms")...) // a virtual machine may have to be given the memory first
	r := u.test(1, append(args, "10m")...)
	running := u.afterBoot(r)
	start := u.test(1, append(args, "1ms")...)
	cost := float64(running-u.afterBoot(start)) / r.judged()
	all.note("ns/reception"+suffix, cost)
	all.note("cpu-ns/reception"+suffix, float64(r.cpu-start.cpu)/r.judged())
	all.note("s-to-start"+suffix, start.wall.Seconds())
	all.note("x-real-time"+suffix, r.speed())
	all.note("MB"+suffix, r.peakMB)
	return cost
}

// afterBoot returns how long the latest command took once its nodes had booted, which is when its recording starts.
// The time before that is the same for a run of any length, and would only add its scatter to a difference.
func (u user) afterBoot(r run) time.Duration {
	out, err := u.meshctl("recordings", "--max", "1", "--json").Output()
	u.ok(err)
	list := &pb.RecorderListResponse{}
	u.ok(codec.Unmarshal(out, list))
	latest := list.GetRecordings()[0]
	if latest.GetId() != r.GetRecording() {
		u.Fatalf("the latest recording is %s, and not %s", latest.GetId(), r.GetRecording())
	}
	return r.ended.Sub(latest.GetStarted().AsTime())
}
