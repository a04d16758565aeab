package fault

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/fixtures"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/session/roster"
)

// In a large mesh most links carry nothing of the app's, so faults keep to each node's strongest few, and to
// those within reach hops of the app's node.
const strongest, reach = 3, 3

// Site is a node that an app uses, and what there is to break around it.
type Site = pb.FaultSiteResponse

// need is what a kind must find at a site.
type need struct {
	met func(*Site) bool
	// unmet says what the mesh lacks, and how to give it that.
	unmet string
}

// sitesFor returns those that have a place for the kind.
func (k *Kind) sitesFor(sites []*Site) []*Site {
	return slices.DeleteFunc(slices.Clone(sites), func(s *Site) bool { return k.needs != nil && !k.needs.met(s) })
}

// Survey returns the site of a node, as the mesh is now.
func (w *World) Survey(req *pb.FaultSiteRequest) (*Site, error) {
	n, err := w.links.FindServed(req.GetNode())
	if err != nil {
		return nil, err
	}
	site := &Site{Node: n.Name(), Protocol: w.roster.Protocol.Name(), Role: n.Spec().GetRole()}
	if fixtures.PositionsDecide(w.roster.Fixture) {
		site.Lat, site.Lon = n.Place().Lat, n.Place().Lon
	}
	if l := w.links.Existing(n); l != nil {
		site.HasMtu, site.OverNetwork = l.CheckMTU() == nil, l.OverNetwork()
	}
	hops := map[*roster.Node]int{n: 0}
	for queue := []*roster.Node{n}; len(queue) > 0 && hops[queue[0]] < reach; queue = queue[1:] {
		from := queue[0]
		for _, to := range w.bestListeners(from) {
			back := to.BudgetTo(from)
			if from == n && back.GetHeard() {
				site.Neighbours = append(site.Neighbours, to.Name())
			}
			addLink(site, from.BudgetTo(to))
			addLink(site, back)
			if _, seen := hops[to]; seen {
				continue
			}
			hops[to], queue = hops[from]+1, append(queue, to)
			if to.Spec().GetRole() == pb.Role_ROLE_REPEATER {
				site.Repeaters = append(site.Repeaters, to.Name())
			}
		}
	}
	return site, nil
}

func addLink(site *Site, b *pb.LinkBudget) {
	l := &pb.FaultSiteResponse_Link{From: b.GetFrom(), To: b.GetTo(), MarginDb: b.GetMarginDb()}
	same := func(other *pb.FaultSiteResponse_Link) bool { return proto.Equal(l, other) }
	if b.GetHeard() && !slices.ContainsFunc(site.Links, same) {
		site.Links = append(site.Links, l)
	}
}

// bestListeners returns the nodes with firmware that hear a node best, the strongest first.
func (w *World) bestListeners(n *roster.Node) (listeners []*roster.Node) {
	links := slices.DeleteFunc(n.Links(0), func(l *pb.Link) bool { return w.roster.Named(l.GetTo()).Driver() == nil })
	slices.SortStableFunc(links, func(a, b *pb.Link) int { return cmp.Compare(b.GetSnrDb(), a.GetSnrDb()) })
	for _, l := range links[:min(len(links), strongest)] {
		if to := w.roster.Named(l.GetTo()); n.BudgetTo(to).GetHeard() {
			listeners = append(listeners, to)
		}
	}
	return listeners
}
