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
	const rounds, smallRuns = 7, 7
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
	start := u.test(1, append(args, "1ms")...)
	unrelated := u.afterBoot(start)
	r := u.test(1, append(args, "10m")...)
	cost := float64(u.afterBoot(r)-unrelated) / r.judged()
	all.note("ns/reception"+suffix, cost)
	all.note("cpu-ns/reception"+suffix, float64(r.cpu-start.cpu)/r.judged())
	all.note("s-to-start"+suffix, start.wall.Seconds())
	all.note("x-real-time"+suffix, r.speed())
	all.note("MB"+suffix, r.peakMB)
	return cost
}

// afterBoot returns how long a command took once its nodes had booted, which is when its recording starts.
// The time before that is the same for a run of any length, and would only add its scatter to a difference.
func (u user) afterBoot(r run) time.Duration {
	out, err := u.meshctl("recordings", "show", r.GetRecording(), "--json").Output()
	u.ok(err)
	recording := &pb.Recording{}
	u.ok(codec.Unmarshal(out, recording))
	return r.ended.Sub(recording.GetStarted().AsTime())
}
