package roster

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/server/session/clock"
)

// Provision boots the fixture's nodes, several at a time, and puts them in the air. It comes before the loop runs.
// Progress, if set, is told as they start, one call at a time.
func (r *Roster) Provision(ctx context.Context, progress func(started, total int)) error {
	rigs := make([]*engine.Rig, len(r.nodes))
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	var mu sync.Mutex
	started := 0
	work := func() error {
		for turn := int(taken.Add(1)) - 1; turn < len(rigs); turn = int(taken.Add(1)) - 1 {
			i := r.layout[turn]
			n := r.nodes[i]
			var err error
			rigs[i], err = n.boot(n.driver, n.device, nodes.Boot{Date: r.Epoch, Provision: true}, nil)
			if err != nil || ctx.Err() != nil {
				return cmp.Or(n.wrap(err), ctx.Err())
			}
			if progress != nil {
				mu.Lock()
				started++
				progress(started, len(rigs))
				mu.Unlock()
			}
		}
		return nil
	}
	// More workers than cores, since a native node spends much of its start waiting.
	for range min(len(rigs), 2*runtime.GOMAXPROCS(0)) {
		group.Go(func() error { return clock.Catch(work) })
	}
	err := group.Wait()
	for i, rig := range rigs {
		if err == nil {
			r.nodes[i].station.PowerOn(rig)
		} else if rig != nil {
			rig.Halt()
		}
	}
	return err
}

// Start follows Provision, once the stream has its sinks. It announces the nodes and sets their drivers going.
func (r *Roster) Start() {
	for _, n := range r.nodes {
		n.announce()
	}
	for _, n := range r.nodes {
		n.started()
	}
	r.startStorage()
}
