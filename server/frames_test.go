package server_test

import (
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

func (m mesh) framesHold(fields string) bool {
	return m.call("bench.check", `{"assertions":[{"frames":{"node":"Alice",`+fields+`}}]}`)["passed"] == true
}

// askTime has the app send get_device_time, and returns at the instant that the node has it.
func (m mesh) askTime(send func([]byte), nth string) {
	send(wire.CmdGetDeviceTime.Frame())
	testenv.Eventually(m.t, "the command", func() bool { return m.framesHold(`"names":["get_device_time"],"at_least":` + nth) })
}

func TestFramesAreCountedByNameDirectionAndTime(t *testing.T) {
	t.Parallel()
	m := open(t, meshbench.Fixture("pair"), meshbench.Paused())
	app := m.attach("Alice")
	m.askTime(app.Send, "1")
	m.advance(10 * time.Second)
	m.askTime(app.Send, "2")
	m.advance(10 * time.Second)
	m.ask("Alice", "contacts")
	for fields, want := range map[string]bool{
		`"at_least":4`: true,
		`"names":["curr_time"],"direction":"to_app","at_least":2`: true,
		`"names":["curr_time"],"at_least":3`:                      false,
		`"names":["curr_time"],"direction":"to_node"`:             false,
		`"names":["curr_time","get_device_time"],"at_least":4`:    true,
		`"direction":"to_node","at_least":2,"after":"9s"`:         true,
		`"direction":"to_node","after":"10s"`:                     false,
		`"names":["get_contacts","end_of_contacts"]`:              false, // those were the bench's
	} {
		if m.framesHold(fields) != want {
			t.Errorf("%s is not %v", fields, want)
		}
	}
}

func TestAFrameCountsOnceAllOfItIsPastTheLinksFaults(t *testing.T) {
	t.Parallel()
	m := open(t, meshbench.Fixture("pair"), meshbench.Paused())
	app := m.attach("Alice")
	m.call("bench.fault", `{"kind":"drop_frames","frames":["curr_time"],"count":1}`)
	m.call("bench.fault", `{"kind":"split","direction":"to_app","size":1,"gap":"1s"}`)
	m.askTime(app.Send, "1")
	m.askTime(app.Send, "2")
	if m.advance(3 * time.Second); m.framesHold(`"names":["curr_time"]`) {
		t.Error("a frame counts that was dropped, or of which only some has come")
	}
	m.call("bench.advance", `{"duration":"1m","until":{"frames":{"node":"Alice","names":["curr_time"]}}}`)
	if now := m.about().GetNow().AsDuration(); now < 7*time.Second || now > 9*time.Second {
		t.Errorf("its 8 bytes, a second apart, had come at %v", now)
	}
}
