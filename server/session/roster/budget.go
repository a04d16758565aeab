package roster

import (
	"cmp"
	"math"
	"slices"

	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// maxListedLinks bounds one reply of Links.
const maxListedLinks = 1_000_000

// Links lists the links that now carry at least half of their packets.
func (r *Roster) Links(req *pb.LinksRequest) (*pb.LinksResponse, error) {
	chosen, err := r.FindOrAll(req.GetNode())
	if err != nil {
		return nil, err
	}
	reply := &pb.LinksResponse{}
	for _, n := range chosen {
		n.listLinks(reply, int(req.GetStrongest()))
		if len(reply.Links) > maxListedLinks {
			return nil, apierr.Limit.Errorf(
				"there are more than %d links; ask for one node's, or for the strongest few of each",
				maxListedLinks,
			)
		}
	}
	return reply, nil
}

// Links returns the node's links: all of them, or that many of the strongest.
func (n *Node) Links(strongest int) []*pb.Link {
	var reply pb.LinksResponse
	n.listLinks(&reply, strongest)
	return reply.Links
}

func (n *Node) listLinks(reply *pb.LinksResponse, strongest int) {
	type hearer struct {
		id   int32
		link rf.Link
	}
	var all []hearer
	for to, link := range n.station.Audience() {
		all = append(all, hearer{to.ID(), link})
	}
	if strongest > 0 && strongest < len(all) {
		slices.SortStableFunc(all, func(a, b hearer) int { return cmp.Compare(b.link.SNR(), a.link.SNR()) })
		all = all[:strongest]
	}
	for _, to := range all {
		reply.Links = append(reply.Links, &pb.Link{
			From: n.Name(), To: n.roster.nodes[to.id].Name(), OneWay: true,
			SnrDb: tenths(to.link.SNR()), FadingDb: tenths(to.link.Fading),
		})
		reply.Delivery = append(reply.Delivery, fixtures.Delivery(to.link))
	}
}

// Budget explains the link between two nodes, both ways.
func (r *Roster) Budget(req *pb.BudgetRequest) (*pb.BudgetResponse, error) {
	from, err := r.Find(req.GetFrom())
	if err != nil {
		return nil, err
	}
	to, err := r.Find(req.GetTo())
	if err != nil {
		return nil, err
	}
	for _, n := range []*Node{from, to} {
		if !n.spec.SimulatedAir {
			return nil, apierr.Unsupported.Errorf("%s is a real radio, so it has no link in the simulated air", n.Name())
		}
	}
	return r.Geography.Budgets(from.linkEnd(), to.linkEnd(), r.World.ObstacleLoss)
}

// BudgetTo explains the link from this node to another.
func (n *Node) BudgetTo(to *Node) *pb.LinkBudget {
	r := n.roster
	return r.Geography.Budget(n.linkEnd(), to.linkEnd(), r.World.ObstacleLoss(n.ID(), to.ID()))
}

// linkEnd returns the node as its radio is now.
func (n *Node) linkEnd() fixtures.LinkEnd {
	end := n.roster.Geography.End(n.ID(), n.spec.Node)
	end.Radio, end.Noise, end.Off = n.station.Radio(), n.station.Noise(), !n.station.On()
	if n.station.On() {
		end.Power = n.station.Power()
	}
	return end
}

func tenths(db rf.DB) float64 { return math.Round(float64(db)*10) / 10 }
