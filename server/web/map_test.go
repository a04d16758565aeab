package web_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// watchMap keeps in `drawn` what the map last drew: its names, how many links and how many of those dotted, how far
// right they reach, and when a picture under it was first drawn.
func (p *tab) watchMap() {
	p.t.Helper()
	p.see(".map canvas", "")
	eval[bool](p, `((pen) => {
		const pictures = new WeakSet();
		let path = [];
		const before = (method, note) => {
			const original = pen[method];
			pen[method] = (...args) => (note(...args), original.apply(pen, args));
		};
		const blank = () => window.drawn = {...window.drawn, names: [], links: 0, dotted: 0, rightmost: 0};
		blank();
		before("clearRect", blank);
		before("fillText", (name) => drawn.names.push(name));
		before("drawImage", (image) => pictures.has(image) || (pictures.add(image), drawn.newPictureAt = performance.now()));
		before("beginPath", () => path = []);
		before("moveTo", (x) => path.push(x));
		before("lineTo", (x) => path.push(x));
		before("stroke", (outline) => {
			if (outline || path.length !== 2 || pen.lineWidth > 1.5) return;
			drawn.links++;
			drawn.dotted += pen.getLineDash().length > 0;
			drawn.rightmost = Math.max(drawn.rightmost, ...path);
		});
	})(document.querySelector(".map canvas").getContext("2d")), true`)
	p.press(".map canvas[tabindex]", "0") // which has it drawn anew
}

// isStrong is JavaScript that tells the colours of coverage from those of relief.
const isStrong = `(([r, g, b, alpha]) => alpha > 100 && Math.max(r, g, b) - Math.min(r, g, b) > 50)`

// coloured is JavaScript for whether the map has such a colour at a point of the page.
func coloured(x, y float64) string {
	return fmt.Sprintf(`((c, box = c.getBoundingClientRect()) =>
		%s(c.getContext("2d").getImageData(%g - box.x, %g - box.y, 1, 1).data))(document.querySelector(".map canvas"))`,
		isStrong, x, y)
}

// colouredShare is JavaScript for the share of the map that has one.
const colouredShare = `((c) => {
	const {data} = c.getContext("2d").getImageData(0, 0, c.width, c.height), step = 4 * 37;
	let strong = 0;
	for (let i = 0; i < data.length; i += step) strong += ` + isStrong + `(data.subarray(i, i + 4));
	return strong * step / data.length;
})(document.querySelector(".map canvas"))`

func (p *tab) mouse(event input.DispatchMouseEventType, x, y float64) {
	p.t.Helper()
	params := input.DispatchMouseEventParams{Type: event, X: x, Y: y, Button: input.MouseButtonLeft, ClickCount: 1}
	_, err := chromedp.Call(p.ctx, input.DispatchMouseEvent, params)
	must(p.t, err)
}

func TestALinkThatFadesOrWorksOneWayIsNotShownAsSureAndOneThatIsCutGoes(t *testing.T) {
	t.Parallel()
	b := openBench(t, `
radio: {spreading_factor: 8}
nodes: [{name: Hub, role: repeater}, {name: Sure, role: companion}, {name: Faint, role: companion}, {name: Mute, role: companion}]
links:
  - {from: Hub, to: Sure, snr_db: 10}
  - {from: Hub, to: Faint, snr_db: -7, fading_db: 6}
  - {from: Hub, to: Mute, snr_db: 10, one_way: true}
`)
	b.call("bench.fault", `{"at": "1m", "kind": "cut_link", "node": "Hub", "to": "Sure"}`)
	p := signIn(t, b.daemon)
	p.watchMap()
	p.await("drawn.links === 3 && drawn.dotted === 2")
	p.see(".legend .dotted", "Under 95% delivered, or one way")
	b.call("bench.advance", `{"duration": "61s"}`)
	p.await("drawn.links === 2 && drawn.dotted === 2")

	p.find("Faint")
	p.see(".panel", "Hub gets 7")
	p.await("drawn.links === 3 && drawn.dotted === 3")
	p.click(".map-tools button", "Link profile")
	p.see(".panel .verdict.warn", "only 7")
	p.miss(".panel .verdict.good", "")
}

func TestAPlannedLinkThatFadesIsNotShownAsSure(t *testing.T) {
	t.Parallel()
	b := openBench(t, "air: {fading_db: 20, excess_loss_db: 50}\n"+trio)
	p := signIn(t, b.daemon)
	p.addTrial()
	p.see(".trial", "but under 95% of packets get across")
	p.watchMap()
	p.await("drawn.dotted > 0")
}
