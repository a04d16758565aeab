//go:build unix

package native_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/bridge"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

func eachSchedule(t *testing.T, test func(t *testing.T, c native.Config)) {
	for _, step := range []time.Duration{0, 10 * time.Millisecond} {
		t.Run(fmt.Sprint("lockstep ", step), func(t *testing.T) {
			c := puppetConfig(t)
			c.Lockstep = step
			test(t, c)
		})
	}
}

func TestEachBootIsANewProcessOnTheSameFlashAndSeed(t *testing.T) {
	c := puppetConfig(t)
	rig := boot(t, c)
	pid, seed := ask(t, rig, "pid"), ask(t, rig, "seed")
	ask(t, rig, "save this")
	must(t, rig.Cycle())
	if ask(t, rig, "pid") == pid {
		t.Error("the process is the same after a restart")
	}
	equal(t, "the seed after a restart", ask(t, rig, "seed"), seed)
	saved, _ := c.Spec.Flash.Read("saved")
	equal(t, "the file on flash", string(saved), "this")

	other := puppetConfig(t)
	other.Spec.Name = "b"
	if ask(t, boot(t, other), "seed") == seed {
		t.Error("two nodes have one seed")
	}
}

func TestAProcessThatEndsWithStatusZeroHasRebooted(t *testing.T) {
	eachBridge(t, func(t *testing.T, c native.Config) {
		rig := boot(t, c)
		rig.Write([]byte("exit"))
		must(t, rig.Run(time.Second))
		equal(t, "the count of reboots", rig.Reboots, 1)
		must(t, rig.Cycle())
		equal(t, "the answer after it", ask(t, rig, "busy"), "false")
	})
}

func TestFlashInMemoryIsRefused(t *testing.T) {
	c := puppetConfig(t)
	c.Spec.Flash = nodes.Memory{}
	_, err := engine.Boot(native.New(c))
	failsWith(t, err, "needs a directory")
}

func TestTheRadioIsWhatTheChipReports(t *testing.T) {
	rig := boot(t, puppetConfig(t))
	equal(t, "the radio at boot", rig.Radio(), wire.DefaultRadio)
	ask(t, rig, "tune 11")
	equal(t, "the radio", rig.Radio(), wire.Radio(rf.MHz(915), rf.KHz(250), 11, 8))
}

func TestPacketsThatArriveTogetherAllReachTheFirmwareInOrder(t *testing.T) {
	eachSchedule(t, func(t *testing.T, c native.Config) {
		rig := boot(t, c)
		var want []string
		for _, n := range []byte{1, 2, 2, 1, 3} {
			rig.Node().Detect(rig.Now())
			rig.Node().Receive(rig.Now(), flood(n).OnAir(), engine.Signal{})
			want = append(want, fmt.Sprintf("%x", flood(n).Encode()))
		}
		must(t, rig.Run(time.Second))
		equal(t, "what it got", ask(t, rig, "events"), strings.Join(want, " "))
	})
}

func TestBusyLastsFromDetectToTheEndOfThePacket(t *testing.T) {
	ends := map[string]func(*engine.Rig){
		"Receive": func(r *engine.Rig) { r.Node().Receive(r.Now(), flood(1).OnAir(), engine.Signal{}) },
		"Lose":    func(r *engine.Rig) { r.Node().Lose(r.Now(), flood(1).OnAir()) },
		"a send":  func(r *engine.Rig) { ask(t, r, "send 0") },
		"tuning":  func(r *engine.Rig) { ask(t, r, "tune 9") },
	}
	for name, end := range ends {
		rig := boot(t, puppetConfig(t))
		rig.Node().Detect(rig.Now())
		must(t, rig.Run(5*time.Second))
		equal(t, "busy before "+name, ask(t, rig, "busy"), "true")
		end(rig)
		must(t, rig.Run(time.Second))
		equal(t, "busy after "+name, ask(t, rig, "busy"), "false")
	}
}

func TestABuildWithPhantomPacketsIsNeverToldOfABusyChannel(t *testing.T) {
	eachSchedule(t, func(t *testing.T, c native.Config) {
		c.Spec.Quirks = wire.Quirks{PhantomPackets: true}
		rig := boot(t, c)
		rig.Node().Detect(rig.Now())
		must(t, rig.Run(5*time.Second))
		equal(t, "busy", ask(t, rig, "busy"), "false")
	})
}

func TestASendAskedForOnTheUARTGoesOutOnTimeAndEndsOnce(t *testing.T) {
	eachSchedule(t, func(t *testing.T, c native.Config) {
		rig := boot(t, c)
		must(t, rig.Run(7*time.Second))
		ask(t, rig, "send 1500")
		must(t, rig.Run(10*time.Second))
		if len(rig.Transmitted) != 1 || (rig.Transmitted[0].At-8505*time.Millisecond).Abs() > 5*time.Millisecond {
			t.Errorf("it sent %v, want one packet in the 10 ms from 8.5 s", rig.Transmitted)
		}
		equal(t, "what it got", ask(t, rig, "events"), "sent")
	})
}

func TestALongReplyFlowsWithoutPause(t *testing.T) {
	const lines = 1000 // more than one message of the bridge holds
	eachSchedule(t, func(t *testing.T, c native.Config) {
		rig := boot(t, c)
		rig.Write(fmt.Append(nil, "print ", lines))
		must(t, rig.Run((lines+64)*time.Millisecond))
		equal(t, "the count of lines", bytes.Count(rig.Output, []byte("\n")), lines)
	})
}

func TestANodeStopsBeforeItsClockWraps(t *testing.T) {
	c := puppetConfig(t)
	c.Lockstep = time.Hour
	rig := boot(t, c)
	must(t, rig.Run(49*24*time.Hour))
	if err := rig.Run(24 * time.Hour); !errors.Is(err, native.ErrClockWraps) || rig.Now() > bridge.MaxTime+c.Lockstep {
		t.Errorf("at %v the error is %v", rig.Now(), err)
	}
}
