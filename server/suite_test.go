package server_test

import (
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestAskTakesOnlyALaterMessageFromTheOneAsked(t *testing.T) {
	t.Parallel()
	m := open(t, yaml(t, `
nodes: [{name: Alice, role: companion}, {name: Bob, role: companion}, {name: Eve, role: companion}]
traffic:
  - {from: Bob, to: Alice, text: early, at: 1s}
  - {from: Eve, to: Alice, text: other, at: 15s}
  - {from: Bob, to: Eve, text: aside, at: 20s}
  - {from: Bob, to: Alice, text: reply, at: 35s}`))
	m.advance(10 * time.Second)
	question := meshbench.Question{Text: "ping", To: "Bob", Timeout: 20 * time.Second, Tries: 2}
	reply, err := m.Node("Alice").Ask(t.Context(), question)
	ok(t, err)
	if reply.GetText() != "reply" {
		t.Errorf("the reply is %v", reply)
	}
	_, err = m.Node("Alice").Ask(t.Context(), question)
	refused(t, err, meshbench.ErrTimeout, `no reply to "ping" from Bob within 20s of any of 2 tries: none was sent`)
	question.From = "Nobody"
	_, err = m.Node("Alice").Ask(t.Context(), question)
	refused(t, err, meshbench.ErrNotFound, "Nobody")
}

func TestAnAppsDeathEndsAWaitAndFailsTheCheck(t *testing.T) {
	t.Parallel()
	m := open(t, yaml(t, quiet), meshbench.Speed(1))
	defer m.Close()
	waited := make(chan error)
	go func() {
		_, err := m.Node("Bob").Await(t.Context(), "pong", time.Hour)
		waited <- err
	}()
	m.advance(10 * time.Millisecond)
	m.call("bench.report_exit", `{"node":"Alice","status":"exit status 3"}`)
	refused(t, <-waited, meshbench.ErrState, "the app at Alice has died: it exited by itself (exit status 3)")
	refused(t, m.Assert(t.Context()), meshbench.ErrAssertion, "the app at Alice keeps running")
}

func TestASuitePlanGivesFaultsToItsTestAloneAndTheyNeedNotAct(t *testing.T) {
	t.Parallel()
	const plan = `{"seed":9,"tests":[{"name":"a","faults":[
		{"id":"soon","kind":"reboot","node":"East","at":"1s"},{"id":"late","kind":"reboot","node":"West","at":"1h"}]}]}`
	for test, acted := range map[string]int{"a": 1, "b": 0} {
		m := open(t, yaml(t, quiet), meshbench.Spec(&pb.SessionSpec{Test: test, SuitePlan: plan}))
		m.advance(time.Minute)
		report, err := m.Bench.ReportTest(t.Context(), &pb.ReportTestRequest{})
		ok(t, err)
		restarts := int(m.state("East").GetRestarts())
		if len(report.GetActed()) != acted || restarts != acted || report.GetSeed() != 9 || report.GetTest() != test {
			t.Errorf("test %s had %d restarts, and the report %v", test, restarts, report)
		}
	}
	_, err := newDaemon(t).Open(t.Context(), meshbench.Spec(&pb.SessionSpec{SuitePlan: "{"}))
	refused(t, err, meshbench.ErrInvalid, "MESHBENCH_CHAOS")
}
