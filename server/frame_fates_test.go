package server_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// fates lists what became of the frames that Alice's app and node have sent each other.
func (m mesh) fates() string {
	m.t.Helper()
	res, err := m.Recorder.Frames(m.t.Context(), &pb.Query{Node: "Alice"})
	ok(m.t, err)
	var all []string
	for _, f := range res.GetFrames() {
		words := strings.TrimSpace(fmt.Sprint(f.GetType(), " ", codec.Word(f.GetFate()), " ", f.GetFault()))
		if f.HeldFor != nil {
			words += fmt.Sprint(" after ", f.GetHeldFor().AsDuration().Round(time.Second))
		}
		all = append(all, words)
	}
	return strings.Join(all, ", ")
}

func TestEachFrameIsRecordedWithWhatBecameOfIt(t *testing.T) {
	t.Parallel()
	const asked = "get_device_time delivered, "
	for fault, want := range map[string]string{
		`"kind": "drop_frames", "direction": "to_app"`:             asked + "curr_time dropped f",
		`"kind": "silence", "direction": "to_app"`:                 asked + "curr_time dropped f",
		`"kind": "change_bytes", "direction": "to_app"`:            asked + "curr_time changed f",
		`"kind": "cut_frames", "direction": "to_app"`:              asked + "curr_time changed f",
		`"kind": "debug_text"`:                                     asked + "curr_time delivered",
		`"kind": "latency", "direction": "to_app", "delay": "2s"`:  asked + "curr_time held f, curr_time delivered f after 2s",
		`"kind": "latency", "direction": "to_app", "delay": "1h"`:  asked + "curr_time held f, curr_time disconnected f after 5s",
		`"kind": "drop_frames", "direction": "to_node"`:            "get_device_time dropped f",
		`"kind": "half_open"`:                                      "get_device_time dropped f",
		`"kind": "latency", "direction": "to_node", "delay": "2s"`: "get_device_time held f, " + asked + "curr_time delivered",
	} {
		one := meshbench.Definition(meshbench.NewMesh("one").Companion("Alice").Fixture)
		m := open(t, one, meshbench.Firmware("builtin"), meshbench.Paused(), meshbench.Live())
		app := m.attach("Alice")
		m.call("bench.fault", `{"id": "f", `+fault+`}`)
		app.Send(wire.CmdGetDeviceTime.Frame())
		testenv.Eventually(t, "the command", func() bool { return m.fates() != "" })
		m.advance(5 * time.Second)
		m.call("bench.drop", `{}`)
		if got := m.fates(); got != want {
			t.Errorf("%s:\n got %s\nwant %s", fault, got, want)
		}
	}
}

func TestAFrameThatNoAppWasThereForSaysSo(t *testing.T) {
	t.Parallel()
	m := open(t, yaml(t, quiet), meshbench.Firmware("builtin"), meshbench.Paused())
	_, err := m.Node("Alice").Serve(t.Context())
	ok(t, err)
	m.post("Bob", "", "anyone?")
	m.advance(10 * time.Second)
	if got := m.fates(); !strings.Contains(got, "msg_waiting no_app") || strings.Contains(got, "delivered") {
		t.Error(got)
	}
}
