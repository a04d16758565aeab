package web_test

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
	"github.com/meshbenchd/meshbench/engine/propagation/terrain/terraintest"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/fixtures/generate"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// A hill stands between Mast and Bob.
const glen = `
name: glen
air: {excess_loss_db: 35}
nodes:
  - {name: Ann, role: companion, lat: 10.5, lon: 20.42}
  - {name: Mast, role: repeater, lat: 10.5, lon: 20.45, regions: [glen]}
  - {name: Cy, role: companion, lat: 10.53, lon: 20.45}
  - {name: Bob, role: companion, lat: 10.5, lon: 20.58}
traffic: [{at: 1h, from: Ann, text: hello}]
`

// openGlen shows the map of a session on terrain.
func openGlen(t *testing.T) (*tab, *meshbench.Workbench) {
	t.Helper()
	daemon, client := startDaemon(t, freshConfig(t))
	hill := terraintest.Plain(100).WithCone(10.5, 20.54, 300, 2)
	spec := &pb.SessionSpec{Text: glen, Firmware: "builtin", Terrain: terraintest.Dir(t, hill, terrain.Cell{Lat: 10, Lon: 20})}
	session := benchtest.Open(t, client, meshbench.Spec(spec), meshbench.Paused())
	return signIn(t, daemon), session
}

// addTrial returns where the new trial is on the page.
func (p *tab) addTrial() (x, y float64) {
	p.t.Helper()
	p.click("a", "Try a new repeater")
	p.click("button", "Add one")
	p.see(".trial", "Latitude")
	p.see(current, "New repeater 1")
	return p.centre(".map canvas:last-of-type", "")
}

// The key of the coverage layer, while that is up to date and while it is not.
const current, behind = ".chances[aria-busy=false]", ".chances[aria-busy=true]"

func TestASessionsCoverageSaysWhatItShowsAndIsNeverThatOfAnEarlierMesh(t *testing.T) {
	t.Parallel()
	p, session := openGlen(t)
	p.see(".legend", "Shading: terrain")
	p.click(".map-tools label", "Coverage")
	p.refresh()
	p.see(current, "the repeaters that are on")
	p.see(current, "Terrain, excess loss 35 dB")
	p.see(current+" details", "no shadowing")
	p.await("%s > 0.05", colouredShare)
	wide := eval[float64](p, colouredShare)

	release := p.hold("coverage/layer")
	_, err := session.Console.Type(t.Context(), &pb.TypeRequest{Node: "Mast", Command: "set tx 2"})
	must(t, err)
	p.see(behind, "Working out")
	p.await("%s < 0.002", colouredShare)
	release()
	p.see(current, "")
	p.await("%[1]s > 0.005 && %[1]s < %g", colouredShare, wide/2)

	_, err = session.Bench.Power(t.Context(), &pb.PowerRequest{Node: "Mast", State: pb.PowerState_POWER_STATE_OFF})
	must(t, err)
	p.see(".map-tools .problem", "no repeater")
	p.await("%s < 0.002", colouredShare)

	p.click(".map-tools button", "Link profile")
	p.choose(".panel label:first-child select", "Ann")
	p.choose(".panel label:last-child select", "Bob")
	p.refresh()
	p.see(".panel", "Ann → Bob: not heard")
	p.see(".profile", "The line of sight is blocked")
	p.hold("bench/budget")
	p.choose(".panel label:last-child select", "Cy")
	p.miss(".profile", "")
}

func TestATrialRepeatersCoverageFollowsItAndItsFixtureIsSaved(t *testing.T) {
	t.Parallel()
	p, session := openGlen(t)
	x, y := p.addTrial()
	p.see(".trial", "to spare")
	p.see("[aria-label='Weak points']", "Mast")
	p.watchMap()
	farX := x + 430 // behind the hill
	p.await("%s && !%s && drawn.links > 0", coloured(x, y+30), coloured(farX, y+30))

	release := p.hold("coverage/layer")
	p.mouse(input.DispatchMouseEventTypeMousePressed, x, y)
	p.mouse(input.DispatchMouseEventTypeMouseMoved, farX, y)
	p.see(behind, "New repeater 1")
	p.see(".trial", "Its link is not known yet")
	p.see(".facts", "The trials add…")
	p.await("drawn.rightmost < %g", x+100-eval[float64](p, `document.querySelector(".map").getBoundingClientRect().x`))
	release()
	p.await("%s", coloured(farX, y+30)) // before it is let go
	p.mouse(input.DispatchMouseEventTypeMouseReleased, farX, y)
	p.see(".trial", "no link to the mesh")
	p.see(".facts", "The trials add0 km²")
	p.press(".map canvas[tabindex]", kb.Escape)
	p.see(current, "the mesh with its linked trials")
	p.await("!%s", coloured(farX, y+30))

	p.press(".trial [name=lat]", "10.5"+enter)
	p.press(".trial [name=lon]", "20.54"+enter)
	p.see(".trial", "ground at 400 m")
	p.await(`/The trials add[1-9]/.test(document.querySelector(".facts").textContent)`)
	p.refresh()
	p.click(".trial button", "Links to Mast")
	p.see(".panel", "New repeater 1 → Mast: heard")
	p.await(`[...document.querySelectorAll(".profile text")].some((e) => parseInt(e.textContent) > 400)`)

	saved, err := fixtures.Parse("saved.yaml", []byte(p.download("Save the fixture")))
	must(t, err)
	added := saved.GetNodes()[len(saved.GetNodes())-1]
	if added.GetLon() != 20.54 || strings.Join(added.GetRegions(), "") != "glen" || len(saved.GetTraffic()) != 1 {
		t.Errorf("the saved fixture is %v", saved)
	}
	if running, _ := session.Nodes(t.Context()); len(running) != 4 {
		t.Errorf("the session has %d nodes now", len(running))
	}
	p.wantNoErrors()
}

// download returns the file that a button has the browser save.
func (p *tab) download(button string) string {
	p.t.Helper()
	eval[bool](p, `HTMLAnchorElement.prototype.click = () => {},
		URL.createObjectURL = (blob) => (window.saved = blob, ""), true`)
	p.click("button:enabled", button)
	p.await("window.saved")
	return eval[string](p, "saved.text()")
}

func TestAFixtureIsPlannedWithNoMeshRunning(t *testing.T) {
	t.Parallel()
	daemon, _ := startDaemon(t, freshConfig(t))
	p := signIn(t, daemon)
	p.click("nav a", "Plan")
	p.see("[aria-label='Weak points']", "Kellie Law")

	p.choose("[aria-label=Fixture]", "line")
	p.see("[aria-label='Weak points']", "East Hill")
	p.see("[aria-label=Plan]", "no positions")

	path := filepath.Join(t.TempDir(), "glen.yaml")
	must(t, os.WriteFile(path, []byte(glen), 0o600))
	p.do(chromedp.SetUploadFiles(chromedp.CSS("input[type=file]"), []string{path}))
	p.see(current, "Flat ground")
	p.miss(".legend", "terrain")
	p.click("button:enabled", "Best site for this view")
	p.see(".trial", "Links to Mast")

	p.choose("[aria-label=Ground]", "pulled")
	p.see(".problem", "no terrain has been pulled")
	p.miss(".trial", "to spare")
	p.miss(".side", "km²")
	p.await("%s < 0.002", colouredShare)
}

// BenchmarkDrag sweeps a trial across a random mesh of 100 nodes in rough country. It measures, in the page, the time
// from the mouse's last move until the coverage of that place is drawn. Run it with -benchtime 20x.
func BenchmarkDrag(b *testing.B) {
	fixture, err := generate.Fixture(generate.Options{Shape: "random", Nodes: 100, SpacingKm: 5, Seed: rand.Uint64()})
	must(b, err)
	var cells []terrain.Cell
	for _, n := range fixture.GetNodes() {
		cells = append(cells, terrain.CellsWithin(n.GetLat(), n.GetLon(), 60)...)
	}
	b.Log("seed", fixture.GetSeed())
	measureDrag(b, &pb.SessionSpec{Definition: fixture, Terrain: terraintest.Dir(b, terraintest.Hills, terrain.Sorted(cells)...)})
}

func measureDrag(b *testing.B, spec *pb.SessionSpec) {
	daemon, client := startDaemon(b, freshConfig(b))
	benchtest.Open(b, client, meshbench.Spec(spec), meshbench.Firmware("builtin"), meshbench.Paused())
	p := signIn(b, daemon)
	x, y := p.addTrial()
	p.await(`/The trials add\d/.test(document.querySelector(".facts").textContent)`)
	p.watchMap()
	eval[bool](p, `addEventListener("pointermove", (event) => window.moved = event.timeStamp), true`)
	p.mouse(input.DispatchMouseEventTypeMousePressed, x, y)
	var delays []float64
	for angle := 0.0; b.Loop(); {
		for range 5 {
			angle += 0.1
			p.mouse(input.DispatchMouseEventTypeMouseMoved, x+200*math.Cos(angle), y+200*math.Sin(angle))
		}
		p.see(current, "")
		p.await("drawn.newPictureAt > moved")
		delays = append(delays, eval[float64](p, `new Promise((done) => setTimeout(() => done(drawn.newPictureAt - moved), 200))`))
	}
	slices.Sort(delays)
	b.ReportMetric(delays[len(delays)/2], "median-ms")
	b.ReportMetric(slices.Max(delays), "worst-ms")
}
