package chaos

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// A run mostly waits, so each core takes many by default. The most is set by the memory that they take.
	jobsPerCore, mostJobs = 12, 32
	// busyShare is how much of the processor the runs may have. The rest is for the daemon, and keeps an app from
	// missing its own timeouts.
	busyShare = 0.8
	// narrowing is the factor by which fewer runs go at once, when they have got in each other's way.
	narrowing = 4
	// sideBySide is how many copies of a command show whether it can run beside itself.
	sideBySide = 2
)

func defaultJobs() int { return min(jobsPerCore*runtime.GOMAXPROCS(0), mostJobs) }

// gate decides when a run of the command may start. Beyond one for each core, it spaces the starts by the processor
// time that a run takes. So runs that mostly wait go side by side in numbers, and busy ones do not.
type gate struct {
	cores int
	queue *semaphore.Weighted // of one, for those that wait in order
	left  chan struct{}       // wakes the first of them

	mu            sync.Mutex
	most, running int
	cpu           time.Duration // of a run, weighted toward the latest
	lastStart     time.Time
}

func newGate(most, cores int) *gate {
	return &gate{cores: cores, most: most, queue: semaphore.NewWeighted(1), left: make(chan struct{}, 1)}
}

// enter waits for a run's turn. Unless it fails, leave must follow.
func (g *gate) enter(ctx context.Context) error {
	if err := g.queue.Acquire(ctx, 1); err != nil {
		return err
	}
	defer g.queue.Release(1)
	for {
		wait := g.admit(time.Now())
		if wait == 0 {
			return nil
		}
		select {
		case <-time.After(wait):
		case <-g.left:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// admit counts a run in and returns 0, or else returns how long it must wait unless another leaves.
func (g *gate) admit(now time.Time) time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.running >= g.most {
		return time.Hour
	}
	spacing := time.Duration(float64(g.cpu) / (busyShare * float64(g.cores)))
	if wait := g.lastStart.Add(spacing).Sub(now); wait > 0 && g.running >= max(g.cores, sideBySide) {
		return wait
	}
	g.running, g.lastStart = g.running+1, now
	return 0
}

// leave ends a run that has taken that much processor time, or 0 if that is not known.
func (g *gate) leave(cpu time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.running--
	if cpu > 0 {
		g.cpu = (cmp.Or(g.cpu, cpu) + cpu) / 2
	}
	select {
	case g.left <- struct{}{}:
	default:
	}
}

// width returns the most runs that may go at once.
func (g *gate) width() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.most
}

// narrow lets no more than that many go at once from now on, but always one.
func (g *gate) narrow(most int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.most = min(g.most, max(most, 1))
}
