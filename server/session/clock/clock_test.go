package clock_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/session/clock"
)

// world is an engine with nothing in it but timers.
type world struct {
	*engine.World
	loop *clock.Loop
	log  []string
}

func (w *world) RunTo(t time.Duration) { w.RunUntil(t) }

var errClosed = errors.New("closed")

// onLoop runs a test against a running loop, on synctest's wall clock. It returns what ended the loop.
func onLoop(t *testing.T, test func(t *testing.T, h clock.Handle[*world])) (failure error) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{World: engine.New(engine.Config{})}
		w.loop = clock.New(w)
		h := clock.Share(w.loop, w)
		go func() {
			failure = clock.Try(w.loop.Run)
			w.loop.FinishTasks()
			w.loop.Close(errClosed)
		}()
		test(t, h)
		h.Post(func(w *world) { w.loop.Stop() })
	})
	return failure
}

func now(t *testing.T, h clock.Handle[*world]) time.Duration {
	t.Helper()
	at, err := clock.Read(t.Context(), h, func(w *world) (time.Duration, error) { return w.Now(), nil })
	if err != nil {
		t.Fatal(err)
	}
	return at
}

func pace(t *testing.T, h clock.Handle[*world], mode pb.Clock, speed float64) error {
	_, err := clock.Call(t.Context(), h, func(w *world) (any, error) { return nil, w.loop.Pace(mode, speed) })
	return err
}

func after(d time.Duration) clock.Start[*world, time.Duration] {
	return func(w *world, done func(time.Duration, error)) func() {
		return w.After(d, func() { done(w.Now(), nil) }).Stop
	}
}

func TestAPausedClockRunsOnlyForACallThatAwaits(t *testing.T) {
	_ = onLoop(t, func(t *testing.T, h clock.Handle[*world]) {
		h.Post(func(w *world) { w.After(time.Hour, func() {}) })
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if _, err := clock.Wait(ctx, h, after(time.Second)); !errors.Is(err, context.DeadlineExceeded) || now(t, h) != 0 {
			t.Errorf("Wait gave %v at %v", err, now(t, h))
		}
		if at, err := clock.Await(t.Context(), h, after(time.Minute)); err != nil || at != time.Minute {
			t.Errorf("Await gave %v, %v", at, err)
		}
		time.Sleep(time.Hour)
		if now(t, h) != time.Minute || h.Now() != time.Minute {
			t.Errorf("the clock went on to %v", now(t, h))
		}
	})
}

func TestAPacedClockFollowsTheWallClockAtItsSpeed(t *testing.T) {
	_ = onLoop(t, func(t *testing.T, h clock.Handle[*world]) {
		if err := pace(t, h, pb.Clock_CLOCK_UNSPECIFIED, 60); err != nil {
			t.Fatal(err)
		}
		h.Post(func(w *world) { w.loop.AutoStart() })
		time.Sleep(10 * time.Second)
		if at := now(t, h); at != 10*time.Minute {
			t.Errorf("after 10 s at 60x it is %v", at)
		}
		h.Post(func(w *world) { w.loop.KeepRealTime() })
		if err := pace(t, h, pb.Clock_CLOCK_FAST, 0); !errors.Is(err, apierr.State) {
			t.Errorf("a clock that keeps real time took another pace: %v", err)
		}
	})
}

func TestAHoldKeepsTheInstantAndAnswersReads(t *testing.T) {
	_ = onLoop(t, func(t *testing.T, h clock.Handle[*world]) {
		h.Post(func(w *world) {
			w.loop.AutoStart()
			w.loop.Hold(func() { time.Sleep(time.Minute) })
			w.log = append(w.log, "held until "+w.Now().String())
		})
		h.Post(func(w *world) { w.log = append(w.log, "changed") })
		time.Sleep(30 * time.Second)
		asked := time.Now()
		if at := now(t, h); at != 0 || time.Since(asked) != 0 {
			t.Errorf("a read got %v after %v", at, time.Since(asked))
		}
		log, _ := clock.Call(t.Context(), h, func(w *world) ([]string, error) { return w.log, nil })
		if want := []string{"held until 0s", "changed"}; !slices.Equal(log, want) {
			t.Errorf("got %q, want %q", log, want)
		}
	})
}

func TestTheClockGoesOnWhileATaskIsBlocked(t *testing.T) {
	_ = onLoop(t, func(t *testing.T, h clock.Handle[*world]) {
		at, _ := clock.Wait(t.Context(), h, func(w *world, done func(time.Duration, error)) func() {
			w.loop.AutoStart()
			w.loop.Go(func(block clock.Block) {
				block(func() { time.Sleep(time.Minute) })
				done(w.Now(), nil)
			})
			return nil
		})
		if at != time.Minute {
			t.Errorf("the task went on at %v", at)
		}
	})
}

func TestTasksFinishBeforeTheLoopCloses(t *testing.T) {
	finished := false
	_ = onLoop(t, func(t *testing.T, h clock.Handle[*world]) {
		h.Post(func(w *world) {
			life := w.loop.Life()
			w.loop.Go(func(block clock.Block) {
				block(func() { <-life.Done() })
				finished = true
			})
			w.loop.Stop()
		})
		if _, err := clock.Wait(t.Context(), h, after(time.Hour)); !errors.Is(err, errClosed) || !finished {
			t.Errorf("a call got %v, and the task finished: %v", err, finished)
		}
	})
}

func TestAPanicInBlockingWorkEndsTheLoopAndNotTheProcess(t *testing.T) {
	boom := func() { panic("boom") }
	for name, start := range map[string]func(*world){
		"hold": func(w *world) { w.loop.Hold(boom) },
		"task": func(w *world) { w.loop.Go(func(block clock.Block) { block(boom) }) },
	} {
		failure := onLoop(t, func(_ *testing.T, h clock.Handle[*world]) {
			h.Post(start)
			synctest.Wait()
		})
		if p, ok := errors.AsType[*clock.Panic](failure); !ok || p.Value != "boom" {
			t.Errorf("%s: the loop ended with %v", name, failure)
		}
	}
}
