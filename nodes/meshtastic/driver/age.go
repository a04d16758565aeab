package driver

import (
	"math/rand/v2"
	"time"

	"github.com/meshbenchd/meshbench/engine"
)

// age runs the node for a time of its own that ends at a date, so that the mesh starts as one that has long been
// running: without every node announcing itself at once, and with their regular broadcasts spread out.
func (w *workbench) age(date time.Time) error {
	// It ends long enough after one of the node's three-hourly announcements that it will answer a stranger,
	// and take a date.
	const cycle, least, spread = 3 * time.Hour, dateEvery + time.Minute, 2 * time.Hour
	random := engine.Stream(w.spec.Seed, "meshtastic uptime", w.spec.Name)
	dated := least + time.Duration(random.Int64N(spread.Milliseconds()))*time.Millisecond
	uptime := dated + time.Duration(random.IntN(4))*cycle
	w.rig.Instant = true
	defer func() { w.rig.Instant, w.rig.Transmitted = false, nil }()

	if err := w.settle(slowPoll); err != nil { // it is not to be suspended while it starts
		return err
	}
	// Its first date starts that cycle. A run on the day of the build has less time for it.
	dated = min(dated, date.Sub(w.spec.EarliestDate))
	if err := w.pass(uptime-dated, 2*time.Hour, random); err != nil {
		return err
	}
	if err := w.setClock(date.Add(-dated.Truncate(time.Second))); err != nil {
		return err
	}
	w.takesDate = dated > dateEvery
	return w.pass(dated, 3*time.Minute, random)
}

// pass lets time go by. Real firmware would take too long over each minute, so it is suspended between a few moments
// at which it does what is due. They come closer toward the end, which spreads out the timers whose
// period is more than closest.
func (w *workbench) pass(left, closest time.Duration, random *rand.Rand) error {
	if w.spec.Modelled {
		return w.rig.Run(left)
	}
	// A broadcast waits for a second or two before it goes out.
	const moment = 5 * time.Second
	for left > 0 {
		rest := time.Duration(float64(left) * (0.1 + 0.6*random.Float64())).Truncate(time.Millisecond)
		if rest < closest {
			rest = 0
		}
		awake := min(moment, left-rest)
		if err := w.rig.Idle(left - rest - awake); err != nil {
			return err
		}
		if err := w.rig.Run(awake); err != nil {
			return err
		}
		left = rest
	}
	return nil
}
