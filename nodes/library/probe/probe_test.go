package probe_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/library"
	"github.com/meshbenchd/meshbench/nodes/library/probe"
	"github.com/meshbenchd/meshbench/nodes/native/nativetest"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func run(t *testing.T, path string) *probe.Report {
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

func names(report *probe.Report, keep func(probe.Check) bool) (kept []string) {
	for _, c := range report.Checks {
		if keep(c) {
			kept = append(kept, c.Name)
		}
	}
	return kept
}

func failed(c probe.Check) bool { return !c.Passed }

func TestSoundBuildsGiveTheirRoleAndPassWithNotes(t *testing.T) {
	for _, role := range nativetest.Roles {
		report := run(t, nativetest.StandIn{Role: role}.Write(t, t.TempDir()))
		if report.Role != role || report.Firmware == "" || report.Quirks != (nodes.Quirks{}) || names(report, failed) != nil {
			t.Errorf("%v: %+v", role, report)
		}
		notes := names(report, func(c probe.Check) bool { return c.Note })
		if role == pb.Role_ROLE_REPEATER && !slices.Equal(notes, []string{"keeps_clock", "reboots", "sees_signal"}) {
			t.Errorf("a repeater has the notes %v", notes)
		}
	}
}

func TestEachFaultIsFoundAlone(t *testing.T) {
	const companion, repeater = pb.Role_ROLE_COMPANION, pb.Role_ROLE_REPEATER
	for _, c := range []struct {
		roles  []pb.Role
		quirks nodes.Quirks
		fails  []string
	}{
		{[]pb.Role{companion, repeater}, nodes.Quirks{SharedRandom: true}, []string{"own_random_numbers"}},
		{[]pb.Role{companion, repeater}, nodes.Quirks{PhantomPackets: true}, []string{"no_phantom_packets"}},
		{[]pb.Role{companion, repeater}, nodes.Quirks{NeverBusy: true}, []string{"listen_before_talk"}},
		{[]pb.Role{companion}, nodes.Quirks{NoContacts: true}, []string{"lists_contacts"}},
		{[]pb.Role{companion}, nodes.Quirks{ForgetsRadio: true}, nil},
	} {
		for _, role := range c.roles {
			report := run(t, nativetest.StandIn{Role: role, Quirks: c.quirks}.Write(t, t.TempDir()))
			if report.Quirks != c.quirks || !slices.Equal(names(report, failed), c.fails) {
				t.Errorf("%v with %+v: found %+v, failed %v", role, c.quirks, report.Quirks, names(report, failed))
			}
		}
	}
}

func TestABrokenMinIsNotedAndFailsNothing(t *testing.T) {
	for _, role := range []pb.Role{pb.Role_ROLE_COMPANION, pb.Role_ROLE_REPEATER} {
		for _, broken := range []bool{false, true} {
			report := run(t, nativetest.StandIn{Role: role, BrokenMin: broken}.Write(t, t.TempDir()))
			notes := names(report, func(c probe.Check) bool { return c.Note })
			if slices.Contains(notes, "limits_numbers") != broken || !report.Passed() {
				t.Errorf("%v, broken %v: %+v", role, broken, report)
			}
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

func TestAWrongAirtimeAndASeedThatIsIgnoredFail(t *testing.T) {
	for want, line := range map[string]string{
		"airtime":    `[ "$1" = --print-airtime ] && exec echo 100`,
		"repeatable": `set -- "$@" --seed $$`,
	} {
		if got := names(run(t, wrapped(t, line)), failed); !slices.Equal(got, []string{want}) {
			t.Errorf("after `%s` these fail: %v", line, got)
		}
	}
}

func TestAProgramThatDoesNotDialInIsNotABuild(t *testing.T) {
	if _, err := probe.Run(t.Context(), wrapped(t, "exit 0"), 0); !errors.Is(err, probe.ErrNotABuild) {
		t.Errorf("the error is %v", err)
	}
}

func TestEveryProbeReachesAVerdictOnRealBuilds(t *testing.T) {
	for _, role := range nativetest.Roles {
		report := run(t, filepath.Join(testenv.Firmware(t), library.FileName(role)))
		if report.Role != role || slices.Contains(names(report, failed), "airtime") {
			t.Errorf("%v: %+v", role, report)
		}
	}
}
