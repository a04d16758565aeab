package chaos

import (
	"context"
	"slices"
	"sync"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	// mostInBatch keeps a plan within what a variable can hold.
	mostInBatch = 20
	// batchS is how long a batch may take with no faults, in seconds. Slow tests gain little by sharing a run, and
	// would wait for each other's timeouts.
	batchS = 20
)

// batchSize returns how many tests may share a run, in a suite whose tests take that long each.
func batchSize(testS float64) int { return max(int(min(batchS/testS, mostInBatch)), 1) }

// request is one test that is to run under some faults.
type request struct {
	*pb.SuitePlan_Test
	// alone says that a run with other tests has not told how this one went.
	alone  bool
	answer chan answer
}

type answer struct {
	outcome
	err error
}

// batcher shares runs of a suite's command among the searches of its tests, since starting the command often
// costs more than a test does.
type batcher struct {
	// run returns the outcome of each test, or nil for one that was not heard of. It always has one for a single test.
	run func(ctx context.Context, tests []*pb.SuitePlan_Test) ([]*outcome, error)
	// size is the most tests in one run.
	size int

	mu      sync.Mutex
	waiting []*request
	free    int // how many more runs may start
	running sync.WaitGroup
}

// trial returns the trial of one test. Its context must outlast the runs that it starts, which are others' too.
func (b *batcher) trial(shared context.Context, test string) trial {
	return func(ctx context.Context, faults []*pb.Fault) (outcome, error) {
		r := &request{SuitePlan_Test: &pb.SuitePlan_Test{Name: test, Faults: faults}, answer: make(chan answer, 1)}
		b.dispatch(shared, 0, r)
		select {
		case a := <-r.answer:
			return a.outcome, a.err
		case <-ctx.Done():
			return outcome{}, ctx.Err()
		}
	}
}

// dispatch adds free places and requests, and starts what can be started.
func (b *batcher) dispatch(ctx context.Context, freed int, more ...*request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiting, b.free = append(b.waiting, more...), b.free+freed
	for ; b.free > 0 && len(b.waiting) > 0; b.free-- {
		batch := b.take()
		b.running.Go(func() { b.dispatch(ctx, 1, b.serve(ctx, batch)...) })
	}
}

// take returns the oldest request, and others of other tests, but none that a free place could have.
func (b *batcher) take() []*request {
	batch, most := []*request{b.waiting[0]}, min((len(b.waiting)+b.free-1)/b.free, b.size)
	b.waiting = slices.DeleteFunc(b.waiting[1:], func(r *request) bool {
		sameTest := func(other *request) bool { return other.GetName() == r.GetName() }
		if len(batch) == most || r.alone || batch[0].alone || slices.ContainsFunc(batch, sameTest) {
			return false
		}
		batch = append(batch, r)
		return true
	})
	return batch
}

// serve runs a batch, and returns the requests that need a run of their own.
func (b *batcher) serve(ctx context.Context, batch []*request) (again []*request) {
	var tests []*pb.SuitePlan_Test
	for _, r := range batch {
		tests = append(tests, r.SuitePlan_Test)
	}
	outcomes, err := b.run(ctx, tests)
	for i, r := range batch {
		switch {
		case err != nil:
			r.answer <- answer{err: err}
		case outcomes[i] != nil:
			r.answer <- answer{outcome: *outcomes[i]}
		default:
			r.alone = true
			again = append(again, r)
		}
	}
	return again
}
