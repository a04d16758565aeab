package server_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/clients/go/workflows/report"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// verdictsOf runs a fixture as `meshctl test` does, and returns a line for each verdict.
func verdictsOf(t *testing.T, daemon *meshbench.Workbench, firmware, fixture string) (string, *pb.TestResult) {
	t.Helper()
	spec := &pb.SessionSpec{Text: fixture, Firmware: firmware}
	result, err := workflows.Run(t.Context(), daemon, workflows.Plan{Spec: spec})
	ok(t, err)
	return linesOf(result.GetAssertions()), result
}

func linesOf(verdicts []*pb.AssertionResult) (lines string) {
	for _, a := range verdicts {
		lines += fmt.Sprintf("%s %s: %s\n", report.CaseOf(a).Word(), a.GetName(), a.GetDetail())
	}
	return lines
}

func TestARunThatTestedNothingDoesNotPass(t *testing.T) {
	t.Parallel()
	const (
		secret  = "traffic: [{at: 1s, from: Alice, text: secret}]\n"
		never   = "assertions: [message: {text: secret, to: Bob, never: true}]\n"
		arrives = secret + "assertions: [message: {text: secret, to: Bob}]\n"
		heard   = "assertions: [receives: {node: East}]\n"
		cut     = "faults: [{kind: cut_link, node: East, to: West}]\n"
		twice   = "traffic: [{at: 1s, from: Alice, text: old secret}, {at: 1h, from: Alice, text: new secret}]\n"
		steady  = "traffic: [{at: 1s, every: 15s, from: Alice, text: secret}]\nduration: 29s\n"
		none    = "assertions: [delivered: {node: Bob, at_most: 0}]\n"
		bobOff  = "faults: [{kind: power_cut, node: Bob}]\n"
	)
	cases := []struct{ fixture, word, part string }{
		{secret + never + "duration: 1200ms", "FAIL", "reached Bob"},
		{secret + never + cut + "duration: 5s", "", "has not arrived"},
		{secret + never + bobOff, "INCONCLUSIVE", "Bob was off"},
		{secret + never + "faults: [{kind: power_cut, node: Bob, at: 1100ms, duration: 10s}]", "INCONCLUSIVE", "Bob was off"},
		{secret + bobOff + "assertions: [message: {text: secret, never: true}]", "INCONCLUSIVE", "no other companion was on"},
		{secret + "assertions: [message: {text: secret, to: East, never: true}]", "INCONCLUSIVE", "the repeater East does not read"},
		{secret + "assertions: [message: {text: secret, to: Bob, never: true, within: 100ms}]", "", "reached Bob"},
		{"traffic: [{every: 5s, from: Alice, text: secret}]\nduration: 20s\n" + never + cut, "", "has not arrived"},
		{never, "INCONCLUSIVE", "no such message was sent"},
		{"faults: [{kind: backlog, node: Bob}]\nassertions: [message: {to: Bob, within: 1s}]", "INCONCLUSIVE", "did not see it sent"},

		{"assertions: [delivered: {at_most: 5}]", "INCONCLUSIVE", "nothing was sent"},
		{"assertions: [duty_below: {percent: 1}]", "INCONCLUSIVE", "nothing was sent"},
		{"assertions: [relays: {at_most: 0}]", "INCONCLUSIVE", "none to relay"},
		{secret + bobOff + "assertions: [delivered: {node: Bob, at_most: 0}]", "INCONCLUSIVE", "while Bob was on"},
		{secret + bobOff + "assertions: [duty_below: {node: Bob, percent: 1}]", "INCONCLUSIVE", "while Bob was on"},
		{secret + cut + "assertions: [relays: {node: West, at_most: 0}]", "INCONCLUSIVE", "West received no packet"},
		{secret + cut + "assertions: [delivered: {node: Bob, at_most: 0}]", "", "0 first receptions"},
		{secret + "assertions: [delivered: {node: Bob, at_most: 0}]\nduration: 1500ms", "FAIL", "just after the end"},
		{secret + "assertions: [relays: {at_most: 0}]\nduration: 1400ms", "FAIL", "just after the end"},
		{steady + "faults: [{kind: cut_link, node: West, to: Bob, duration: 29s}]\n" + none, "", "0 first receptions"},
		{secret + "assertions: [message: {to: Alice, never: true}]", "INCONCLUSIVE", "Alice sent it"},
		{twice + cut + never, "INCONCLUSIVE", "traffic 2 could break it, and is due at 1h"},
		{twice + "assertions: [relays: {at_most: 2}]", "INCONCLUSIVE", "traffic 2 could break it"},
		{twice + cut + "assertions: [message: {text: old, to: Bob, never: true}]", "", "has not arrived"},
		{twice + "assertions: [message: {text: secret, to: Bob}]", "", "reached Bob"},
		{bobOff + "assertions: [console: {node: Bob, command: get name, contains: Bob}]", "INCONCLUSIVE", "switched off"},

		{arrives + "faults: [{kind: mtu, node: Alice}]", "FAIL", "could not be caused: Alice is not served over BLE"},
		{arrives + "faults: [{kind: backlog, node: East}]", "FAIL", "could not be caused"},
		{arrives + "faults: [{kind: reboot, node: East, at: 1h}]", "INCONCLUSIVE", "it is due at 1h"},
		{arrives + "faults: [{kind: reboot}]", "INCONCLUSIVE", "none is served"},
		{arrives + "faults: [{kind: latency, node: Alice, delay: 1s}]", "INCONCLUSIVE", "nothing to act on"},
		{arrives + "faults: [{kind: drop_frames, node: Bob}]", "INCONCLUSIVE", "no such frame"},
		{arrives + "faults: [{kind: refuse, node: Bob}]", "INCONCLUSIVE", "no app was at Bob"},
		{arrives + "faults: [{kind: lose_packets, types: [ack]}]", "INCONCLUSIVE", "no such packet"},
		{arrives + "faults: [{kind: lose_packets, probability: 0.000001}]", "", "reached Bob"},
		{arrives + "faults: [{kind: cut_link, node: Alice, to: Bob}]", "INCONCLUSIVE", "no packet took the link"},
		{arrives + "faults: [{kind: partition, nodes: [Bob], at: 20s}]", "INCONCLUSIVE", "would have crossed"},
		{arrives + "faults: [{kind: lower_power, node: Bob, db: 3}]", "INCONCLUSIVE", "Bob sent no packet"},

		{heard + "traffic: [{from: Alice, text: a}, {from: Alice, text: " + strings.Repeat("b", 170) + "}]", "FAIL", "traffic 2 from Alice is sent: refused"},
		{heard + "traffic: [{from: Alice, text: a}, {from: East, command: advret}]", "FAIL", `it answered "advret"`},
		{heard + bobOff + "traffic: [{from: Alice, text: a}, {at: 5s, from: Bob, text: b}]", "INCONCLUSIVE", "skipped at 5s"},
		{heard + "traffic: [{every: 20s, from: Alice, text: a}]\nfaults: [{kind: power_cut, node: Alice, at: 30s}]", "", "the first came"},
	}
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		daemon := newDaemon(t)
		for _, c := range cases {
			lines, result := verdictsOf(t, daemon, firmware, quiet+c.fixture)
			word := ""
			if decisive := workflows.Decisive(result.GetAssertions()); decisive != nil {
				word = report.CaseOf(decisive).Word()
			}
			if word != c.word || result.GetPassed() != (c.word == "") || !strings.Contains(lines, c.part) {
				t.Errorf("%s\nwant %q with %q, got:\n%s", c.fixture, c.word, c.part, lines)
			}
		}
	})
}

func TestRunningOnForAVerdictLeavesTheFiguresOfTheRun(t *testing.T) {
	t.Parallel()
	_, result := verdictsOf(t, newDaemon(t), "builtin", quiet+`
duration: 1s
traffic: [{at: 1s, from: Alice, text: secret}]
assertions: [message: {to: Bob, never: true}]`)
	if result.GetPassed() || result.GetSimulatedS() != 1 || result.GetTransmissions() != 0 {
		t.Errorf("got %v", result)
	}
}

func TestNeverIsInconclusiveUntilTheMessageHasComeToRest(t *testing.T) {
	t.Parallel()
	m := open(t, yaml(t, quiet))
	never := meshbench.Arrived("secret", "Bob")
	never.GetMessage().Never = true
	m.call("bench.fault", `{"kind":"cut_link","node":"West","to":"Bob"}`)
	ok(t, m.Node("Alice").Post(t.Context(), "", "secret"))
	for range 3 {
		err := m.Assert(t.Context(), never)
		if refused(t, err, meshbench.ErrInconclusive, "on its way"); !errors.Is(err, meshbench.ErrAssertion) {
			t.Errorf("%v is no ErrAssertion", err)
		}
		m.advance(time.Second)
	}
	m.advance(27 * time.Second)
	ok(t, m.Assert(t.Context(), never))
}

func TestAFaultAtANodeThatItsAppHasLeftTestsNothing(t *testing.T) {
	t.Parallel()
	m := open(t, meshbench.Paused(), yaml(t, trio+`
faults: [{kind: reboot, node: Alice, at: 5s}]
assertions: [attached: {node: Alice}]`))
	app := m.attach("Alice")
	ok(t, app.Close())
	testenv.Eventually(t, "the app to leave", func() bool { return !m.state("Alice").GetEndpoint().GetAttached() })
	m.advance(time.Minute)
	refused(t, m.Assert(t.Context()), meshbench.ErrInconclusive, "the app had left Alice")
	m.attach("Alice")
	ok(t, m.Assert(t.Context()))
}

func TestAFaultInTheStreamHasActedOnceAFrameHasMetIt(t *testing.T) {
	t.Parallel()
	daemon := newDaemon(t)
	for _, kind := range []string{"silence", "latency, delay: 1h", "merge", "split", "drop_frames", "cut_frames"} {
		for _, direction := range []string{"to_node", "to_app"} {
			m := openIn(t, daemon, meshbench.Paused(), yaml(t, trio+"assertions: [attached: {node: Alice}]\n"+
				"faults: [{node: Alice, direction: "+direction+", kind: "+kind+"}]"))
			app := m.attach("Alice")
			m.advance(time.Second)
			refused(t, m.Assert(t.Context()), meshbench.ErrInconclusive, "nothing to act on")
			app.Send(wire.CmdGetDeviceTime.Frame())
			testenv.Eventually(t, kind+" to act "+direction, func() bool {
				m.advance(10 * time.Millisecond)
				return m.Assert(t.Context()) == nil
			})
		}
	}
}

func TestManyAssertionsAtOnceGetTheVerdictsOfEachAlone(t *testing.T) {
	t.Parallel()
	m := open(t, yaml(t, trio))
	for i := range 30 {
		ok(t, m.Node([]string{"Alice", "Carol"}[i%2]).Post(t.Context(), "", fmt.Sprint(i, " of ", i*i)))
		m.advance(2 * time.Second)
	}
	var all []*pb.Assertion
	for i := range 150 {
		a := meshbench.Arrived(strings.TrimPrefix(fmt.Sprint(i/3), "49"), "Bob")
		a.GetMessage().From = []string{"", "Alice", "Bob"}[i%3]
		all = append(all, a)
	}
	together, err := m.Bench.Check(t.Context(), &pb.CheckRequest{Assertions: all})
	ok(t, err)
	for i := range all {
		alone, err := m.Bench.Check(t.Context(), &pb.CheckRequest{Assertions: all[i : i+1]})
		ok(t, err)
		if got, want := linesOf(together.GetAssertions()[i:i+1]), linesOf(alone.GetAssertions()); got != want {
			t.Errorf("got %swant %s", got, want)
		}
	}
}
