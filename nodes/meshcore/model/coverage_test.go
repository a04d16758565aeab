package model_test

import (
	"slices"
	"strings"
	"testing"

	companionrole "github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/companion"
	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/server"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// compared returns the steps of a role's written scripts, so that coverage owes nothing to chance.
func compared(t *testing.T, role pb.Role) (steps []step) {
	for _, s := range scripts(0) {
		if s.role == role {
			steps = append(steps, s.onBuiltin(t, memory())...)
		}
	}
	return steps
}

func named(name string) bool { return !strings.HasPrefix(name, "unknown_") }

func TestTheComparisonCoversEveryCommandResponsePushAndErrorOfACompanion(t *testing.T) {
	taken, codes, errs := map[mc.Command]bool{}, map[mc.Code]bool{}, map[mc.ErrCode]bool{}
	for _, s := range compared(t, companion) {
		refused := false
		for _, frame := range s.frames {
			if codes[mc.Code(frame[0])] = true; mc.Code(frame[0]) == mc.RespErr {
				errs[mc.ErrCode(frame[1])], refused = true, true
			}
		}
		if s.frame != nil && !refused {
			taken[mc.Command(s.frame[0])] = true
		}
	}
	// What a board without a GPS, with key export and with sound flash never does.
	taken[mc.CmdSetCustomVar], codes[mc.RespDisabled], errs[mc.ErrFileIOError] = true, true, true
	codes[mc.RespCLIReply] = true // it is from 1.18, as is its command, and the model is of 1.17.1
	for i := range 256 {
		c := mc.Command(i)
		if known := named(c.String()) && c != mc.CmdRunCLICommand; known != slices.Contains(companionrole.Commands(), c) {
			t.Errorf("the codec and the built-in node disagree on whether %v is a command", c)
		} else if known && !taken[c] {
			t.Errorf("no script has %v succeed", c)
		}
		if c := mc.Code(i); named(c.String()) && !codes[c] {
			t.Errorf("no script gets the frame %v", c)
		}
		if e := mc.ErrCode(i); named(e.String()) && !errs[e] {
			t.Errorf("no script gets the error %v", e)
		}
	}
}

// notModelled is a line for each thing that a built-in node refuses to pretend, by the start of its command.
var notModelled = map[string]string{
	"start ota": "start ota", "gps": "gps on", "get bridge.": "get bridge.delay", "set bridge.": "set bridge.enabled on",
	"set extra.sf ": "set extra.sf 9",
}

func TestTheComparisonCoversEveryConsoleCommandOfEveryRole(t *testing.T) {
	for _, role := range []pb.Role{repeater, room, sensor} {
		known, typed := server.Commands(nodeType(role)), map[string]bool{"get ": true, "set ": true}
		for _, s := range compared(t, role) {
			longest := ""
			for _, start := range known {
				if strings.HasPrefix(s.line, start) && len(start) > len(longest) {
					longest = start
				}
			}
			typed[longest] = true
		}
		for _, start := range known {
			if !typed[start] && notModelled[start] == "" {
				t.Errorf("no script types %q on a %v", start, nodeType(role))
			}
		}
	}
}

func TestWhatIsNotModelledSaysSoAndChangesNothing(t *testing.T) {
	b := builtinBench(t, specOf(repeater, memory()))
	lines := []string{"set int.thresh 14", "set radio.rxgain off"}
	for _, start := range sortedKeys(notModelled) {
		lines = append(lines, notModelled[start])
	}
	for _, line := range lines {
		if reply := b.ask(line); reply != server.NotModelled {
			t.Errorf("%q is answered %q", line, reply)
		}
	}
	if threshold, boost := b.ask("get int.thresh"), b.ask("get radio.rxgain"); threshold != "> 0" || boost != "> on" {
		t.Errorf("the refused settings read %q and %q", threshold, boost)
	}
}
