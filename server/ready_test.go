package server_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// happenings lists the events of some types, each as its time in seconds and its fault's id or else its type.
func (m mesh) happenings(types string) string {
	m.t.Helper()
	reply, err := m.Recorder.Events(m.t.Context(), &pb.Query{Type: types})
	ok(m.t, err)
	var all []string
	for _, e := range reply.GetEvents() {
		what := e.GetType()
		if what == "fault" {
			what, _, _ = strings.Cut(e.GetText(), ":")
		}
		all = append(all, fmt.Sprint(e.GetAt().AsDuration().Seconds(), " ", what))
	}
	return strings.Join(all, ", ")
}

func TestFaultsCountFromTheirMilestoneAndReplay(t *testing.T) {
	t.Parallel()
	daemon := newDaemon(t)
	m := openIn(t, daemon, meshbench.Firmware("builtin"), meshbench.Paused(), yaml(t, quiet+`
wait_ready: true
faults:
  - {id: held, kind: stray, at: 1s}
  - {id: early, kind: stray, at: 2s, since: attach}
  - {id: standing, kind: backlog, node: Alice, since: attach}
  - {id: late, kind: backlog, node: Alice, since: ready}`))
	m.advance(time.Minute)
	m.call("bench.fault", `{"id": "asked", "kind": "stray", "since": "ready", "at": "3s"}`)
	m.attach("Alice")
	m.advance(4 * time.Second)
	refused(t, m.Assert(t.Context()), meshbench.ErrInconclusive, "waits for an app to be ready")
	m.call("bench.advance", `{"duration": "1m", "until": {"ready": {"node": "Alice"}}}`)
	m.advance(10 * time.Second)
	m.call("bench.fault", `{"id": "after", "kind": "stray", "since": "ready", "at": "1s"}`)
	m.advance(10 * time.Second)
	const want = "0 standing, 60 attach, 62 early, 65 ready, 65 late, 66 held, 68 asked, 76 after"
	if got := m.happenings("attach|ready|fault"); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
	ok(t, m.Close())
	sameAgain(t, daemon, m.ID())
}

func TestReadinessOnAFastClockIsTheSameInAReplay(t *testing.T) {
	t.Parallel()
	daemon := newDaemon(t)
	m := openIn(t, daemon, meshbench.Firmware("builtin"), meshbench.Speed(20), yaml(t, quiet+`
ready: {quiet: 100ms}
wait_ready: true
traffic: [{from: Bob, to: Alice, text: hello}]`))
	m.attach("Alice")
	_, err := m.Node("Alice").Await(t.Context(), "hello", time.Minute)
	ok(t, err)
	reply, err := m.Recorder.Events(t.Context(), &pb.Query{Type: "attach|ready"})
	ok(t, err)
	if took := reply.GetEvents()[1].GetAt().AsDuration() - reply.GetEvents()[0].GetAt().AsDuration(); took != 2*time.Second {
		t.Errorf("it was ready after %v", took)
	}
	ok(t, m.Close())
	sameAgain(t, daemon, m.ID())
}

func TestAReadinessThatCannotBeJudgedIsRefused(t *testing.T) {
	t.Parallel()
	daemon := newDaemon(t)
	for rule, want := range map[string]string{
		"{frame: app_stat}":             `did you mean "app_start"`,
		"{quiet: 2h}":                   "up to 1h",
		"{quiet: 1s, frame: app_start}": "give one",
	} {
		_, err := daemon.Open(t.Context(), yaml(t, quiet+"ready: "+rule), meshbench.Firmware("builtin"))
		refused(t, err, meshbench.ErrInvalid, want)
	}
}
