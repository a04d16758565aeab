package server_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/testapp"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// A command whose reply is always the same, and one to tell from it.
var (
	askTuning   = wire.CmdGetTuningParams.Frame()
	tuningReply = []byte(">\x09\x00\x17\x00\x00\x00\x00\xe8\x03\x00\x00")
	askUnknown  = []byte{0xEE}
	errorReply  = []byte(">\x02\x00\x01\x01")
)

// stepped is an app on a paused session, so that the test decides how much time its link has.
type stepped struct {
	mesh
	*testapp.App
}

func newStepped(t *testing.T) stepped {
	// With no epoch, serving would set the nodes' clocks, and the app's first command would wait for that.
	m := open(t, yaml(t, quiet+"epoch: 2026-09-01T00:00:00Z"), meshbench.Paused())
	return stepped{m, m.attach("Alice")}
}

// exchange sends a command, and runs the mesh for d from the moment that the session has it.
func (s stepped) exchange(command []byte, d time.Duration) {
	before := s.frames(pb.Direction_DIRECTION_TO_NODE)
	s.Send(command)
	testenv.Eventually(s.t, "the command", func() bool { return s.frames(pb.Direction_DIRECTION_TO_NODE) > before })
	s.advance(d)
}

func (s stepped) frames(direction pb.Direction) uint64 {
	reply, err := s.Recorder.Frames(s.t.Context(), &pb.Query{Direction: direction, Max: 1})
	ok(s.t, err)
	return reply.GetTotalMatched()
}

// sofar returns all that has reached the app. It takes the endpoint away, to know that there is no more.
func (s stepped) sofar() []byte {
	s.call("bench.drop", `{}`)
	var got bytes.Buffer
	_, _ = got.ReadFrom(s.App)
	return got.Bytes()
}

func TestWhatLinkFaultsDoToTheBytesThatReachTheApp(t *testing.T) {
	t.Parallel()
	is := func(parts ...[]byte) func([]byte) bool {
		return func(got []byte) bool { return bytes.Equal(got, slices.Concat(parts...)) }
	}
	harmed := func(lengths ...int) func([]byte) bool {
		return func(got []byte) bool {
			first, whole := bytes.CutSuffix(got, errorReply)
			return whole && !bytes.Equal(first, tuningReply) && len(first) >= lengths[0] && len(first) <= lengths[len(lengths)-1]
		}
	}
	// The app sends two commands 100 ms apart, and the link has 100 ms more.
	for fault, want := range map[string]func([]byte) bool{
		`"kind":"silence"`:                                          is(),
		`"kind":"silence","duration":"50ms"`:                        is(errorReply),
		`"kind":"latency","delay":"150ms"`:                          is(tuningReply),
		`"kind":"latency","delay":"1h","duration":"150ms"`:          is(tuningReply, errorReply),
		`"kind":"latency","jitter":"90ms"`:                          is(tuningReply, errorReply),
		`"kind":"bandwidth","bytes_per_s":42`:                       is(tuningReply[:8]),
		`"kind":"split","size":1,"gap":"30ms"`:                      is(tuningReply[:6]),
		`"kind":"merge","window":"150ms"`:                           is(tuningReply, errorReply),
		`"kind":"merge","window":"250ms"`:                           is(),
		`"kind":"drop_frames","frames":["tuning_params"]`:           is(errorReply),
		`"kind":"drop_frames","count":1`:                            is(errorReply),
		`"kind":"delay_frames","count":1,"delay":"150ms"`:           is(errorReply, tuningReply),
		`"kind":"debug_text","count":1`:                             is([]byte("boot> ok\r\n"), tuningReply, errorReply),
		`"kind":"inject","text":"hi","data":"00ff","at":"50ms"`:     is(tuningReply, []byte("hi\x00\xff"), errorReply),
		`"kind":"lose_bytes","count":1`:                             harmed(len(tuningReply) - 1),
		`"kind":"change_bytes","count":1`:                           harmed(len(tuningReply)),
		`"kind":"cut_frames","frames":["tuning_params"]`:            harmed(1, len(tuningReply)-1),
		`"kind":"drop_frames","frames":["tuning_params"],"at":"1h"`: is(tuningReply, errorReply),
	} {
		t.Run(fault, func(t *testing.T) {
			s := newStepped(t)
			s.call("bench.fault", `{"direction":"to_app",`+fault+`}`)
			s.exchange(askTuning, 100*time.Millisecond)
			s.exchange(askUnknown, 100*time.Millisecond)
			if got := s.sofar(); !want(got) {
				t.Errorf("the app got %q", got)
			}
		})
	}
}

func TestFaultsTowardTheNodeLeaveTheOtherWayAlone(t *testing.T) {
	t.Parallel()
	m := open(t, yaml(t, quiet))
	app := m.attach("Alice")
	m.call("bench.fault", `{"kind":"drop_frames","direction":"to_node","count":1}`)
	m.call("bench.fault", `{"kind":"split","direction":"to_node"}`)
	app.Send(askTuning)
	app.Send(askUnknown)
	if got := app.Bytes(len(errorReply)); !bytes.Equal(got, errorReply) {
		t.Errorf("got %q", got)
	}
	m.call("bench.fault", fmt.Sprintf(`{"kind":"inject","direction":"to_node","data":"%x"}`, wire.AppendFrame(nil, askTuning, true)))
	if got := app.Bytes(len(tuningReply)); !bytes.Equal(got, tuningReply) {
		t.Errorf("got %q", got)
	}
	m.call("bench.stray", `{}`)
	if code := wire.Code(app.Next()[0]); !strings.Contains(code.String(), "unknown") {
		t.Errorf("the stray frame is a %v", code)
	}
}

func TestFaultsThatEndTheConnection(t *testing.T) {
	t.Parallel()
	for kind, lasts := range map[string]bool{"unplug": true, "power_cut": true, "refuse": true, "reset": false} {
		t.Run(kind, func(t *testing.T) {
			m := open(t, yaml(t, quiet))
			app := m.attach("Alice")
			addr := app.RemoteAddr().String()
			id := m.call("bench.fault", `{"kind":"`+kind+`"}`)["id"]
			app.AwaitHangUp()
			if listed := m.call("bench.faults", `{}`)["faults"].([]any); (len(listed) == 1) != lasts {
				t.Fatalf("in force: %v", listed)
			}
			if lasts {
				if listening(addr) && kind != "refuse" || m.state("Alice").GetPowered() == (kind == "power_cut") || m.state("Alice").GetEndpoint().GetAttached() {
					t.Errorf("while it lasts: %v", m.state("Alice"))
				}
				m.call("bench.lift", fmt.Sprintf(`{"id":%q}`, id))
			}
			m.dial("Alice", addr).Self()
			if events := m.call("recorder.events", `{"type":"fault"}`); events["total_matched"] != 1.0 {
				t.Errorf("recorded: %v", events)
			}
		})
	}
}

func TestNodeFaultsWorkThroughTheFirmwaresOwnInputs(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, firmware meshbench.Option) {
		m := open(t, firmware, yaml(t, quiet), meshbench.Speed(50))
		addr, err := m.Node("Alice").Serve(t.Context())
		ok(t, err)
		m.call("bench.fault", `{"kind":"backlog","count":5}`)
		m.advance(time.Second)
		app := m.dial("Alice", addr)
		for i := range 6 {
			if _, isMessage := wire.ParseIncoming(app.Ask(wire.CmdSyncNextMessage)); isMessage != (i < 5) {
				t.Errorf("reply %d of the backlog is a message: %v", i, isMessage)
			}
		}

		clock := func() int { return int(binary.LittleEndian.Uint32(app.Ask(wire.CmdGetDeviceTime)[1:])) }
		before := clock()
		m.call("bench.fault", `{"kind":"clock_offset","offset":"1d"}`)
		m.advance(time.Second)
		if moved := clock() - before; moved < 86400 || moved > 86400+3600 {
			t.Errorf("the clock moved by %d s", moved)
		}

		m.call("bench.fault", `{"kind":"contact_flood","count":7}`)
		for range 7 {
			app.Await(wire.PushAdvert)
		}
		m.call("bench.fault", `{"kind":"full_contacts"}`)
		m.advance(5 * time.Second)
		m.call("bench.fault", `{"kind":"contact_flood","count":1}`)
		app.Await(wire.PushContactsFull)

		self := app.Self()
		m.call("bench.fault", `{"kind":"reboot"}`)
		if again := app.Self(); again != self || m.state("Alice").GetRestarts() != 1 {
			t.Errorf("after a reboot it is %+v", again)
		}
		m.call("bench.fault", `{"kind":"wipe_flash"}`)
		if blank := app.Self(); blank.Key == self.Key || blank.Name == self.Name || m.state("Alice").GetPublicKey() != fmt.Sprintf("%x", blank.Key[:]) {
			t.Errorf("with its flash wiped it is %+v", blank)
		}
	})
}

const placed = `
nodes:
  - {name: Alice, role: companion, lat: 56.20, lon: -3.0}
  - {name: East, role: repeater, lat: 56.20, lon: -2.9, height_m: 30}
  - {name: Bob, role: companion, lat: 56.20, lon: -2.8}
`

func TestFaultsOnTheAirBreakAPathUntilTheyAreLifted(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		fixture, fault string
		back           bool // Bob still reaches Alice
	}{
		{placed, `"kind":"move","node":"East","lat":58,"lon":-3`, false},
		{placed, `"kind":"emitter","node":"Bob","snr_db":40`, true},
		{quiet, `"kind":"emitter","node":"Bob"`, true},
		{quiet, `"kind":"lower_power","node":"Alice","db":25`, true},
		{quiet, `"kind":"cut_link","node":"West","to":"East"`, false},
		{quiet, `"kind":"weaken_link","node":"East","to":"West","db":19,"one_way":true`, true},
		{quiet, `"kind":"partition","nodes":["Alice","East"]`, false},
		{quiet, `"kind":"lose_packets","types":["group_text"],"node":"Bob"`, true},
	} {
		t.Run(c.fault, func(t *testing.T) {
			m := open(t, yaml(t, c.fixture))
			m.call("bench.fault", `{"duration":"1m",`+c.fault+`}`)
			if there, back := m.reaches("Alice", "Bob"), m.reaches("Bob", "Alice"); there || back != c.back {
				t.Errorf("while it lasts, there is %v and back is %v", there, back)
			}
			if m.advance(time.Minute); !m.reaches("Alice", "Bob") || len(m.about().GetWarnings()) > 0 {
				t.Errorf("it has not healed: %v", m.about())
			}
		})
	}
}

func TestARawPacketReachesTheAppAsItWasSent(t *testing.T) {
	t.Parallel()
	m := open(t, yaml(t, quiet), meshbench.Speed(100))
	app := m.attach("Alice")
	m.call("bench.fault", `{"kind":"raw_packet","node":"East","data":"c0ffee"}`)
	if got := app.Await(wire.PushLogRXData)[3:]; string(got) != "\xc0\xff\xee" {
		t.Errorf("got % x", got)
	}
	m.ask("East", "advert.zerohop")
	whole := app.Await(wire.PushLogRXData)[3:]
	m.call("bench.fault", `{"kind":"raw_packet","node":"East","truncate":9}`)
	if got := app.Await(wire.PushLogRXData)[3:]; !bytes.Equal(got, whole[:9]) {
		t.Errorf("got % x of % x", got, whole)
	}
}

func TestAFaultThatCouldDoNothingIsRefused(t *testing.T) {
	t.Parallel()
	m := open(t, yaml(t, quiet))
	m.advance(time.Second)
	for params, part := range map[string]string{
		`{}`:                                               "needs a kind",
		`{"kind":"silence"}`:                               "no node is served",
		`{"kind":"stray","node":"Alice"}`:                  "no client is attached",
		`{"kind":"unplug","node":"Alice"}`:                 "not served",
		`{"kind":"mtu","node":"Alice"}`:                    "BLE",
		`{"kind":"backlog","node":"East"}`:                 "not a simulated companion",
		`{"kind":"latency"}`:                               "needs a delay",
		`{"kind":"reboot","at":"1ms"}`:                     "has passed",
		`{"kind":"drop_frames","frames":["send_confirm"]}`: `did you mean "send_confirmed"`,
		`{"kind":"lose_packets","types":["acks"]}`:         `did you mean "ack"`,
		`{"kind":"lose_packets","probability":0}`:          "above 0",
		`{"kind":"clock_offset","offset":"-1h"}`:           "never sets its clock back",
		`{"kind":"cut_link","node":"East","to":"Wets"}`:    `did you mean "West"`,
	} {
		if _, err := m.try("bench.fault", params); err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%s: got %v, want %q", params, err, part)
		}
	}
	if listed := m.call("bench.faults", `{}`)["faults"].([]any); len(listed) != 0 {
		t.Errorf("in force: %v", listed)
	}
}

func TestATimelinesFaultForTheServedNodeWaitsUntilThereIsOne(t *testing.T) {
	t.Parallel()
	m := open(t, yaml(t, quiet+"faults: [{kind: debug_text, text: hi}]"))
	if warnings := m.about().GetWarnings(); len(warnings) != 1 || !strings.Contains(warnings[0], "none is served") {
		t.Errorf("warnings: %q", warnings)
	}
	app := m.attach("Bob")
	app.Send(askUnknown)
	if got := app.Bytes(2 + len(errorReply)); string(got) != "hi"+string(errorReply) || len(m.about().GetWarnings()) > 0 {
		t.Errorf("got %q with the warnings %q", got, m.about().GetWarnings())
	}
}

func TestLiftingOneFaultLeavesAnotherOfItsKindInForce(t *testing.T) {
	t.Parallel()
	m := open(t, yaml(t, placed))
	addr := m.attach("Alice").RemoteAddr().String()
	for _, fault := range []string{
		`"kind":"move","id":"a","lat":57,"lon":-3`, `"kind":"move","id":"b","lat":58,"lon":-3`,
		`"kind":"power_cut","id":"c"`, `"kind":"power_cut","id":"d"`, `"kind":"unplug","id":"e"`,
	} {
		m.call("bench.fault", `{`+fault+`}`)
	}
	for _, step := range []struct{ id, want string }{
		{"a", "58 false false"}, {"b", "56.2 false false"}, {"c", "56.2 false false"}, {"d", "56.2 true false"}, {"e", "56.2 true true"},
	} {
		m.call("bench.lift", `{"id":"`+step.id+`"}`)
		if got := fmt.Sprint(m.state("Alice").GetLat(), m.state("Alice").GetPowered(), listening(addr)); got != step.want {
			t.Errorf("after lifting %s, its latitude, power and endpoint are %s", step.id, got)
		}
	}
}
