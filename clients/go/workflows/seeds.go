package workflows

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	// MaxSeeds is the most seeds in one list.
	MaxSeeds    = 1_000_000
	sweepFormat = 2
)

// ParseSeeds reads seeds and ranges of them, such as `1..100` or `3,7,20..29`, and returns them sorted.
func ParseSeeds(list string) (seeds []uint64, err error) {
	for part := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(part, "..")
		if !isRange {
			to = from
		}
		first, err1 := strconv.ParseUint(strings.TrimSpace(from), 10, 64)
		last, err2 := strconv.ParseUint(strings.TrimSpace(to), 10, 64)
		if err1 != nil || err2 != nil || last < first {
			return nil, apierr.Invalid.Errorf("seeds %q are not numbers and ranges such as 1..100 or 3,7,20..29", list)
		}
		if last-first >= uint64(MaxSeeds-len(seeds)) {
			return nil, apierr.Limit.Errorf("seeds %q are more than %d", list, MaxSeeds)
		}
		for i := range last - first + 1 {
			seeds = append(seeds, first+i)
		}
	}
	slices.Sort(seeds)
	return slices.Compact(seeds), nil
}

// Shard returns the part of the seeds that `I/N` stands for: every N-th, from the I-th on, counted from 0.
func Shard(seeds []uint64, shard string) (part []uint64, err error) {
	index, count, _ := strings.Cut(shard, "/")
	i, err1 := strconv.Atoi(index)
	n, err2 := strconv.Atoi(count)
	if err1 != nil || err2 != nil || i < 0 || i >= n {
		return nil, apierr.Invalid.Errorf("shard %q is not I/N with I from 0 to N-1, such as 0/4", shard)
	}
	if i >= len(seeds) {
		return nil, apierr.Invalid.Errorf("shard %s has none of the seeds, and would test nothing; "+
			"use no more shards than the %d that there are seeds for", shard, len(seeds))
	}
	for k, seed := range seeds {
		if k%n == i {
			part = append(part, seed)
		}
	}
	return part, nil
}

// Sweep runs a plan once for each seed, jobs at a time or else on every core, and returns the results in
// the order of the seeds. Each, if not nil, gets them as they come, one at a time.
// The recordings of those that pass are spare.
func Sweep(
	ctx context.Context,
	daemon *meshbench.Workbench,
	plan Plan,
	seeds []uint64,
	jobs int,
	each func(*pb.TestResult),
) ([]*pb.TestResult, error) {
	plan.Retention = cmp.Or(plan.Retention, KeepIfFailed)
	results := make([]*pb.TestResult, len(seeds))
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(max(jobs, 0), runtime.GOMAXPROCS(0)))
	var mu sync.Mutex
	for i, seed := range seeds {
		if running.Err() != nil {
			break
		}
		group.Go(func() (err error) {
			results[i], err = Run(running, daemon, plan.WithSeed(seed))
			if err == nil && each != nil {
				mu.Lock()
				defer mu.Unlock()
				each(results[i])
			}
			return err
		})
	}
	return results, cmp.Or(group.Wait(), ctx.Err())
}

// Summarise puts together runs that are in the order of their seeds. Seeds is the list that all shards share.
func Summarise(runs []*pb.TestResult, seeds string, took time.Duration) *pb.SweepResult {
	sweep := &pb.SweepResult{Format: sweepFormat, Seeds: seeds, WallS: took.Round(time.Millisecond).Seconds(), Runs: runs}
	digests := sha256.New()
	for _, run := range runs {
		sweep.Fixture, sweep.Firmware = run.GetFixture(), run.GetFirmware()
		fmt.Fprintln(digests, run.GetSeed(), run.GetDigest())
		if !run.GetPassed() {
			sweep.FailedSeeds = append(sweep.FailedSeeds, run.GetSeed())
		}
	}
	sweep.Passed, sweep.Digest = len(runs) > 0 && len(sweep.FailedSeeds) == 0, fmt.Sprintf("%x", digests.Sum(nil)[:16])
	sweep.Spread = spreads(runs)
	return sweep
}
