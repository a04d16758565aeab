package compare

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/nativetest"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// line returns an arm on that shipped fixture, after some changes.
func line(t *testing.T, change func(*pb.SessionSpec, *pb.Fixture), settings ...string) Arm {
	f, err := fixtures.Shipped("line")
	ok(t, err)
	spec := &pb.SessionSpec{Definition: f}
	if change != nil {
		change(spec, f)
	}
	return Arm{spec, settings}
}

func firmware(name string) func(*pb.SessionSpec, *pb.Fixture) {
	return func(spec *pb.SessionSpec, _ *pb.Fixture) { spec.Firmware = name }
}

func run(t *testing.T, a, b Arm, seeds int) (*pb.CompareResult, error) {
	c := Comparison{A: a, B: b}
	for seed := range uint64(seeds) {
		c.Seeds = append(c.Seeds, seed+1)
	}
	return c.Run(t.Context(), benchtest.DaemonIn(t, t.TempDir()))
}

func TestStudentsTMatchesTheTables(t *testing.T) {
	for freedom, want := range map[float64]float64{1: 12.706, 2: 4.303, 9: 2.262, 29: 2.045, 120: 1.980, 999_999: 1.960} {
		if got := studentsT(freedom); math.Abs(got-want) > 0.001 {
			t.Errorf("with %g degrees of freedom: %g, want %g", freedom, got, want)
		}
	}
}

func TestNineteenInTwentyIntervalsHoldTheTrueDifference(t *testing.T) {
	random, held := rand.New(rand.NewPCG(1, 2)), 0
	for range 4000 {
		pairs := make([]pair, 5)
		for i := range pairs {
			shared := 100 * random.NormFloat64()
			pairs[i] = pair{a: shared + random.NormFloat64(), b: shared + 3 + random.NormFloat64()}
		}
		if d := difference("", pairs, false); d.GetLow() <= 3 && 3 <= d.GetHigh() && d.GetHigh()-d.GetLow() < 20 {
			held++
		}
	}
	if held < 3750 || held > 3850 {
		t.Errorf("%d of 4000 did", held)
	}
}

func TestLongerRelayDelaysShowAsLatency(t *testing.T) {
	t.Parallel()
	testenv.EachFirmware(t, func(t *testing.T, name string) {
		r, err := run(t, line(t, firmware(name), "set txdelay 0.2"), line(t, firmware(name), "repeater: set txdelay 2"), 6)
		ok(t, err)
		if latency := r.GetDifferences()[1]; r.GetIdentical() || latency.GetVerdict() != pb.Difference_VERDICT_HIGHER || latency.GetPairs() != 6 {
			t.Errorf("got %v", r.GetDifferences())
		}
	})
}

func TestAnArmThatDeliversNothingHasNoLatency(t *testing.T) {
	t.Parallel()
	r, err := run(t, line(t, nil), line(t, nil, "West Hill: set repeat off"), 3)
	ok(t, err)
	rows := Rows(r)
	if rows[0] != (Row{"Delivery, %", "100", "0", "-100", "-100 to -100", "B is lower [1]"}) || rows[1].B != "-" || len(r.GetB().GetFailedSeeds()) != 3 || r.GetA().FailedSeeds != nil {
		t.Errorf("got %v", rows)
	}
	if page, err := HTML(r); err != nil || strings.Contains(string(page), "NaN") {
		t.Errorf("%v: %s", err, page)
	}
}

func TestIdenticalArmsGetTheirLikelyCause(t *testing.T) {
	t.Parallel()
	builds, copied := nativetest.Builds(t), t.TempDir()
	ok(t, os.CopyFS(copied, os.DirFS(builds)))
	for cause, arms := range map[string][2]Arm{
		"same firmware, settings and mesh": {line(t, nil), line(t, func(_ *pb.SessionSpec, f *pb.Fixture) { f.Name, f.Seed = "other", 9 })},
		"values that they had anyway":      {line(t, nil), line(t, nil, "set repeat on")},
		"differ in assertions,":            {line(t, nil), line(t, func(_ *pb.SessionSpec, f *pb.Fixture) { f.Assertions = nil })},
		"do not bear on this traffic":      {line(t, nil), line(t, nil, "set flood.max 60")},
		"was not built or imported":        {line(t, firmware(builds)), line(t, firmware(copied))},
		"The builds differ":                {line(t, firmware(builds)), line(t, firmware(nativetest.Faulty(t, wire.Quirks{NoContacts: true})))},
	} {
		r, err := run(t, arms[0], arms[1], 2)
		if ok(t, err); !r.GetIdentical() || !strings.Contains(r.GetLikelyCause(), cause) || r.GetDifferences()[2].GetVerdict() != pb.Difference_VERDICT_SAME || r.GetB().FailedSeeds != nil {
			t.Errorf("want %q; got %q and %v", cause, r.GetLikelyCause(), r.GetDifferences())
		}
	}
}

func TestWhatCannotBeComparedIsRefused(t *testing.T) {
	t.Parallel()
	for part, b := range map[string]Arm{
		"give one duration": line(t, func(_ *pb.SessionSpec, f *pb.Fixture) { f.Duration = durationpb.New(time.Hour) }),
		"reaches no node":   line(t, nil, "room: set repeat on"),
		"Alice refuses":     line(t, nil, "companion: set path.hash.mode 7"),
		"no command":        line(t, nil, "all: set txdelay 1"),
		"must be one of":    line(t, nil, "set radio 869.525,100,11,5"),
		"set txdealy":       line(t, nil, "set txdealy 2"),
	} {
		if _, err := run(t, line(t, nil), b, 2); !errors.Is(err, meshbench.ErrInvalid) || !strings.Contains(err.Error(), part) || !strings.Contains(err.Error(), "arm B") {
			t.Errorf("want %q; got %v", part, err)
		}
	}
}

func TestInABrowserTheReportHasItsPlotsAndUsersTextStaysText(t *testing.T) {
	t.Parallel()
	const name = `</title><img src=x><b>&amp;`
	rename := func(_ *pb.SessionSpec, f *pb.Fixture) { f.Name, f.Warnings = name, []string{name} }
	r, err := run(t, line(t, rename), line(t, rename, "set txdelay 2", "set owner.info "+name), 4)
	ok(t, err)
	page, err := HTML(r)
	ok(t, err)
	dir := t.TempDir()
	ok(t, os.WriteFile(filepath.Join(dir, "report.html"), page, 0o666))
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, testenv.Tool(t, "chromium"), "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
		"--disable-component-update", "--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND",
		"--user-data-dir="+filepath.Join(dir, "profile"), "--dump-dom", "file://"+filepath.Join(dir, "report.html")).Output()
	ok(t, err)
	for part, want := range map[string]int{"<svg": 14, "<circle": 7 * 4 * 3, "&lt;img src=x&gt;&lt;b&gt;&amp;amp;": 6, "<img": 0, "<script": 0, "href": 0, "ZgotmplZ": 0} {
		if got := strings.Count(string(dom), part); got != want {
			t.Errorf("%q is there %d times, not %d", part, got, want)
		}
	}
}
