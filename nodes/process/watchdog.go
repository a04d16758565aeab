package process

import (
	"errors"
	"fmt"
	"time"
)

// LookEvery is how long one try of Await should take before it times out.
const LookEvery = 100 * time.Millisecond

// The watchdog counts its looks and not the wall clock, so a daemon that was suspended blames no one.
const (
	stoppedLimit = 500 * time.Millisecond // stopped by a signal
	spinLimit    = time.Second            // of processor time; the longest tick takes under a millisecond
	asleepLimit  = 3 * time.Second        // waiting for something other than the processor or a disk
	starvedLimit = 2 * time.Minute        // ready to run, and not run
	blindLimit   = 15 * time.Second       // where the system does not say which
)

// activity is what a process is doing.
type activity int

const (
	unknown activity = iota
	runnable
	asleep
	stopped
)

// watchdog tells a hung process from one on a loaded machine, during one wait for it.
type watchdog struct {
	pid      int
	waited   time.Duration
	firstCPU time.Duration
	last     activity
	lasted   time.Duration
}

// look is called each LookEvery. It returns an error once the process is hung.
func (w *watchdog) look() error { return w.judge(inspect(w.pid)) }

func (w *watchdog) judge(doing activity, cpu time.Duration) error {
	if w.waited == 0 {
		w.firstCPU = cpu
	}
	if doing != w.last {
		w.last, w.lasted = doing, 0
	}
	w.waited += LookEvery
	w.lasted += LookEvery
	switch {
	case doing == stopped && w.lasted >= stoppedLimit:
		return errors.New("hangs: its process was stopped")
	case cpu-w.firstCPU >= spinLimit:
		return fmt.Errorf("hangs: it ran for %v of processor time without an answer", spinLimit)
	case doing == asleep && w.lasted >= asleepLimit, doing == unknown && w.lasted >= blindLimit, w.waited >= starvedLimit:
		return fmt.Errorf("hangs: it gave no answer in %v", w.waited)
	}
	return nil
}
