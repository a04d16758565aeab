//go:build unix

package native_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/nativetest"
	"github.com/meshbenchd/meshbench/nodes/meshcore/probe"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// eachDirectory runs a test on stand-ins and on real builds.
func eachDirectory(t *testing.T, test func(t *testing.T, dir string)) {
	t.Run("stand-in", func(t *testing.T) { test(t, nativetest.Builds(t)) })
	t.Run("real", func(t *testing.T) { test(t, testenv.Firmware(t)) })
}

// eachBuild is eachDirectory for one role. Each call of fresh describes a node with blank flash.
func eachBuild(t *testing.T, role pb.Role, test func(t *testing.T, fresh func() native.Config)) {
	eachDirectory(t, func(t *testing.T, dir string) {
		path := filepath.Join(dir, probe.FileName(role))
		report, err := probe.Run(t.Context(), path, role)
		must(t, err)
		test(t, func() native.Config {
			c := config(path, t.TempDir())
			c.Spec.Role, c.Spec.Quirks = role, report.Quirks
			return c
		})
	})
}

func typeLine(t *testing.T, rig *engine.Rig, line string) string {
	t.Helper()
	_, reply, _ := strings.Cut(ask(t, rig, line+"\r"), "-> ")
	return reply
}

// noneTimedOut checks that the firmware counts every packet that went on the air as sent.
func noneTimedOut(t *testing.T, rig *engine.Rig) {
	t.Helper()
	var stats struct{ Sent int }
	must(t, json.Unmarshal([]byte(typeLine(t, rig, "stats-packets")), &stats))
	equal(t, "the firmware's count of packets sent", stats.Sent, len(rig.Transmitted))
}

func TestAdvertsByTimersGoOutPromptlyAndDoNotTimeOut(t *testing.T) {
	eachBuild(t, pb.Role_ROLE_REPEATER, func(t *testing.T, fresh func() native.Config) {
		for _, radio := range []string{"869.5,62.5,8,8", "869.5,500,7,5"} {
			rig := boot(t, fresh())
			typeLine(t, rig, "set radio "+radio)
			must(t, rig.Cycle())
			must(t, rig.Run(37990*time.Millisecond))
			set := rig.Now()
			typeLine(t, rig, "set advert.interval 60")
			must(t, rig.Run(2*time.Hour+time.Minute))
			equal(t, "the count of adverts", len(rig.Transmitted), 2)
			for i, sent := range rig.Transmitted {
				if late := sent.At - set - time.Duration(i+1)*time.Hour; late < 0 || late > 260*time.Millisecond {
					t.Errorf("at %s, advert %d is %v late", radio, i, late)
				}
			}
			noneTimedOut(t, rig)
		}
	})
}

func TestAnAdvertThatABusyChannelHoldsBackDoesNotTimeOut(t *testing.T) {
	eachBuild(t, pb.Role_ROLE_REPEATER, func(t *testing.T, fresh func() native.Config) {
		rig := boot(t, fresh())
		typeLine(t, rig, "set advert.interval 60")
		must(t, rig.Run(time.Hour-200*time.Millisecond))
		rig.Node().Detect(rig.Now())
		must(t, rig.Run(1500*time.Millisecond))
		rig.Node().Lose(rig.Now(), flood(1).OnAir())
		must(t, rig.Run(10*time.Second))
		equal(t, "the count of adverts", len(rig.Transmitted), 1)
		noneTimedOut(t, rig)
	})
}

// relayDelays gives a node floods, far apart, and returns how long each took to go out again.
func relayDelays(t *testing.T, rig *engine.Rig, count int, apart time.Duration) (delays []time.Duration) {
	t.Helper()
	for n := range byte(count) {
		must(t, rig.Deliver(flood(n).Encode(), engine.Signal{}))
		heard, before := rig.Now(), len(rig.Transmitted)
		must(t, rig.Run(apart))
		if len(rig.Transmitted) != before+1 {
			t.Fatalf("flood %d was relayed %d times", n, len(rig.Transmitted)-before)
		}
		delays = append(delays, rig.Transmitted[before].At-heard)
	}
	return delays
}

func TestRelaysAreAsLateAsInLockstepOnAverage(t *testing.T) {
	const floods = 60
	eachBuild(t, pb.Role_ROLE_REPEATER, func(t *testing.T, fresh func() native.Config) {
		var delays [2][]time.Duration
		for i, step := range []time.Duration{0, 10 * time.Millisecond} {
			c := fresh()
			c.Lockstep = step
			rig := boot(t, c)
			delays[i] = relayDelays(t, rig, floods, 1013*time.Millisecond)
			noneTimedOut(t, rig)
		}
		var sum time.Duration
		for i := range floods {
			off := delays[0][i] - delays[1][i]
			if sum += off; off.Abs() > 60*time.Millisecond {
				t.Errorf("relay %d is off by %v", i, off)
			}
		}
		if mean := sum / floods; mean.Abs() > 8*time.Millisecond {
			t.Errorf("relays are off by %v on average", mean)
		}
	})
}

func TestSettingsThatWereAlreadyOnFlashAreLearntFromTheirEffect(t *testing.T) {
	eachBuild(t, pb.Role_ROLE_ROOM, func(t *testing.T, fresh func() native.Config) {
		var delays [2][]time.Duration
		for i, step := range []time.Duration{0, 20 * time.Millisecond} {
			c := fresh()
			c.Lockstep = step
			rig := boot(t, c)
			typeLine(t, rig, "set repeat on")
			typeLine(t, rig, "set txdelay 2")
			must(t, rig.Cycle())
			delays[i] = relayDelays(t, rig, 16, 3*time.Second)
			noneTimedOut(t, rig)
		}
		for i := 8; i < 16; i++ {
			if off := delays[0][i] - delays[1][i]; off.Abs() > 70*time.Millisecond {
				t.Errorf("relay %d is off by %v", i, off)
			}
		}
	})
}

func TestACompanionTellsItsAppOfEachPacketAtOnce(t *testing.T) {
	eachBuild(t, pb.Role_ROLE_COMPANION, func(t *testing.T, fresh func() native.Config) {
		rig := boot(t, fresh())
		packet := flood(1).Encode()
		for range 3 {
			must(t, rig.Run(2345*time.Millisecond))
			rig.Output = nil
			must(t, rig.Deliver(packet, engine.Signal{}))
			must(t, rig.Run(2*time.Millisecond))
			if push, _ := wire.Unframe(rig.Output, false); !bytes.HasSuffix(push, packet) {
				t.Errorf("it printed %x", rig.Output)
			}
		}
	})
}

// counter counts the times that a node runs.
type counter struct {
	engine.Pipelined
	times []time.Duration
}

func (c *counter) Advance(now time.Duration) error {
	c.times = append(c.times, now)
	return c.Pipelined.Advance(now)
}

func counted(t *testing.T, c native.Config) (*engine.Rig, *counter) {
	node := &counter{Pipelined: native.New(c).(engine.Pipelined)}
	rig, err := engine.Boot(node)
	must(t, err)
	t.Cleanup(rig.Halt)
	return rig, node
}

func TestANodeThatHearsOnlyDuplicatesRunsSeldom(t *testing.T) {
	rig, node := counted(t, puppetConfig(t))
	must(t, rig.Deliver(flood(1).Encode(), engine.Signal{}))
	must(t, rig.Run(10*time.Second))
	node.times = nil
	for rig.Now() < 70*time.Second {
		must(t, rig.Deliver(flood(1).Encode(), engine.Signal{}))
	}
	if len(node.times) > 30 {
		t.Errorf("it ran %d times in a minute", len(node.times))
	}
}

func TestLockstepRunsAtEveryStepOfTheWorldsClock(t *testing.T) {
	c := puppetConfig(t)
	c.Lockstep = 10 * time.Millisecond
	rig, node := counted(t, c)
	must(t, rig.Run(3*time.Millisecond))
	world := engine.New(engine.Config{})
	world.RunUntil(time.Second)
	world.Add(rig.Radio(), 6).PowerOn(rig)
	world.RunUntil(time.Second + 40*time.Millisecond)
	if got := fmt.Sprint(node.times[1:]); got != "[13ms 23ms 33ms 43ms]" {
		t.Errorf("a node that joined at an uptime of 3ms ran at %s", got)
	}
}
