package chaos

import (
	"cmp"
	"context"
	"slices"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// In a large mesh most links carry nothing of the app's, so faults keep to each node's strongest few, and to
// those within reach hops of the app's node.
const strongest, reach = 3, 3

// Site is a node that the app is attached to, and what there is to break around it.
type Site struct {
	Name        string
	FrameHeader FrameHeader
	// Server says that it is no companion, and so has no contacts or queue for an app.
	Server bool
	// Place has its lat and lon. It is nil unless positions decide who hears it.
	Place *pb.NodeState
	// Links is those near it that work, with one for each direction.
	Links []*pb.LinkBudget
	// Neighbours is nodes that it hears and is heard by.
	Neighbours []string
}

// Survey returns the site of a node in a session of that fixture. It must be called before any fault has started.
func Survey(ctx context.Context, wb *meshbench.Workbench, f *pb.Fixture, node string) (Site, error) {
	site := Site{Name: node}
	state, err := wb.Node(node).State(ctx)
	if err != nil {
		return site, err
	}
	site.Server = state.GetRole() != pb.Role_ROLE_COMPANION
	site.FrameHeader = frameHeaderOf(f.GetProtocol(), state.GetRole())
	if len(f.GetLinks()) == 0 && state.Lat != nil {
		site.Place = state
	}
	hops, queue := map[string]int{node: 0}, []string{node}
	for ; len(queue) > 0 && hops[queue[0]] < reach; queue = queue[1:] {
		budgets, err := linksOf(ctx, wb, f, queue[0])
		if err != nil {
			return site, err
		}
		for _, b := range budgets {
			from, to := b.GetForward().GetFrom(), b.GetForward().GetTo()
			if from == node && b.GetReverse().GetHeard() {
				site.Neighbours = append(site.Neighbours, to)
			}
			site.addLink(b.GetForward())
			site.addLink(b.GetReverse())
			if _, seen := hops[to]; !seen {
				hops[to], queue = hops[from]+1, append(queue, to)
			}
		}
	}
	return site, nil
}

func (s *Site) addLink(l *pb.LinkBudget) {
	same := func(other *pb.LinkBudget) bool { return other.GetFrom() == l.GetFrom() && other.GetTo() == l.GetTo() }
	if l.GetHeard() && !slices.ContainsFunc(s.Links, same) {
		s.Links = append(s.Links, l)
	}
}

// linksOf returns the strongest links over which a node is heard by others that have firmware.
func linksOf(ctx context.Context, wb *meshbench.Workbench, f *pb.Fixture, node string) (budgets []*pb.BudgetResponse, err error) {
	var bystanders []string
	for _, n := range f.GetNodes() {
		if n.GetRole() == pb.Role_ROLE_OBSERVER || n.GetRole() == pb.Role_ROLE_EMITTER {
			bystanders = append(bystanders, n.GetName())
		}
	}
	reply, err := wb.Bench.Links(ctx, &pb.LinksRequest{Node: node, Strongest: uint32(strongest + len(bystanders))})
	if err != nil {
		return nil, err
	}
	links := slices.DeleteFunc(reply.GetLinks(), func(l *pb.Link) bool { return slices.Contains(bystanders, l.GetTo()) })
	slices.SortStableFunc(links, func(a, b *pb.Link) int { return cmp.Compare(b.GetSnrDb(), a.GetSnrDb()) })
	for _, l := range links[:min(len(links), strongest)] {
		b, err := wb.Bench.Budget(ctx, &pb.BudgetRequest{From: node, To: l.GetTo()})
		if err != nil {
			return nil, err
		}
		if b.GetForward().GetHeard() {
			budgets = append(budgets, b)
		}
	}
	return budgets, nil
}
