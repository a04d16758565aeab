package chaos

import (
	"testing"
	"time"
)

func TestRunsStartAsFastAsTheProcessorAllowsUpToTheMost(t *testing.T) {
	g, now := newGate(4, 2), time.Now()
	g.admit(now)
	g.leave(1600 * ms) // which keeps two cores at their share if one starts each second
	for i, step := range []struct{ at, wait time.Duration }{
		{0, 0}, {0, 0}, {0, time.Second}, {400 * ms, 600 * ms}, {time.Second, 0}, {2 * time.Second, 0}, {time.Minute, time.Hour},
	} {
		if wait := g.admit(now.Add(step.at)); wait != step.wait {
			t.Fatalf("run %d waits %v, want %v", i, wait, step.wait)
		}
	}
	g.narrow(0)
	for range 3 {
		g.leave(0)
	}
	if g.admit(now.Add(time.Hour)) == 0 || g.width() != 1 {
		t.Errorf("a run starts beside another, though the width is %d", g.width())
	}
}
