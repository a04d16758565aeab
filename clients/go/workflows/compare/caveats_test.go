package compare

import (
	"html"
	"slices"
	"strings"
	"testing"

	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/nativetest"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// file returns an arm on a fixture of testdata.
func file(t *testing.T, name, firmware string, settings ...string) Arm {
	f, err := fixtures.Load("testdata/" + name + ".yaml")
	ok(t, err)
	return Arm{&pb.SessionSpec{Definition: f, Firmware: firmware}, settings}
}

// reading is a row with its notes written out.
func reading(t *testing.T, r *pb.CompareResult, figure string) string {
	t.Helper()
	i := slices.IndexFunc(r.GetDifferences(), func(d *pb.Difference) bool { return d.GetName() == figure })
	row, caveats := Rows(r)[i], r.GetDifferences()[i].GetCaveats()
	if strings.Count(row.Verdict, "[") != len(caveats) {
		t.Errorf("%q does not point to %q", row.Verdict, caveats)
	}
	verdict, _, _ := strings.Cut(row.Verdict, " [")
	return strings.Join(append([]string{row.A + " " + row.B + " " + verdict + "."}, caveats...), " ")
}

// reads runs a comparison, and checks that a row starts with the first part and has the others.
func reads(t *testing.T, a, b Arm, seeds int, figure string, parts ...string) *pb.CompareResult {
	t.Helper()
	r, err := run(t, a, b, seeds)
	ok(t, err)
	got := reading(t, r, figure)
	for i, part := range parts {
		if !strings.Contains(got, part) || i == 0 && !strings.HasPrefix(got, part) {
			t.Errorf("%s reads %q, without %q", figure, got, part)
		}
	}
	return r
}

func TestARoomsMemberThatIsCutOffLowersDelivery(t *testing.T) {
	t.Parallel()
	testenv.EachFirmware(t, func(t *testing.T, name string) {
		cut := file(t, "room", name)
		cut.Spec.Definition.Links = []*pb.Link{{From: "Ann", To: "Hall", SnrDb: 8}, {From: "Ben", To: "Hall", SnrDb: 8}}
		reads(t, file(t, "room", name), cut, 5, "delivery_ratio", "100 66.7 B is lower.")
	})
}

func TestLostACKsHaveTheirRow(t *testing.T) {
	t.Parallel()
	testenv.EachFirmware(t, func(t *testing.T, name string) {
		reads(t, file(t, "acks", name), file(t, "acks-lost", name), 5, "acked_ratio", "100 0 B is lower.")
	})
}

func TestAQuestionThatTheBuildCannotAnswerHasNoVerdict(t *testing.T) {
	t.Parallel()
	testenv.EachFirmware(t, func(t *testing.T, name string) {
		r, err := run(t, file(t, "diamond", name), file(t, "diamond", name, "set rxdelay 10"), 5)
		ok(t, err)
		got := reading(t, r, "delivery_ratio")
		if name == "builtin" {
			if !strings.HasSuffix(got, " 100 B is higher.") {
				t.Error(got)
			}
			return
		}
		if !strings.Contains(got, " cannot be told. ") || !strings.Contains(got, "check sees_signal") {
			t.Error(got)
		}
	})
}

func TestABuildsFaultIsBesideTheVerdictOrTakesItAway(t *testing.T) {
	t.Parallel()
	deaf := firmware(nativetest.Faulty(t, wire.Quirks{NeverBusy: true}))
	reads(t, line(t, deaf), line(t, deaf, "set repeat off"), 2, "delivery_ratio",
		"100 0 B is lower.", "has no listen-before-talk")
	r := reads(t, line(t, deaf), line(t, deaf, "set cad on"), 2, "delivery_ratio",
		"100 100 cannot be told.", "cannot honour `set cad on`")
	page, err := HTML(r)
	ok(t, err)
	if text := html.UnescapeString(string(page)); !strings.Contains(text, "<li>"+Notes(r)[0]) ||
		!strings.Contains(text, "cannot be told [1]") {
		t.Errorf("the page lacks the note: %s", page)
	}
}

func TestTheModelsGapsAreSaid(t *testing.T) {
	t.Parallel()
	const agc = "set agc.reset.interval 8"
	reads(t, line(t, nil), line(t, nil, agc), 2, "delivery_ratio", "100 100 cannot be told.", "never goes deaf")
	reads(t, line(t, nil, agc), line(t, nil, agc, "set repeat off"), 2, "delivery_ratio",
		"100 0 B is lower.", "never goes deaf")
	reads(t, line(t, nil), line(t, nil, "set radio 869.618,62.5,8,6"), 2, "receptions", "", "coding rate")
	reads(t, line(t, nil), line(t, nil, "set radio 433.5,62.5,8,5"), 2, "receptions", "", "another band")
	weak := func(_ *pb.SessionSpec, f *pb.Fixture) { f.Nodes[0].TxPowerDbm = new(-9.0) }
	reads(t, line(t, nil), line(t, weak), 2, "delivery_ratio", "100 100 cannot be told.", "differ in tx_power_dbm")
	reads(t, line(t, nil), line(t, nil, "all: set tx -9"), 2, "delivery_ratio", "100 0 B is lower.")
}

func TestTooLittleToGoByIsNotTheSame(t *testing.T) {
	t.Parallel()
	slow := line(t, nil, "set txdelay 1.5")
	reads(t, line(t, nil), slow, 2, "delivery_ratio", "100 100 cannot be told.", "Too few seeds")
	reads(t, line(t, nil), slow, 5, "delivery_ratio", "100 100 the same.")
	diamond := file(t, "diamond", "builtin")
	reads(t, diamond, diamond, 2, "acked_ratio", "- - nothing to measure.", "no message asked")
	silent := line(t, func(_ *pb.SessionSpec, f *pb.Fixture) { f.Traffic, f.Assertions = nil, nil })
	reads(t, silent, silent, 5, "collisions", "- - nothing to measure.", "Nothing was sent")
	r := reads(t, line(t, nil), line(t, nil, "set repeat on"), 5, "delivery_ratio", "100 100 identical runs.")
	if !strings.Contains(strings.Join(r.GetWarnings(), "\n"), `B: the setting "set repeat on" changed nothing`) {
		t.Errorf("the warnings are %q", r.GetWarnings())
	}
}

func TestARadioSettingTunesTheWholeMeshUnlessItIsAddressed(t *testing.T) {
	t.Parallel()
	check := func(t *testing.T, change func(*pb.SessionSpec, *pb.Fixture), setting string) {
		r := reads(t, line(t, change), line(t, change, setting), 5, "delivery_ratio", "100 100 ")
		if got := reading(t, r, "airtime_s"); !strings.Contains(got, "B is lower") || strings.Contains(got, "splits") {
			t.Errorf("airtime reads %q", got)
		}
		r = reads(t, line(t, change), line(t, change, "repeater: "+setting), 2, "delivery_ratio",
			"100 0 B is lower.", "Arm B splits the mesh", "Alice, Bob")
		if !strings.Contains(strings.Join(r.GetWarnings(), "\n"), "Arm B splits") {
			t.Errorf("the warnings are %q", r.GetWarnings())
		}
	}
	testenv.EachFirmware(t, func(t *testing.T, name string) {
		check(t, func(spec *pb.SessionSpec, f *pb.Fixture) {
			spec.Firmware = name
			f.Nodes = append(f.Nodes, &pb.Node{Name: "Watcher", Role: pb.Role_ROLE_OBSERVER})
		}, "set radio 869.525,125,7,5")
	})
	check(t, func(_ *pb.SessionSpec, f *pb.Fixture) {
		f.Protocol, f.Radio, f.Assertions = "meshtastic", nil, nil
		for _, n := range f.Nodes {
			n.Scope, n.Regions = "", nil
		}
	}, "set lora.modem_preset short_fast")
}
