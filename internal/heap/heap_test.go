package heap_test

import (
	"runtime"
	"runtime/metrics"
	"testing"

	"github.com/meshbenchd/meshbench/internal/heap"
	"github.com/meshbenchd/meshbench/internal/testenv"
)

func gcPercent() uint64 {
	sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func TestOnlyTheFirstCollectionIsPutOff(t *testing.T) {
	t.Setenv("GOGC", "")
	t.Setenv("GOMEMLIMIT", "")
	usual := gcPercent()
	heap.Reserve(1 << 20)
	if gcPercent() == usual {
		t.Fatal("nothing is put off")
	}
	runtime.GC()
	testenv.Eventually(t, "the usual pace of collections", func() bool { return gcPercent() == usual })
}

func TestTheUsersOwnSettingStands(t *testing.T) {
	t.Setenv("GOMEMLIMIT", "50MiB")
	usual := gcPercent()
	heap.Reserve(1 << 20)
	if got := gcPercent(); got != usual {
		t.Errorf("GOGC went from %d to %d", usual, got)
	}
}
