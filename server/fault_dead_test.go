package server_test

import (
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// writes has the app ask for the time, and returns once the session has recorded what became of that.
func (m mesh) writes(send func([]byte)) {
	before := strings.Count(m.fates(), "get_device_time")
	send(wire.CmdGetDeviceTime.Frame())
	testenv.Eventually(m.t, "the command", func() bool { return strings.Count(m.fates(), "get_device_time") > before })
}

func TestAClientLearnsOfASilentPowerCutOnlyByWritingOnceTheNodeIsBack(t *testing.T) {
	t.Parallel()
	daemon := newDaemon(t)
	m := openIn(t, daemon, yaml(t, quiet), meshbench.Firmware("builtin"), meshbench.Paused())
	_, err := m.try("bench.fault", `{"kind": "silent_power_cut", "node": "Alice"}`)
	refused(t, err, meshbench.ErrState, "not served over TCP")
	app := m.attach("Alice")
	m.call("bench.fault", `{"kind": "silent_power_cut", "id": "cut", "duration": "5s"}`)
	m.writes(app.Send)
	if m.state("Alice").GetPowered() {
		t.Error("Alice has power")
	}
	m.advance(10 * time.Second)
	m.post("Bob", "", "anyone?")
	m.advance(10 * time.Second)
	if fates := m.fates(); strings.Contains(m.happenings("detach|drop"), "d") || !strings.Contains(fates, "msg_waiting dropped cut") {
		t.Errorf("the client was told: %s; %s", m.happenings("detach|drop"), fates)
	}
	m.writes(app.Send)
	app.AwaitHangUp()

	next := m.dial("Alice", m.state("Alice").GetEndpoint().GetAddr())
	m.writes(next.Send)
	m.advance(time.Second)
	if reply := next.Next(); wire.Code(reply[0]) != wire.RespCurrTime {
		t.Errorf("the next client gets %x", reply)
	}
	ok(t, m.Close())
	sameAgain(t, daemon, m.ID())
}

func TestAHalfOpenConnectionStaysSilentWhateverHappensToTheNode(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"meshcore", "meshtastic"} {
		m := open(t, yaml(t, quiet+"protocol: "+protocol), meshbench.Firmware("builtin"), meshbench.Paused())
		m.attach("Alice")
		m.call("bench.fault", `{"kind": "half_open"}`)
		for _, call := range [][2]string{
			{"bench.advance", `{"duration": "20m"}`}, // Meshtastic closes a connection that is idle for so long
			{"bench.fault", `{"kind": "reboot"}`},
			{"bench.fault", `{"kind": "power_cut", "duration": "2s"}`},
			{"bench.power", `{"node": "Alice", "state": "cycle"}`},
			{"bench.fault", `{"kind": "wipe_flash"}`},
		} {
			m.call(call[0], call[1])
			m.advance(10 * time.Second)
		}
		// A client that had been thrown off would be seen to leave before the next one is seen to come.
		m.advance(time.Second)
		m.dial("Alice", m.state("Alice").GetEndpoint().GetAddr())
		if got := m.happenings("detach|drop"); got != "1251 detach" {
			t.Errorf("on %s the client left at %s", protocol, got)
		}
	}
}

func TestAPacketThatARelayCorruptsFloodsAgainAsANewOne(t *testing.T) {
	t.Parallel()
	flood := func(t *testing.T, protocol, firmware string) {
		m := open(t, meshbench.Firmware(firmware), meshbench.Paused(), yaml(t, quiet+"protocol: "+protocol+`
faults: [{kind: corrupt_relay, node: West, count: 1}]`))
		m.post("Alice", "", "once")
		m.advance(25 * time.Second)
		reply, err := m.Recorder.Packets(t.Context(), &pb.Query{})
		ok(t, err)
		ids := map[string]bool{}
		for _, p := range reply.GetPackets() {
			if p.GetNode() == "East" {
				ids[p.GetPacketId()] = true
			}
		}
		if len(ids) != 2 || len(m.call("console.messages", `{"node": "Bob"}`)["messages"].([]any)) > 0 {
			t.Errorf("East relayed %d packets, or Bob has the message: %v", len(ids), reply)
		}
		if unmet := m.call("bench.check", `{"timeline_only": true}`)["assertions"].([]any); len(unmet) > 0 {
			t.Errorf("the fault has not acted: %v", unmet)
		}
	}
	testenv.EachFirmware(t, func(t *testing.T, firmware string) { flood(t, "meshcore", firmware) })
	t.Run("meshtastic", func(t *testing.T) { flood(t, "meshtastic", "builtin") })
}
