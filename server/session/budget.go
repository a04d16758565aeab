package session

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// maxListedLinks bounds one reply of Links.
const maxListedLinks = 1_000_000

// Links lists the links that can carry a packet now.
func (s *Session) Links(ctx context.Context, req *pb.LinksRequest) (*pb.LinksResponse, error) {
	return query(ctx, s, func() (*pb.LinksResponse, error) {
		members, err := s.findOrAll(req.GetNode())
		if err != nil {
			return nil, err
		}
		reply := &pb.LinksResponse{}
		for _, m := range members {
			if reply.Links = append(reply.Links, m.links(int(req.GetStrongest()))...); len(reply.Links) > maxListedLinks {
				return nil, apierr.Limit.Errorf("there are more than %d links; ask for one node's, or for the strongest few of each", maxListedLinks)
			}
		}
		return reply, nil
	})
}

// links returns the member's links: all of them, or that many of the strongest.
func (m *member) links(strongest int) (links []*pb.Link) {
	for to, snr := range m.station.Audience() {
		links = append(links, &pb.Link{From: m.name(), To: m.session.members[to.ID()].name(), SnrDb: tenths(snr), OneWay: true})
	}
	if strongest == 0 || strongest >= len(links) {
		return links
	}
	slices.SortStableFunc(links, func(a, b *pb.Link) int { return cmp.Compare(b.GetSnrDb(), a.GetSnrDb()) })
	return links[:strongest]
}

// Budget explains the link between two nodes, both ways.
func (s *Session) Budget(ctx context.Context, req *pb.BudgetRequest) (*pb.BudgetResponse, error) {
	return query(ctx, s, func() (*pb.BudgetResponse, error) {
		from, err := s.find(req.GetFrom())
		if err != nil {
			return nil, err
		}
		to, err := s.find(req.GetTo())
		if err != nil {
			return nil, err
		}
		for _, m := range []*member{from, to} {
			if m.isHardware() {
				return nil, apierr.Unsupported.Errorf("%s is a real radio, so it has no link in the simulated air", m.name())
			}
		}
		return s.geography.Budgets(from.linkEnd(), to.linkEnd(), s.world.ObstacleLoss)
	})
}

func (s *Session) budget(from, to *member) *pb.LinkBudget {
	return s.geography.Budget(from.linkEnd(), to.linkEnd(), s.world.ObstacleLoss(from.id(), to.id()))
}

// linkEnd returns the member as its radio is now.
func (m *member) linkEnd() fixtures.LinkEnd {
	end := m.session.geography.End(m.id(), m.spec.Node)
	end.Radio, end.Noise, end.Off = m.station.Radio(), m.station.Noise(), !m.station.On()
	if m.station.On() {
		end.Power = m.station.Power()
	}
	return end
}

func tenths(db rf.DB) float64 { return math.Round(float64(db)*10) / 10 }
