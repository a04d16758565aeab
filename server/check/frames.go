package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/tally"
)

// framesCheck holds if enough matching frames have crossed a node's link, and the last came late enough.
type framesCheck struct {
	*pb.FramesAssertion
	node  int32
	after time.Duration
}

func frames(a *pb.FramesAssertion, find Finder, protocol nodes.Protocol) (*Check, error) {
	node, err := find(a.GetNode())
	if err := cmp.Or(err, apierr.InProtocol("frame", a.GetNames(), protocol.FrameNames())); err != nil {
		return nil, err
	}
	c := framesCheck{a, node, a.GetAfter().AsDuration()}
	if c.after < 0 {
		return nil, apierr.Invalid.Errorf(
			"a frames assertion counts after from when the traffic began, so it cannot be %v; leave it out for any time",
			c.after,
		)
	}
	return &Check{Name: c.name(), Awaits: []event.Kind{event.Frame}, Judge: c.judge}, nil
}

func (c framesCheck) name() string {
	verb := "sends or gets"
	switch c.Direction {
	case pb.Direction_DIRECTION_TO_NODE:
		verb = "sends"
	case pb.Direction_DIRECTION_TO_APP:
		verb = "gets"
	}
	name := fmt.Sprintf("the app at %s %s %s", c.Node, verb, cmp.Or(strings.Join(c.Names, " or "), "a frame"))
	if c.AtLeast > 1 {
		name += " " + plural(c.AtLeast, "time")
	}
	switch {
	case c.after > 0 && c.AtLeast > 1:
		name += fmt.Sprintf(", the last after %v", c.after)
	case c.after > 0:
		name += fmt.Sprintf(" after %v", c.after)
	}
	return name
}

func (c framesCheck) matches(kind tally.FrameKind) bool {
	return (len(c.Names) == 0 || slices.Contains(c.Names, kind.Name)) &&
		(c.Direction == pb.Direction_DIRECTION_UNSPECIFIED || kind.ToNode == (c.Direction == pb.Direction_DIRECTION_TO_NODE))
}

func (c framesCheck) judge(run Run) Verdict {
	var found tally.Crossings
	for kind, crossed := range run.Nodes[c.node].Frames {
		if c.matches(kind) {
			found.Count, found.Last = found.Count+crossed.Count, max(found.Last, crossed.Last)
		}
	}
	if found.Count == 0 {
		return verdict(false, "no such frame")
	}
	last := found.Last - run.Start
	return verdict(
		found.Count >= c.AtLeast && (c.after == 0 || last > c.after),
		"%s, the last at %v",
		plural(found.Count, "frame"),
		brief(last),
	)
}
