package testenv

import (
	"os"
	"sync"
	"sync/atomic"
	"testing"
)

// lastSeeds has an *atomic.Uint64 for each test's name.
var lastSeeds sync.Map

// Seed returns nil, which leaves a fixture its own seed, unless MESHBENCH_TEST_COUNT_SEEDS is set. Then a test that
// calls it once gets the seeds 1 to N from `go test -count N`.
func Seed(t testing.TB) *uint64 {
	t.Helper()
	if os.Getenv("MESHBENCH_TEST_COUNT_SEEDS") == "" {
		return nil
	}
	last, _ := lastSeeds.LoadOrStore(t.Name(), new(atomic.Uint64))
	seed := last.(*atomic.Uint64).Add(1)
	t.Logf("seed %d", seed)
	return &seed
}
