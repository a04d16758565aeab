//go:build unix

package benchtest_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/app"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/clients/go/workflows/chaos"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const botMesh = "{ready: {frame: app_start}, nodes: [{name: Bot, role: companion}, {name: Bob, role: companion}]}"

// TestMain makes this program a bot that exits once its connection is lost.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != "bot" {
		os.Exit(m.Run())
	}
	conn, err := net.Dial("tcp", os.Args[2])
	if err == nil {
		fmt.Println("the bot is up")
		_, err = conn.Write([]byte("<\x09\x00\x01\x03      x"))
	}
	for err == nil {
		_, err = conn.Read(make([]byte, 512))
	}
	os.Exit(3)
}

func startBot(t testing.TB, options ...meshbench.Option) (*meshbench.Workbench, *app.App) {
	options = append(options, meshbench.Spec(&pb.SessionSpec{Text: botMesh}))
	wb := benchtest.Open(t, benchtest.DaemonIn(t, t.TempDir()), options...)
	return wb, benchtest.Start(t, wb, "Bot", app.Command{Args: []string{os.Args[0], "bot", "${MESHBENCH_ENDPOINT}"}})
}

func TestAnAppThatDiesEndsAWaitAndFailsTheTest(t *testing.T) {
	user := &spy{}
	t.Run("a user's test", func(t *testing.T) {
		user.TB = t
		wb, bot := startBot(user)
		if err := syscall.Kill(int(bot.GetPid()), syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		_, err := wb.Node("Bob").Ask(t.Context(), meshbench.Question{Text: "ping", To: "Bot", Timeout: time.Hour})
		if !errors.Is(err, meshbench.ErrState) {
			t.Errorf("the wait ended with %v", err)
		}
	})
	if !strings.Contains(user.errors, "exited by itself (signal: killed)") {
		t.Errorf("its errors are %q", user.errors)
	}
}

// TestSuite is a user's suite, for the search below.
func TestSuite(t *testing.T) {
	t.Run("bot", func(t *testing.T) {
		wb, bot := startBot(t, meshbench.Speed(20))
		if err := wb.Advance(t.Context(), 4*time.Second); err != nil {
			t.Fatal(err)
		}
		if state, _ := wb.Node("Bot").State(t.Context()); !state.GetEndpoint().GetAttached() {
			<-bot.Done()
		}
	})
	t.Run("no app", func(t *testing.T) { benchtest.Open(t, benchtest.DaemonIn(t, t.TempDir()), meshbench.Fixture("pair")) })
}

func TestChaosSearchesASuiteAndItsPlanShowsTheFailureAgain(t *testing.T) {
	suite := []string{os.Args[0], "-test.run=^TestSuite$"}
	search := func(survive ...string) (chaos.Search, *pb.ChaosResult) {
		definition := meshbench.NewMesh("unused").Companion("A").Fixture
		plan := workflows.Plan{Spec: &pb.SessionSpec{Definition: definition}, Command: &workflows.Command{Args: suite}}
		s := chaos.Search{Plan: plan, Seeds: []uint64{1, 2, 3}, Survive: survive, Jobs: 3}
		s.Except = []string{"timing,debug_text,half_open,power_cut,reboot,refuse,silence,silent_power_cut,unplug"}
		result, err := s.Run(t.Context(), benchtest.DaemonIn(t, t.TempDir()))
		if err != nil || len(result.GetTests()) != 1 {
			t.Fatalf("under %s: %v, %v", survive, result, err)
		}
		return s, result
	}
	if _, r := search("stray"); !r.GetPassed() || !strings.Contains(fmt.Sprint(r.GetWarnings()), "TestSuite/no_app") {
		t.Errorf("under a fault that the bot survives: %v", r)
	}
	if _, r := search("lose_packets"); r.GetPassed() || r.GetFailure() != nil || r.GetSeedsPassed() > 0 {
		t.Errorf("under a fault with nothing to act on: %v", r)
	}

	s, r := search() // the bot must keep running, so the default has resets
	found := r.GetTests()[0]
	if r.GetPassed() || found.GetTest() != "benchtest.TestSuite/bot" || len(found.GetFailure().GetFaults()) != 1 {
		t.Fatalf("under a fault that ends the bot: %v", r)
	}
	for _, f := range found.GetFailures() {
		if !f.GetDied() || !strings.HasPrefix(f.GetSymptom(), "the app at Bot exited by itself (exit status 3)") {
			t.Errorf("under %s, the symptom is %q", chaos.Causes(f.GetFaults()), f.GetSymptom())
		}
	}
	test := &pb.SuitePlan_Test{Name: found.GetTest(), Faults: found.GetFailure().GetFaults()}
	plan, err := codec.MarshalBrief(chaos.SuitePlan(s.Plan, test))
	if err != nil {
		t.Fatal(err)
	}
	again := exec.CommandContext(t.Context(), suite[0], suite[1:]...)
	again.Env = append(os.Environ(), chaos.PlanVariable+"="+string(plan))
	if out, err := again.CombinedOutput(); err == nil || !strings.Contains(string(out), "the bot is up") {
		t.Errorf("with %s, the suite ended with %v:\n%s", plan, err, out)
	}
}
