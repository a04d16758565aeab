package e2e

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// cast is the nodes that take part.
type cast struct {
	// node is the app's. peer is nil where no other companion is within reach.
	node, peer *pb.NodeState
	// relays are on the shortest way from the node to the peer. It is not known for real radios.
	relays []string
}

func (r *run) meshtastic() bool { return r.before.GetProtocol() == "meshtastic" }

func onRealAir(n *pb.NodeState) bool   { return !n.GetTraits().GetSimulatedAir() }
func isCompanion(n *pb.NodeState) bool { return n.GetRole() == pb.Role_ROLE_COMPANION }

func (r *run) hasPeer() error {
	if r.peer == nil {
		return NotApplicable("no other companion is within reach of " + r.node.GetName())
	}
	return nil
}

func (r *run) chooseCast(ctx context.Context) error {
	all, err := r.wb.Nodes(ctx)
	if err != nil {
		return err
	}
	if r.node, err = r.companion(ctx, cmp.Or(r.Endpoint.GetNode(), usualNode(all))); err != nil {
		return err
	}
	wanted := func(n *pb.NodeState) bool { return n.GetName() != r.node.GetName() && isCompanion(n) && n.GetPowered() }
	if r.Peer != "" {
		if named, err := r.companion(ctx, r.Peer); err != nil || !wanted(named) {
			return cmp.Or(
				err,
				apierr.Invalid.Errorf("the peer must be switched on, and another node than the app's; %s is not", r.Peer),
			)
		}
		wanted = func(n *pb.NodeState) bool { return n.GetName() == r.Peer }
	}
	if !onRealAir(r.node) {
		err = r.search(ctx, all, wanted)
	} else if i := slices.IndexFunc(all, func(n *pb.NodeState) bool { return onRealAir(n) && wanted(n) }); i >= 0 {
		r.peer = all[i]
	}
	if err == nil && r.peer == nil && r.Peer != "" {
		return apierr.Invalid.Errorf(
			"no links lead from %s to the peer %s; real radios and simulated nodes do not hear each other",
			r.node.GetName(),
			r.Peer,
		)
	}
	return err
}

// usualNode returns the first companion that is served, or else the first companion.
func usualNode(all []*pb.NodeState) (name string) {
	for _, n := range all {
		if isCompanion(n) && n.GetEndpoint().GetAddr() != "" {
			return n.GetName()
		} else if isCompanion(n) {
			name = cmp.Or(name, n.GetName())
		}
	}
	return name
}

func (r *run) companion(ctx context.Context, name string) (*pb.NodeState, error) {
	if name == "" {
		return nil, apierr.Invalid.Errorf("%s has no companion for an app to connect to", r.before.GetFixture())
	}
	n, err := r.wb.Node(name).State(ctx)
	if err == nil && !isCompanion(n) {
		return nil, apierr.Invalid.Errorf("%s is not a companion, and the loops run between companions", name)
	}
	return n, err
}

// search finds the peer over links that seldom lose a packet, since a loss would be held against the app.
// Only if there is no such way does it take any.
func (r *run) search(ctx context.Context, all []*pb.NodeState, wanted func(*pb.NodeState) bool) error {
	const dependable = 0.99
	err := r.searchOver(ctx, dependable, all, wanted)
	if err != nil || r.peer != nil {
		return err
	}
	return r.searchOver(ctx, 0, all, wanted)
}

// searchOver finds the peer with the fewest relays, and among those by the strongest links.
func (r *run) searchOver(
	ctx context.Context, least float64, all []*pb.NodeState, wanted func(*pb.NodeState) bool,
) error {
	unseen := map[string]*pb.NodeState{}
	for _, n := range all {
		unseen[n.GetName()] = n
	}
	delete(unseen, r.node.GetName())
	for ways := [][]string{{r.node.GetName()}}; len(ways) > 0; ways = ways[1:] {
		way := ways[0]
		reply, err := r.wb.Bench.Links(ctx, &pb.LinksRequest{Node: way[len(way)-1]})
		if err != nil {
			return err
		}
		var links []*pb.Link
		for i, delivery := range reply.GetDelivery() {
			if delivery >= least {
				links = append(links, reply.GetLinks()[i])
			}
		}
		slices.SortStableFunc(links, func(a, b *pb.Link) int { return cmp.Compare(b.GetSnrDb(), a.GetSnrDb()) })
		for _, link := range links {
			n := unseen[link.GetTo()]
			delete(unseen, link.GetTo())
			switch {
			case !n.GetPowered():
			case wanted(n):
				r.peer, r.relays = n, way[1:]
				return nil
			case n.GetRole() == pb.Role_ROLE_REPEATER || r.meshtastic() && isCompanion(n):
				ways = append(ways, append(slices.Clone(way), n.GetName()))
			}
		}
	}
	return nil
}

// serve keeps the endpoint that the node has, unless the plan asks for another. It is fresh if there was none.
func (r *run) serve(ctx context.Context) (endpoint *pb.Endpoint, fresh bool, err error) {
	req := proto.CloneOf(cmp.Or(r.Endpoint, &pb.ServeRequest{}))
	req.Node, endpoint = r.node.GetName(), r.node.GetEndpoint()
	fresh = endpoint.GetAddr() == ""
	otherKind := cmp.Or(req.GetKind(), endpoint.GetKind()) != endpoint.GetKind()
	if fresh || otherKind || req.GetListen() != "" || len(req.GetAllowOrigins()) > 0 {
		endpoint, err = r.wb.Bench.Serve(ctx, req)
	}
	return endpoint, fresh, err
}

func (r *run) target(ctx context.Context, endpoint *pb.Endpoint) (target Target, err error) {
	target = Target{Protocol: r.before.GetProtocol(), Endpoint: endpoint, Connected: r.connected}
	target.Env, err = workflows.Environment(ctx, r.wb, []*pb.Endpoint{endpoint})
	if err != nil || !r.Direct || r.peer == nil {
		return target, err
	}
	target.To, err = r.setting(ctx, r.peer, "name")
	if err == nil && r.meshtastic() {
		target.ToID, err = r.setting(ctx, r.peer, "owner.id")
	}
	return target, err
}

func (r *run) console(ctx context.Context, node, line string) (string, error) {
	return r.wb.Node(node).Console().Ask(ctx, line, 0)
}

// setting asks the node itself.
func (r *run) setting(ctx context.Context, n *pb.NodeState, name string) (string, error) {
	reply, err := r.console(ctx, n.GetName(), "get "+name)
	return strings.TrimPrefix(reply, "> "), err
}

// connected reports whether an app is at the node, and has had a handshake since it came.
func (r *run) connected(ctx context.Context) (bool, error) {
	name := r.node.GetName()
	if n, err := r.wb.Node(name).State(ctx); err != nil || !n.GetPowered() || !n.GetEndpoint().GetAttached() {
		return false, err
	}
	came, err := r.wb.Recorder.Events(ctx, &pb.Query{Node: name, Type: "attach", Max: 1})
	if err != nil {
		return false, err
	}
	query := &pb.Query{Node: name, Type: "self_info", Direction: pb.Direction_DIRECTION_TO_APP, After: new(uint64(0))}
	for _, e := range came.GetEvents() {
		query.After = new(e.GetCursor())
	}
	if r.meshtastic() {
		query.Type = "config_complete_id"
	}
	shaken, err := r.wb.Recorder.Frames(ctx, query)
	return slices.ContainsFunc(shaken.GetFrames(), arrived), err
}
