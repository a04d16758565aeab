package probe_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/library"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/bridge"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/nativetest"
	"github.com/meshbenchd/meshbench/nodes/meshcore/probe"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func run(t *testing.T, path string) *library.Report {
	t.Helper()
	report, err := probe.Run(t.Context(), path, 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range report.Checks {
		if strings.Contains(c.Detail, "could not be probed") {
			t.Errorf("%s: %s", c.Name, c.Detail)
		}
	}
	return report
}

func names(report *library.Report, keep func(library.Check) bool) (kept []string) {
	for _, c := range report.Checks {
		if keep(c) {
			kept = append(kept, c.Name)
		}
	}
	return kept
}

func failed(c library.Check) bool { return !c.Passed }

func found(c library.Check) bool { return !c.Passed || c.Note }

// switches has, for each check, the stand-in's switch and whether the fault fails the build.
var switches = map[string]struct {
	turnOn func(s *nativetest.StandIn)
	fails  bool
}{
	"airtime":            {func(s *nativetest.StandIn) { s.WrongAirtime = true }, true},
	"repeatable":         {func(s *nativetest.StandIn) { s.Unrepeatable = true }, true},
	"own_random_numbers": {func(s *nativetest.StandIn) { s.Quirks.SharedRandom = true }, true},
	"no_phantom_packets": {func(s *nativetest.StandIn) { s.Quirks.PhantomPackets = true }, true},
	"listen_before_talk": {func(s *nativetest.StandIn) { s.Quirks.NeverBusy = true }, true},
	"frees_channel":      {func(s *nativetest.StandIn) { s.StaysBusy = true }, true},
	"lists_contacts":     {func(s *nativetest.StandIn) { s.Quirks.NoContacts = true }, true},
	"keeps_radio":        {func(s *nativetest.StandIn) { s.Quirks.ForgetsRadio = true }, false},
	"exports_key":        {func(s *nativetest.StandIn) { s.HidesKey = true }, false},
	"limits_numbers":     {func(s *nativetest.StandIn) { s.BrokenMin = true }, false},
	"keeps_frequency":    {func(s *nativetest.StandIn) { s.RoundsFrequency = true }, false},
	"keeps_clock":        {func(s *nativetest.StandIn) { s.ForgetsClock = true }, false},
	"reboots":            {func(s *nativetest.StandIn) { s.IgnoresReboot = true }, false},
	"reports_power":      {func(s *nativetest.StandIn) { s.HidesPower = true }, false},
}

// findsExactly probes a stand-in with some switches on. The bridge carries no signal, so that is always noted.
func findsExactly(t *testing.T, s nativetest.StandIn, on ...string) *library.Report {
	t.Helper()
	for _, name := range on {
		switches[name].turnOn(&s)
	}
	report := run(t, s.Write(t, t.TempDir()))
	if s.Role == pb.Role_ROLE_COMPANION && s.RoundsFrequency {
		on, s.Quirks.ForgetsRadio = append(on, "keeps_radio"), true
	}
	for _, c := range report.Checks {
		want := slices.Contains(on, c.Name) || c.Name == "sees_signal"
		if found(c) != want || failed(c) != (want && switches[c.Name].fails) {
			t.Errorf("a %v with the features %b and the faults %v has %+v", s.Role, s.Features, on, c)
		}
		if limits := want && (c.Name == "sees_signal" || c.Name == "exports_key"); limits != (c.Limit != "") {
			t.Errorf("with the faults %v, %s has the limit %q", on, c.Name, c.Limit)
		}
	}
	if s.Role != pb.Role_ROLE_COMPANION {
		s.Quirks.NoContacts, s.Quirks.ForgetsRadio = false, false
	}
	if report.Quirks != any(s.Quirks) || report.Role != s.Role || report.Firmware == "" {
		t.Errorf("%+v was found to be %+v", s, report)
	}
	return report
}

func TestEachFaultIsFoundAlone(t *testing.T) {
	for _, role := range []pb.Role{pb.Role_ROLE_COMPANION, pb.Role_ROLE_REPEATER} {
		s := nativetest.StandIn{Role: role, Features: nativetest.LaterBridge}
		for _, c := range findsExactly(t, s).Checks {
			if _, has := switches[c.Name]; has {
				s.Features ^= nativetest.LaterBridge // the two bridges take turns
				findsExactly(t, s, c.Name)
			} else if c.Name != "sees_signal" {
				t.Errorf("the stand-in has no switch for %s", c.Name)
			}
		}
	}
}

func TestACompanionThatRoundsItsFrequencyDoesNotKeepItsRadio(t *testing.T) {
	report := findsExactly(t, nativetest.StandIn{Role: pb.Role_ROLE_COMPANION}, "keeps_frequency")
	if got := fmt.Sprint(report.Checks); !strings.Contains(got, "869.525 MHz becomes 869.530") {
		t.Error(got)
	}
}

func TestFaultsAreFoundTogetherInEveryRole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 2 * len(nativetest.Roles) {
		s := nativetest.StandIn{Role: nativetest.Roles[i/2], Features: nativetest.LaterBridge * bridge.Features(i%2)}
		on := slices.DeleteFunc(slices.Sorted(maps.Keys(switches)), func(string) bool { return random.IntN(2) == 0 })
		// The first of each pair hides the second.
		for _, pair := range [][2]string{{"repeatable", "own_random_numbers"}, {"listen_before_talk", "frees_channel"}} {
			if slices.Contains(on, pair[0]) {
				on = slices.DeleteFunc(on, func(name string) bool { return name == pair[1] })
			}
		}
		findsExactly(t, s, on...)
	}
}

func TestABuildWithShortOrNoStatsIsCalledTooOld(t *testing.T) {
	signs := map[int]string{16: "its radio statistics have only 16 bytes", -1: "it sends no radio statistics"}
	for size, sign := range signs {
		path := nativetest.StandIn{Role: pb.Role_ROLE_SENSOR, CutStats: size}.Write(t, t.TempDir())
		_, err := probe.Run(t.Context(), path, 0)
		if !errors.Is(err, bridge.ErrTooOld) || !strings.HasPrefix(err.Error(), "is too old for the bench: "+sign) {
			t.Errorf("with %d bytes the error is %v", size, err)
		}
	}
}

// wrapped returns a repeater whose script first runs a line of shell.
func wrapped(t *testing.T, line string) string {
	path := filepath.Join(t.TempDir(), "build")
	program := strings.Replace(string(nativetest.StandIn{Role: pb.Role_ROLE_REPEATER}.Program(t)), "\n", "\n"+line+"\n", 1)
	if err := os.WriteFile(path, []byte(program), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAProgramThatDoesNotDialInIsNotABuild(t *testing.T) {
	if _, err := probe.Run(t.Context(), wrapped(t, "exit 0"), 0); !errors.Is(err, probe.ErrNotABuild) {
		t.Errorf("the error is %v", err)
	}
}

func TestEveryProbeReachesAVerdictOnRealBuilds(t *testing.T) {
	for _, role := range nativetest.Roles {
		report := run(t, filepath.Join(testenv.Firmware(t), probe.FileName(role)))
		if report.Role != role || slices.Contains(names(report, failed), "airtime") {
			t.Errorf("%v: %+v", role, report)
		}
	}
}
