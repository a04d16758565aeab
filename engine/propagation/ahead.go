package propagation

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/meshbenchd/meshbench/engine/rf"
)

// ahead has other cores work out paths before they are asked for. Whoever comes to a search first does it,
// so the cores have no bearing on an answer.
type ahead struct {
	searches  map[search]func() []path
	batch     []func() []path // that no core has been given yet
	working   sync.WaitGroup
	cores     chan struct{} // a place for each that may work: all but one, which is left to the caller
	calledOff atomic.Bool
	held      atomic.Int64 // paths that have been found and not taken
}

type search struct {
	from  int32
	limit rf.DB
}

const (
	// batchSize is how many searches are worth waking a core for.
	batchSize = 32
	// mostHeld bounds the work and the memory that go to waste on searches that are never asked for.
	mostHeld = 1 << 20
)

// Expect says that Paths is likely to be called with these arguments soon.
func (l *Landscape) Expect(from int32, limit rf.DB) {
	s := search{from, limit}
	l.ahead.add(s, sync.OnceValue(func() []path {
		found := l.find(s)
		l.ahead.held.Add(int64(len(found)))
		return found
	}))
}

func (a *ahead) add(s search, find func() []path) {
	if a.searches == nil {
		a.searches, a.cores = map[search]func() []path{}, make(chan struct{}, max(runtime.GOMAXPROCS(0)-1, 1))
	}
	a.searches[s], a.batch = find, append(a.batch, find)
	if batch := a.batch; len(batch) == batchSize {
		a.batch = nil
		a.working.Go(func() { a.work(batch) })
	}
}

func (a *ahead) work(batch []func() []path) {
	a.cores <- struct{}{}
	defer func() { <-a.cores }()
	defer func() { _ = recover() }() // a search that has panicked does so again for whoever asks for it
	for _, find := range batch {
		if !a.calledOff.Load() && a.held.Load() < mostHeld {
			find()
		}
	}
}

// take returns the paths of a search, or false if it was not expected.
func (a *ahead) take(s search) ([]path, bool) {
	find := a.searches[s]
	if find == nil {
		return nil, false
	}
	delete(a.searches, s)
	found := find()
	a.held.Add(-int64(len(found)))
	return found, true
}

// CallOff undoes every Expect, and returns once no other core reads the landscape. Each change to that begins with it.
func (l *Landscape) CallOff() {
	a := &l.ahead
	a.calledOff.Store(true)
	a.working.Wait()
	a.calledOff.Store(false)
	a.held.Store(0)
	a.searches, a.batch = nil, nil
}
