package process

import (
	"testing"
	"time"
)

func TestAProcessThatTheMachineHasNoTimeForIsGivenMinutes(t *testing.T) {
	var dog watchdog
	for cpu := time.Hour; dog.judge(runnable, cpu) == nil; {
		cpu += 100 * time.Microsecond
	}
	if dog.waited != starvedLimit {
		t.Errorf("it was called hung after %v", dog.waited)
	}
}

func TestAProcessThatIsOnlyStoppedNowAndThenIsNotHung(t *testing.T) {
	var dog watchdog
	for i := range 100 {
		if err := dog.judge([]activity{stopped, stopped, runnable, asleep}[i%4], 0); err != nil {
			t.Fatal(err)
		}
	}
}
