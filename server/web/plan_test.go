package web_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
	"github.com/meshbenchd/meshbench/engine/propagation/terrain/terraintest"
	"github.com/meshbenchd/meshbench/fixtures"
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
func openGlen(t testing.TB, land terraintest.Land) (*tab, *meshbench.Workbench) {
	t.Helper()
	daemon, client := startDaemon(t, freshConfig(t))
	spec := &pb.SessionSpec{Text: glen, Firmware: "builtin", Terrain: terraintest.Dir(t, land, terrain.Cell{Lat: 10, Lon: 20})}
	session := benchtest.Open(t, client, meshbench.Spec(spec), meshbench.Paused())
	return signIn(t, daemon), session
}

var hill = terraintest.Plain(100).WithCone(10.5, 20.54, 300, 2)

// pixel is JavaScript for the colour of the map at a point of the page, as red, green, blue and alpha.
func pixel(x, y float64) string {
	return fmt.Sprintf(`((c, box = c.getBoundingClientRect()) =>
		c.getContext("2d").getImageData(%g - box.x, %g - box.y, 1, 1).data)(document.querySelector(".map canvas"))`, x, y)
}

// coloured is JavaScript for whether the map has a strong colour there, which neither relief nor pale coverage has.
func coloured(x, y float64) string {
	return fmt.Sprintf(`((p) => p[3] > 150 && Math.max(p[0], p[1], p[2]) - Math.min(p[0], p[1], p[2]) > 50)(%s)`, pixel(x, y))
}

func (p *tab) mouse(event input.DispatchMouseEventType, x, y float64) {
	p.t.Helper()
	params := input.DispatchMouseEventParams{Type: event, X: x, Y: y, Button: input.MouseButtonLeft, ClickCount: 1}
	_, err := chromedp.Call(p.ctx, input.DispatchMouseEvent, params)
	must(p.t, err)
}

// addTrial returns where the new trial is on the page.
func (p *tab) addTrial() (x, y float64) {
	p.t.Helper()
	p.click("a", "Try a new repeater")
	p.click("button:enabled", "Add one")
	p.see(".trial", "to spare")
	return p.centre(".map canvas:last-of-type", "")
}

func TestASessionsMapHasReliefCoverageAndALinksProfile(t *testing.T) {
	p, session := openGlen(t, hill)
	x, y := p.centre(".map canvas:last-of-type", "")
	x, y = x-200, y+20 // beside Mast
	p.await("%s[3] > 0 && !%s", pixel(x, y), coloured(x, y))
	p.click(".map-tools label", "Coverage")
	p.await("%s", coloured(x, y))
	p.see(".legend", "Chance for a handheld")

	_, err := session.Bench.Power(t.Context(), &pb.PowerRequest{Node: "Mast", State: pb.PowerState_POWER_STATE_OFF})
	must(t, err)
	p.await("!%s", coloured(x, y))
	p.see(".map-tools .problem", "no repeater")

	p.click(".map-tools button", "Link profile")
	p.choose(".panel label:first-child select", "Ann")
	p.choose(".panel label:last-child select", "Bob")
	p.see(".panel", "Ann → Bob: not heard")
	p.see(".profile", "The line of sight is blocked")
}

func TestATrialRepeatersCoverageFollowsItAndItsFixtureIsSaved(t *testing.T) {
	p, session := openGlen(t, hill)
	x, y := p.addTrial()
	p.see("[aria-label='Weak points']", "Mast")
	farX := x + 430 // behind the hill
	p.await("%s && !%s", coloured(x, y+30), coloured(farX, y+30))

	p.mouse(input.DispatchMouseEventTypeMousePressed, x, y)
	p.mouse(input.DispatchMouseEventTypeMouseMoved, farX, y)
	p.await("%s", coloured(farX, y+30)) // before it is let go
	p.mouse(input.DispatchMouseEventTypeMouseReleased, farX, y)
	p.see(".trial", "no link to the mesh")

	p.press(".trial [name=lat]", "10.5"+enter)
	p.press(".trial [name=lon]", "20.54"+enter)
	p.see(".trial", "ground at 400 m")
	p.see(".facts", "The trials add")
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
	p.see(".facts", "Covered in view")
	p.click("button:enabled", "Best site for this view")
	p.see(".trial", "Links to Mast")

	p.choose("[aria-label=Ground]", "pulled")
	p.see(".problem", "no terrain has been pulled")
	p.miss(".trial", "to spare")
}

// BenchmarkDrag measures, in the page, the time from a move of the mouse to the drawing of the trial's new coverage.
func BenchmarkDrag(b *testing.B) {
	p, _ := openGlen(b, terraintest.Hills)
	p.click("a", "Try a new repeater")
	p.click("button:enabled", "Add one")
	p.see(".facts", "The trials add")
	x, y := p.centre(".map canvas:last-of-type", "")
	eval[bool](p, `window.delays = [], (() => {
		const known = new WeakSet(), draw = CanvasRenderingContext2D.prototype.drawImage;
		let moved;
		addEventListener("pointermove", (event) => (moved = event.timeStamp), true);
		CanvasRenderingContext2D.prototype.drawImage = function (image, ...rest) {
			draw.call(this, image, ...rest);
			if (!known.has(image) && window.counting && moved) delays.push(performance.now() - moved), (moved = 0);
			known.add(image);
		};
	})(), true`)
	p.mouse(input.DispatchMouseEventTypeMousePressed, x, y)
	p.mouse(input.DispatchMouseEventTypeMouseMoved, x+10, y)
	eval[bool](p, "new Promise((done) => setTimeout(() => done(window.counting = true), 3000))")
	moves := 0
	for b.Loop() {
		moves++
		p.mouse(input.DispatchMouseEventTypeMouseMoved, x+float64(20+moves%10*20), y)
		p.await("delays.length === %d", moves)
	}
	b.ReportMetric(eval[float64](p, "delays.toSorted((a, b) => a - b)[delays.length >> 1]"), "median-ms")
	b.ReportMetric(eval[float64](p, "Math.max(...delays)"), "worst-ms")
}
