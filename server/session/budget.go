package session

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/meshbenchd/meshbench/engine/rf"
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
		if from == to {
			return nil, apierr.Invalid.Errorf("a link needs two nodes, and both are %s", from.name())
		}
		return &pb.BudgetResponse{Forward: s.budget(from, to), Reverse: s.budget(to, from), Profile: s.geography.Explain(from.id(), to.id()).Profile}, nil
	})
}

func (s *Session) budget(from, to *member) *pb.LinkBudget {
	path, power := s.geography.Explain(from.id(), to.id()), from.station.Power()
	b := &pb.LinkBudget{From: from.name(), To: to.name(), DistanceKm: path.DistanceKm, NoiseDbm: float64(to.station.Noise())}
	if !path.Linked {
		b.Reason = "the fixture has no link in this direction"
		return b
	}
	if !from.station.On() {
		power = rf.DBm(from.spec.GetTxPowerDbm())
	}
	b.Terms = append([]*pb.LinkBudget_Term{{Name: "transmit power", Db: float64(power)}}, path.Terms...)
	faults := s.world.ObstacleLoss(from.id(), to.id())
	if faults != 0 {
		b.Terms = append(b.Terms, &pb.LinkBudget_Term{Name: "faults", Db: float64(-faults)})
	}
	sent, heard, rssi := from.station.Radio(), to.station.Radio(), power.Plus(-path.Loss-faults)
	snr := rssi.Over(to.station.Noise())
	b.RssiDbm, b.SnrDb, b.MarginDb = float64(rssi), float64(snr), float64(snr-sent.Floor())
	switch {
	case !from.station.On():
		b.Reason = from.name() + " is off"
	case !to.station.On():
		b.Reason = to.name() + " is off"
	case from.spec.GetRole() == pb.Role_ROLE_EMITTER || to.spec.GetRole() == pb.Role_ROLE_EMITTER:
		b.Reason = "an emitter only makes noise"
	case !heard.Hears(sent):
		b.Reason = fmt.Sprintf("%s is on %v, and %s on %v", from.name(), sent, to.name(), heard)
	case b.MarginDb < -1e-9:
		b.Reason = fmt.Sprintf("it is %.1f dB too weak for SF%d", -b.MarginDb, sent.SF)
	default:
		b.Heard = true
	}
	return b
}

func tenths(db rf.DB) float64 { return math.Round(float64(db)*10) / 10 }
