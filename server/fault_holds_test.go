package server_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/testenv"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestNoCallUndoesAFaultThatIsStillListed(t *testing.T) {
	t.Parallel()
	m := open(t, yaml(t, quiet))
	addr := m.call("bench.serve", `{"node": "Alice"}`)["addr"]
	m.call("bench.fault", `{"id": "cable", "kind": "unplug"}`)
	m.call("bench.fault", `{"id": "mains", "kind": "power_cut"}`)
	for _, fault := range []string{"cable", "mains"} {
		_, err := m.try("bench.serve", `{"node": "Alice", "kind": "serial"}`)
		refused(t, err, meshbench.ErrState, "the fault "+fault+" keeps Alice unplugged")
		for _, state := range []string{"on", "cycle"} {
			_, err = m.try("bench.power", `{"node": "Alice", "state": "`+state+`"}`)
			refused(t, err, meshbench.ErrState, "the fault mains keeps Alice switched off")
		}
		m.call("firmware.wipe", `{}`)
		dropped, alice := m.about().GetDroppedEndpoints()[0], m.state("Alice")
		if dropped.GetAddr() != addr || dropped.GetUnpluggedBy() != fault || alice.GetPowerCutBy() != "mains" {
			t.Errorf("under %s the endpoint is %v, and the node %v", fault, dropped, alice)
		}
		m.call("bench.lift", `{"id": "`+fault+`"}`)
	}
	if about := m.about(); len(about.GetDroppedEndpoints()) > 0 || !m.reaches("Alice", "Bob") {
		t.Errorf("with both lifted, Alice is not back: %v", about)
	}
}

func TestAWipedNodeStaysOffAndWorksOnceItIsSwitchedOn(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, firmware meshbench.Option) {
		m := open(t, yaml(t, quiet), firmware)
		m.ask("East", "set name Renamed")
		for _, node := range []string{"Alice", "East"} {
			m.call("bench.power", `{"node": "`+node+`", "state": "off"}`)
			m.call("firmware.wipe", `{"node": "`+node+`"}`)
			m.advance(time.Minute)
			if state := m.state(node); state.GetPowered() || state.GetTransmissions() > 0 {
				t.Errorf("it is %v", state)
			}
			m.call("bench.power", `{"node": "`+node+`", "state": "on"}`)
		}
		if name := m.ask("East", "get name"); !strings.Contains(name, "East") {
			t.Errorf("its name is %s", name)
		}
		ok(t, m.Node("Alice").Send(t.Context(), "Bob", "hello"))
		answer(m.Node("Bob").Await(t.Context(), "hello", time.Minute))(t)
	})
}

func TestAFrameFaultKeepsItsCountUntilAnAppIsThere(t *testing.T) {
	t.Parallel()
	m := open(t, yaml(t, quiet))
	addr := answer(m.Node("Alice").Serve(t.Context()))(t)
	m.call("bench.pace", `{"clock": "paused"}`)
	m.call("bench.fault", `{"id": "lossy", "kind": "drop_frames", "direction": "to_app", "count": 2}`)
	remaining := func() uint32 {
		return answer(m.Bench.Faults(t.Context(), &pb.FaultsRequest{}))(t).GetRemaining()["lossy"]
	}
	ok(t, m.Node("Bob").Send(t.Context(), "Alice", "hello"))
	m.advance(10 * time.Second)
	unheard := answer(m.Recorder.Frames(t.Context(), &pb.Query{}))(t).GetFrames()
	if len(unheard) == 0 || unheard[0].GetFate() != pb.FrameFate_FRAME_FATE_NO_APP || remaining() != 2 {
		t.Fatalf("%d remain after %v", remaining(), unheard)
	}
	m.dial("Alice", addr).Send(askTuning)
	testenv.Eventually(t, "the reply to be struck", func() bool { return remaining() == 1 })
}

func TestARecordingHasTheLinksThatTheSessionHadUnderEachFault(t *testing.T) {
	t.Parallel()
	for _, fault := range []string{
		`{"kind": "cut_link", "node": "East", "to": "West"}`,
		`{"kind": "cut_link", "node": "West", "to": "East", "one_way": true}`,
		`{"kind": "weaken_link", "node": "East", "to": "West", "db": 4}`,
		`{"kind": "weaken_link", "node": "East", "to": "West", "db": 19}`,
		`{"kind": "lower_power", "node": "East", "db": 15}`,
		`{"kind": "partition", "nodes": ["Bob", "Alice"]}`,
	} {
		m := open(t, yaml(t, quiet))
		flood := func() {
			m.reaches("Alice", "Bob")
			m.reaches("Bob", "Alice")
			m.advance(time.Minute)
		}
		flood()
		live := map[time.Duration]string{}
		for _, step := range []func(){
			func() { m.call("bench.fault", fault) }, flood, func() { m.call("bench.lift", `{}`) }, flood,
		} {
			step()
			links := answer(m.Bench.Links(t.Context(), &pb.LinksRequest{}))(t).GetLinks()
			live[m.about().GetNow().AsDuration()] = listLinks(links)
			m.advance(time.Second)
		}
		for at, want := range live {
			request := &pb.RecorderDescribeRequest{At: at.String()}
			if got := listLinks(answer(m.Recorder.Describe(t.Context(), request))(t).GetLinks()); got != want {
				t.Errorf("under %s the links at %v are\n%s, want\n%s", fault, at, got, want)
			}
		}
	}
}

func listLinks(links []*pb.Link) string {
	var list []string
	for _, l := range links {
		list = append(list, fmt.Sprintf("%s>%s %.1f", l.GetFrom(), l.GetTo(), l.GetSnrDb()))
	}
	slices.Sort(list)
	return strings.Join(list, ", ")
}

func TestAWaitForAMessageThatDoesNotComeFails(t *testing.T) {
	t.Parallel()
	_, err := open(t, yaml(t, quiet)).try("console.messages", `{"node": "Bob", "wait": "5s"}`)
	refused(t, err, meshbench.ErrTimeout, "no such message came to Bob within 5s")
}
