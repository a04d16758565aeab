package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/meshbenchd/meshbench/clients/go/workflows/e2e"
)

// searchEvery is the longest pause between two searches for an element.
const searchEvery = 250 * time.Millisecond

// element is a part of the page, as a screen reader is told of it.
type element struct {
	role, name string
	node       cdp.BackendNodeID
}

// point is a place in the window.
type point struct{ X, Y float64 }

// readElements returns the page's accessibility tree, from top to bottom. Plain text has the role `text`.
func readElements(tab context.Context) ([]element, error) {
	tree, err := chromedp.Call(tab, accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{})
	if err != nil || len(tree.Nodes) == 0 {
		return nil, err
	}
	byID := map[accessibility.NodeID]*accessibility.Node{}
	for _, n := range tree.Nodes {
		byID[n.NodeID] = n
	}
	var elements []element
	var walk func(n *accessibility.Node)
	walk = func(n *accessibility.Node) {
		if n == nil {
			return
		}
		e := element{role: textOf(n.Role), name: textOf(n.Name), node: n.BackendDOMNodeID}
		if e.role == "StaticText" {
			e.role = "text"
		}
		if !n.Ignored && e.node != 0 && (e.role != "generic" || e.name != "") {
			elements = append(elements, e)
		}
		for _, child := range n.ChildIDs {
			walk(byID[child])
		}
	}
	walk(tree.Nodes[0])
	return elements, nil
}

func textOf(v *accessibility.Value) (text string) {
	if v != nil {
		_ = json.Unmarshal(v.Value, &text) // what is not a string has no text
	}
	return strings.TrimSpace(text)
}

// matching returns the elements that a step names: those with just that name, or else those whose name holds it.
func matching(elements []element, step Step) []element {
	var whole, partial []element
	for _, e := range elements {
		switch {
		case !strings.EqualFold(e.role, step.role()):
		case step.Name != "" && strings.EqualFold(e.name, step.Name):
			whole = append(whole, e)
		case strings.Contains(strings.ToLower(e.name), strings.ToLower(step.Name)):
			partial = append(partial, e)
		}
	}
	if len(whole) > 0 {
		return whole
	}
	return partial
}

// reach scrolls to an element, and gives its centre once that is at rest, or else why the mouse cannot use it.
const reach = `async function () {
	const element = this instanceof Element ? this : this.parentElement;
	if (element.closest(":disabled, [aria-disabled=true]")) return {obstacle: "disabled"};
	element.scrollIntoView({block: "nearest", inline: "nearest", behavior: "instant"});
	const before = element.getBoundingClientRect();
	for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
	const box = element.getBoundingClientRect();
	if (box.x !== before.x || box.y !== before.y) return {obstacle: "moving"};
	const x = box.x + box.width / 2, y = box.y + box.height / 2;
	return element.contains(element.getRootNode().elementFromPoint?.(x, y)) ? {x, y} : {obstacle: "covered"};
}`

var errMissing = errors.New("missing")

// locate returns where the first element that a step names can be used, or else what is wrong with it.
func locate(tab context.Context, elements []element, step Step) (point, error) {
	var trouble error
	for _, e := range matching(elements, step) {
		at, err := e.centre(tab)
		if err == nil {
			return at, nil
		}
		trouble = cmp.Or(trouble, err)
	}
	return point{}, cmp.Or(trouble, errMissing)
}

func (e element) centre(tab context.Context) (point, error) {
	resolved, err := chromedp.Call(tab, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: e.node})
	if err != nil {
		return point{}, errMissing // it has gone since the tree was read
	}
	type answer struct {
		X        float64 `json:"x"`
		Y        float64 `json:"y"`
		Obstacle string  `json:"obstacle"`
	}
	got, err := chromedp.Run(tab, chromedp.CallFunctionOn[answer](reach, func(p *runtime.CallFunctionOnParams) {
		p.ObjectID, p.AwaitPromise = resolved.Object.ObjectID, new(true)
	}))
	if got.Obstacle != "" {
		err = errors.New(got.Obstacle)
	}
	return point{got.X, got.Y}, err
}

// search looks once for a step's element, unless there is something to dismiss first.
func (t *tab) search(ctx context.Context, step Step) (point, error) {
	ctx, done := t.during(ctx)
	defer done()
	elements, err := readElements(ctx)
	if err != nil {
		return point{}, fmt.Errorf("not to be had: %w", err)
	}
	for _, nuisance := range t.dismiss {
		if at, err := locate(ctx, elements, nuisance); err == nil {
			_ = chromedp.Do(ctx, chromedp.MouseClickXY(at.X, at.Y)) // the next search finds it again
			return point{}, fmt.Errorf("behind %q, which does not go away", nuisance.Name)
		}
	}
	return locate(ctx, elements, step)
}

// await returns where a step's element is, once a user could use it.
func (t *tab) await(ctx context.Context, step Step) (at point, err error) {
	trouble := errMissing
	err = e2e.Poll(ctx, searchEvery, func() (bool, error) {
		var failure error
		at, failure = t.search(ctx, step)
		if failure != nil && ctx.Err() == nil {
			trouble = failure
		}
		return failure == nil, t.life.Err()
	})
	switch {
	case t.life.Err() != nil:
		return at, errors.New("the browser has ended")
	case err != nil:
		return at, fmt.Errorf("the page's %s %q is %w", step.role(), step.Name, trouble)
	}
	return at, nil
}

func (t *tab) click(ctx context.Context, step Step) error {
	at, err := t.await(ctx, step)
	if err != nil {
		return err
	}
	return t.do(ctx, chromedp.MouseClickXY(at.X, at.Y))
}

// fill types over what a field holds.
func (t *tab) fill(ctx context.Context, step Step) error {
	if err := t.click(ctx, step); err != nil {
		return err
	}
	ctx, done := t.during(ctx)
	defer done()
	if _, err := chromedp.Run(ctx, chromedp.Evaluate[bool](`document.execCommand("selectAll")`)); err != nil {
		return err
	}
	_, err := chromedp.Call(ctx, input.InsertText, input.InsertTextParams{Text: step.With})
	return err
}
