package plan

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// planValley tries that many plans for the valley, after a change to its fixture.
func planValley(t *testing.T, plans int32, change func(*pb.Fixture)) *pb.PlanResult {
	t.Helper()
	return planValleyWith(t, plans, []uint64{1, 2, 3, 4, 5, 6}, change)
}

func planValleyWith(t *testing.T, plans int32, seeds []uint64, change func(*pb.Fixture)) *pb.PlanResult {
	t.Helper()
	daemon := benchtest.DaemonIn(t, t.TempDir())
	f, err := daemon.ReadFixture(t.Context(), "testdata/valley.yaml")
	ok(t, err)
	change(f)
	sites, err := os.ReadFile("testdata/sites.csv")
	ok(t, err)
	search, err := Search(t.Context(), daemon, &pb.PlannerSearchRequest{
		Source: &pb.FixtureSource{Definition: f}, Plans: &plans,
		Sites: []*pb.FixturesImportRequest_File{{Name: "sites.csv", Data: sites}},
	}, nil)
	ok(t, err)
	trial := Trial{Spec: &pb.SessionSpec{Definition: f, Firmware: "builtin"}, Seeds: seeds}
	r, err := trial.Run(t.Context(), daemon, search)
	ok(t, err)
	return r
}

func lastNode(f *pb.Fixture) string { return f.GetNodes()[len(f.GetNodes())-1].GetName() }

func TestTheSiteWithTheMostCoverageIsPassedOverIfItLowersDelivery(t *testing.T) {
	r := planValley(t, 3, func(*pb.Fixture) {})
	tower, knoll := r.GetSearch().GetPlans()[0], r.GetSearch().GetPlans()[1]
	if tower.GetAdded().GetLow() < knoll.GetAdded().GetHigh() {
		t.Errorf("the tower adds %v, and the knoll %v", tower.GetAdded(), knoll.GetAdded())
	}
	if d := delivery(r.GetTrials()[0].GetComparison()); d.GetHigh() > -0.05 {
		t.Errorf("the tower's effect on delivery is %v", d)
	}
	if !strings.HasPrefix(r.GetReason(), "Plan 1 adds the most coverage, and lowers delivery from 100% to ") {
		t.Errorf("the reason is %q", r.GetReason())
	}
	if f := Fixture(r, int(r.GetChosen())); lastNode(f) != "Knoll" || len(f.GetWarnings()) > 0 {
		t.Errorf("the chosen fixture is %v", f)
	}
	if f := Fixture(r, 1); lastNode(f) != "Tower" || !strings.Contains(f.GetWarnings()[0], "lowers delivery") {
		t.Errorf("the tower's fixture is %v", f)
	}
}

func TestNoPlanIsChosenIfAllLowerDelivery(t *testing.T) {
	r := planValley(t, 1, func(f *pb.Fixture) {
		f.Assertions = []*pb.Assertion{{Check: &pb.Assertion_DutyBelow{DutyBelow: &pb.DutyAssertion{Node: "Hill", Percent: 10}}}}
	})
	if r.GetChosen() != 0 {
		t.Errorf("plan %d was chosen: %s", r.GetChosen(), r.GetReason())
	}
	if !slices.Contains(r.GetTrials()[0].GetBrokenSeeds(), 1) || !strings.Contains(r.GetReason(), "fails a check") {
		t.Errorf("the assertion that it breaks is not named: %s", r.GetReason())
	}
}

func TestAPlanThatWasNotTriedSaysSoInItsFixture(t *testing.T) {
	const want = "was not tried, since the fixture has no traffic"
	r := planValley(t, 1, func(f *pb.Fixture) { f.Traffic = nil })
	if r.GetChosen() != 1 || r.GetTrials()[0].GetPassed() || !strings.Contains(r.GetReason(), want) {
		t.Errorf("plan %d: %q", r.GetChosen(), r.GetReason())
	}
	if warnings := Fixture(r, 1).GetWarnings(); len(warnings) != 1 || !strings.Contains(warnings[0], want) {
		t.Errorf("its fixture warns %q", warnings)
	}
}

func TestATrialThatCannotTellIsNotPassed(t *testing.T) {
	for want, r := range map[string]*pb.PlanResult{
		"may lower delivery": planValleyWith(t, 1, []uint64{1, 2}, func(*pb.Fixture) {}),
		"cannot be told (Nothing was sent": planValley(t, 1, func(f *pb.Fixture) {
			f.Traffic = f.Traffic[:1]
			f.Traffic[0].At.Seconds = 3600
		}),
		"relays none of the fixture's traffic": planValley(t, 1, func(f *pb.Fixture) {
			// Alice and Bob move out of the tower's hearing, and to each other's side.
			f.Nodes[0].Lat, f.Nodes[2].Lat, f.Nodes[2].Lon = new(55.5), new(55.5), f.Nodes[0].Lon
			f.Traffic = f.Traffic[:1]
		}),
	} {
		if r.GetChosen() != 0 || !strings.Contains(r.GetReason(), want) || len(Fixture(r, 1).GetWarnings()) != 1 {
			t.Errorf("plan %d: %q, want none and %q", r.GetChosen(), r.GetReason(), want)
		}
	}
}

func TestAPlanThatKeepsDeliveryButBreaksACheckIsNotChosen(t *testing.T) {
	r := planValley(t, 2, func(f *pb.Fixture) {
		few := &pb.DeliveredAssertion{AtLeast: 1, AtMost: new(uint64(85))} // one more repeater receives 25 more
		f.Assertions = []*pb.Assertion{{Check: &pb.Assertion_Delivered{Delivered: few}}}
	})
	if knoll := r.GetTrials()[1]; r.GetChosen() != 0 || knoll.GetDelivery() != pb.Difference_VERDICT_SAME {
		t.Errorf("plan %d: %s", r.GetChosen(), r.GetReason())
	}
}
