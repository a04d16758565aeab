package server_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"google.golang.org/protobuf/proto"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// savedOnWindows writes a file in UTF-16 with CRLF, and returns its path.
func savedOnWindows(t *testing.T, name, text string) string {
	t.Helper()
	encoder := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	data := answer(encoder.Bytes([]byte(strings.ReplaceAll(text, "\n", "\r\n"))))(t)
	path := filepath.Join(t.TempDir(), name)
	answer(path, os.WriteFile(path, data, 0o600))(t)
	return path
}

func TestFixturesAreCheckedGeneratedAndImportedWithoutASession(t *testing.T) {
	ctx, wb := t.Context(), newDaemon(t)

	wrong := savedOnWindows(t, "mesh.yaml", "nodes:\n  - {name: Å, role: companion}\n  - {name: B, role: rooom}\n")
	report := answer(wb.CheckFixture(ctx, wrong))(t)
	if m := report.GetMistakes(); len(m) != 1 || m[0].GetLine() != 3 || !strings.Contains(m[0].GetText(), "rooom") {
		t.Errorf("the check gave %v", report)
	}
	if _, err := wb.Open(ctx, meshbench.Fixture(wrong)); !errors.Is(err, apierr.Invalid) ||
		!strings.Contains(err.Error(), "mesh.yaml:3: ") {
		t.Errorf("opening it gave %v", err)
	}

	grid := answer(wb.GenerateFixture(ctx, "grid", 11))(t)
	report = answer(wb.Fixtures.Check(ctx, &pb.FixturesCheckRequest{Source: &pb.FixtureSource{Definition: grid}}))(t)
	findings := len(report.GetMistakes()) + len(report.GetWarnings())
	if report.GetNodes() != 11 || findings > 0 || len(grid.GetLinks()) != 14 {
		t.Errorf("a grid with %d links gave %v", len(grid.GetLinks()), report)
	}

	sites := savedOnWindows(t, "sites.csv", "Name;Lat;Lon\nHøj;56,2;-2,9\n"+strings.Repeat("Paris;48,9;2,3\n", 25))
	imported := answer(wb.ImportFixture(ctx, &pb.FixturesImportRequest{Near: "56,-3", Radius: "50km"}, sites))(t)
	nodes := imported.GetFixture().GetDefinition().GetNodes()
	if len(nodes) != 1 || nodes[0].GetName() != "Høj" || imported.GetLeftOut() != 25 || imported.GetUnlisted() != 5 {
		t.Errorf("the import gave %v", imported)
	}
	_, err := wb.ImportFixture(ctx, &pb.FixturesImportRequest{Bbox: "1,1,2,2"}, sites)
	if !errors.Is(err, apierr.Invalid) || !strings.Contains(err.Error(), "sites.csv:2: it is outside the area") {
		t.Errorf("an empty area gave %v", err)
	}

	if list := answer(wb.Call(ctx, "recorder.list", nil))(t); len(list["recordings"].([]any)) > 0 {
		t.Errorf("there are recordings: %v", list)
	}
}

func TestTheDaemonOpensNoFileThatARequestNames(t *testing.T) {
	ctx, wb := t.Context(), newDaemon(t)
	source := &pb.FixtureSource{Fixture: savedOnWindows(t, "mesh.yaml", "nodes: [{name: A, role: room}]")}
	_, read := wb.Fixtures.Read(ctx, &pb.FixturesReadRequest{Source: source})
	_, checked := wb.Fixtures.Check(ctx, &pb.FixturesCheckRequest{Source: source})
	_, budget := wb.Fixtures.Budget(ctx, &pb.FixturesBudgetRequest{Source: source, From: "A", To: "A"})
	for _, err := range []error{read, checked, budget} {
		if !errors.Is(err, apierr.NotFound) {
			t.Errorf("got %v", err)
		}
	}
	named := []*pb.FixturesImportRequest_File{{Name: savedOnWindows(t, "sites.csv", "lat,lon\n1,1\n")}}
	if reply, err := wb.Fixtures.Import(ctx, &pb.FixturesImportRequest{Files: named}); !errors.Is(err, apierr.Invalid) {
		t.Errorf("got %v, %v", reply, err)
	}
}

func TestAnEmptyFileIsNotTakenForTheShippedFixtureOfItsName(t *testing.T) {
	wb := newDaemon(t)
	t.Chdir(t.TempDir())
	answer(0, os.WriteFile("line", nil, 0o600))(t)
	if _, err := wb.ReadFixture(t.Context(), "line"); err == nil || !strings.Contains(err.Error(), "has no nodes") {
		t.Errorf("got %v", err)
	}
}

func TestAFixturesBudgetIsThatOfItsSession(t *testing.T) {
	const placed = `
nodes:
  - {name: A, role: companion, lat: 56, lon: -3, tx_power_dbm: 17.4, noise_figure_db: 9}
  - {name: B, role: repeater, lat: 56.05, lon: -3, beam: {bearing_deg: 150}}
  - {name: C, role: companion, lat: 56.4, lon: -3}
  - {name: D, role: emitter, lat: 56.1, lon: -3}
`
	const atTheFloor = `
nodes: [{name: A, role: companion}, {name: B, role: repeater}, {name: C, role: room}, {name: D, role: observer}]
links: [{from: A, to: B, snr_db: -10, reverse_snr_db: -10.1}, {from: A, to: D, one_way: true}]
`
	ctx, daemon := t.Context(), newDaemon(t)
	capped := "protocol: meshtastic" + strings.ReplaceAll(placed, "lon: -3", "lon: -3, meshtastic: {region: jp}")
	for _, text := range []string{placed, "protocol: meshtastic" + placed, capped, atTheFloor} {
		wb := benchtest.Open(t, daemon, meshbench.Spec(&pb.SessionSpec{Text: text}), meshbench.Firmware("builtin"))
		listed := map[string]bool{}
		for _, l := range answer(wb.Bench.Links(ctx, &pb.LinksRequest{Node: "A"}))(t).GetLinks() {
			listed[l.GetTo()] = true
		}
		for _, to := range []string{"B", "C", "D"} {
			req := &pb.FixturesBudgetRequest{Source: &pb.FixtureSource{Text: text}, From: "A", To: to}
			got := answer(daemon.Fixtures.Budget(ctx, req))(t).GetBudget()
			want := answer(wb.Bench.Budget(ctx, &pb.BudgetRequest{From: "A", To: to}))(t)
			if !proto.Equal(got, want) || got.GetForward().GetHeard() != listed[to] {
				t.Errorf("listed %v:\n got %.900v\nwant %.900v", listed[to], got, want)
			}
		}
	}
}
