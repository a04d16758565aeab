package server_test

import (
	"context"
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/testenv"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestTheConsoleAnswersInEveryStateOfTheClock(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, firmware meshbench.Option) {
		m := open(t, firmware, meshbench.Fixture("line"))
		answers := func(state string) {
			if got := m.ask("East Hill", "get repeat"); got != "> on" {
				t.Errorf("%s: got %q", state, got)
			}
		}
		answers("paused")
		if now := m.about().GetNow().AsDuration(); now > 100*time.Millisecond {
			t.Errorf("a paused clock ran on to %v for one reply", now)
		}
		for _, pace := range []string{`{"clock":"paced"}`, `{"speed":50}`, `{"clock":"fast"}`, `{"clock":"paused"}`} {
			m.call("bench.pace", pace)
			answers(pace)
		}

		ctx, cancel := context.WithCancel(t.Context())
		start, advanced := m.about().GetNow().AsDuration(), make(chan error)
		go func() { advanced <- m.Advance(ctx, 40*24*time.Hour) }()
		testenv.Eventually(t, "the advance", func() bool { return m.about().GetNow().AsDuration() > start })
		answers("while another call advances it")
		cancel()
		refused(t, <-advanced, context.Canceled, "")
		testenv.Eventually(t, "the clock to stop", func() bool {
			before := m.about().GetNow().AsDuration()
			return m.about().GetNow().AsDuration() == before
		})
	})
}

func TestMessagesAreListedAndAwaited(t *testing.T) {
	t.Parallel()
	m := open(t, meshbench.Fixture("line"))
	sent := m.call("console.send", `{"node":"Alice","to":"Bob","text":"<b>héllo</b> 📡"}`)
	got := m.call("console.messages", `{"node":"Bob","wait":"1m"}`)["messages"].([]any)[0].(map[string]any)
	if got["id"] != sent["id"] || got["text"] != "<b>héllo</b> 📡" || got["from"] != "Alice" || got["hops"] != 2.0 {
		t.Errorf("sent %v, got %v", sent, got)
	}
	later := m.call("console.messages", `{"node":"Bob","since":"`+got["received_at"].(string)+`","wait":"1m"}`)["messages"].([]any)
	if len(later) != 1 || later[0].(map[string]any)["channel"] != "Public" {
		t.Errorf("after that came %v", later)
	}
	if packets := m.call("recorder.packets", `{"contains":"héllo","max":2}`); packets["total_matched"] != 3.0 || len(packets["packets"].([]any)) != 2 {
		t.Errorf("the message and its two relays: %v", packets)
	}
}

func TestMistakesAreRefusedByNameAndChangeNothing(t *testing.T) {
	t.Parallel()
	m := open(t, meshbench.Fixture("line"))
	for _, c := range []struct {
		method, params string
		kind           error
		part           string
	}{
		{"console.type", `{"node":"East Hil","command":"ver"}`, meshbench.ErrNotFound, `did you mean "East Hill"?`},
		{"console.type", `{"command":"ver"}`, meshbench.ErrInvalid, "name a node"},
		{"console.type", `{"node":"East Hill","command":"ver\rerase"}`, meshbench.ErrInvalid, "line"},
		{"console.send", `{"node":"Alice","to":"Bob","channel":"Public","text":"x"}`, meshbench.ErrInvalid, "not both"},
		{"bench.advance", `{"duration":"-1s"}`, meshbench.ErrInvalid, "does not go back"},
		{"bench.advance", `{"duration":"36500d"}`, meshbench.ErrLimit, "50 years"},
		{"bench.advance", `{}`, meshbench.ErrInvalid, "give the duration"},
		{"bench.advance", `{"duration":"1s","until":{"duty_below":{"percent":1}}}`, meshbench.ErrInvalid, "advance, then check"},
		{"bench.pace", `{"speed":-2}`, meshbench.ErrInvalid, "above 0"},
		{"bench.power", `{"node":"Bob"}`, meshbench.ErrInvalid, "on, off or cycle"},
		{"bench.serve", `{"kind":"serial","listen":":1"}`, meshbench.ErrInvalid, "is for tcp"},
		{"bench.serve", `{"nod":"Bob"}`, meshbench.ErrInvalid, `"node"`},
		{"bench.add_node", `{"node":{"name":"Bob","role":"companion"}}`, meshbench.ErrInUse, "already"},
		{"bench.add_node", `{"node":{"name":"Eve","role":"companion"},"links":[{"from":"Eve","to":"Nobody"}]}`, meshbench.ErrInvalid, "Nobody"},
		{"bench.move_node", `{"node":"Bob","lat":1,"lon":1}`, meshbench.ErrState, "links"},
		{"bench.check", `{"assertions":[{"delivered":{}}]}`, meshbench.ErrInvalid, "cannot fail"},
		{"bench.check", `{"assertions":[{"frames":{"node":"Bob","names":["sync_next_mesage"]}}]}`, meshbench.ErrInvalid, `did you mean "sync_next_message"?`},
		{"bench.check", `{"assertions":[{"frames":{"node":"Bob","after":"-1s"}}]}`, meshbench.ErrInvalid, "cannot be -1s"},
		{"bench.check", `{"assertions":[{"frames":{}}]}`, meshbench.ErrInvalid, "name a node"},
		{"bench.nodes", `{"session":"gone"}`, meshbench.ErrNotFound, `no session "gone"`},
		{"bench.create", `{"spec":{"fixture":"/etc/hostname"}}`, meshbench.ErrNotFound, "line"},
		{"bench.create", `{"spec":{"epoch":"yesterday"}}`, meshbench.ErrInvalid, "epoch"},
		{"bench.create", `{"spec":{"fixture":"meshtastic-town","firmware":"native"}}`, meshbench.ErrNotFound, "firmware import"},
		{"bench.open", `{}`, meshbench.ErrInvalid, "streams"},
	} {
		_, err := m.try(c.method, c.params)
		refused(t, err, c.kind, c.part)
	}
	if about := m.about(); about.GetNodes() != 4 || about.GetNow().AsDuration() != 0 || len(about.GetEndpoints()) != 0 {
		t.Errorf("the session has changed: %v", about)
	}
}

func TestEachAssertionCanPassAndFail(t *testing.T) {
	t.Parallel()
	m := open(t, meshbench.Fixture("line"))
	m.advance(time.Minute)
	m.attach("Bob")
	for assertion, want := range map[string]bool{
		`{"message":{"from":"Alice","to":"Bob","text":"hello all","within":"5s","max_hops":2}}`: true,
		`{"message":{"to":"Bob","text":"hello all","within":"1s"}}`:                             false,
		`{"message":{"to":"Bob","max_hops":1}}`:                                                 false,
		`{"message":{"from":"Bob","acked":true}}`:                                               true,
		`{"message":{"from":"Bob","acked":true,"within":"3s"}}`:                                 false,
		`{"message":{"from":"Alice","acked":true}}`:                                             false,
		`{"message":{"text":"hello Alice","to":"Alice","never":true,"within":"1s"}}`:            true,
		`{"message":{"text":"hello Alice","to":"Bob","never":true}}`:                            false,
		`{"message":{"text":"hello Alice","to":"Alice","never":true}}`:                          false,
		`{"message":{"text":"no one said this","never":true}}`:                                  false,
		`{"delivered":{"at_least":16,"at_most":16}}`:                                            true,
		`{"delivered":{"at_least":17}}`:                                                         false,
		`{"delivered":{"node":"Bob","at_most":3}}`:                                              false,
		`{"duty_below":{"percent":3.2}}`:                                                        true,
		`{"duty_below":{"percent":3}}`:                                                          false,
		`{"duty_below":{"percent":3,"node":"Bob"}}`:                                             true,
		`{"relays":{"at_least":8,"at_most":8}}`:                                                 true,
		`{"relays":{"node":"Alice","at_most":0}}`:                                               true,
		`{"relays":{"node":"East Hill","at_most":3}}`:                                           false,
		`{"receives":{"node":"Bob","within":"10s"}}`:                                            true,
		`{"receives":{"node":"Bob","within":"5s"}}`:                                             false,
		`{"console":{"node":"East Hill","command":"get repeat","contains":"on"}}`:               true,
		`{"console":{"node":"East Hill","command":"get repeat","contains":"off"}}`:              false,
		`{"attached":{"node":"Bob"}}`:                                                           true,
		`{"attached":{"node":"Bob","at_most":0}}`:                                               false,
		`{"attached":{"node":"Bob","times":2}}`:                                                 false,
	} {
		if got := m.call("bench.check", `{"assertions":[`+assertion+`]}`); got["passed"] != want {
			t.Errorf("%s: %v", assertion, got)
		}
	}
}

func TestAdvanceStopsAtTheInstantThatItsAssertionHolds(t *testing.T) {
	t.Parallel()
	m := open(t, meshbench.Fixture("line"))
	got, err := m.Node("Bob").Await(t.Context(), "hello all", time.Minute)
	if ok(t, err); got.GetReceivedAt().AsDuration() != m.about().GetNow().AsDuration() {
		t.Errorf("it arrived at %v, and the clock is at %v", got.GetReceivedAt(), m.about().GetNow())
	}
	ok(t, m.RunUntil(t.Context(), 5*time.Minute, &pb.Assertion{Check: &pb.Assertion_Console{
		Console: &pb.ConsoleAssertion{Node: "East Hill", Command: "clock", Contains: "00:02"},
	}}))
	if now := m.about().GetNow().AsDuration(); now < 118*time.Second || now > 123*time.Second {
		t.Errorf("the node's clock showed two minutes at %v", now)
	}
	ok(t, m.Node("West Hill").PowerOff(t.Context()))
	ok(t, m.Node("Alice").Send(t.Context(), "Bob", "lost"))
	if _, err := m.Node("Bob").Await(t.Context(), "lost", time.Minute); err == nil || !strings.Contains(err.Error(), "West Hill") {
		t.Errorf("the timeout does not say where the message was lost: %v", err)
	}
}
