package e2e

import (
	"context"
	"errors"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func (r *run) canMeetANode() error {
	if onRealAir(r.node) && !r.meshtastic() {
		return NotApplicable("the bench cannot make a real MeshCore radio hear a new node")
	}
	return nil
}

// nodeSync has a new node, whose name is the token, announce itself. The app must list it.
func (t *trial) nodeSync(ctx context.Context) error {
	if onRealAir(t.node) {
		t.stimulated = time.Now()
		t.step("a node's announcement is put on the app's link")
		_, err := t.wb.Load.Inject(ctx, &pb.InjectRequest{
			Node: t.node.GetName(), From: t.Token, Kind: &pb.InjectRequest_NodeInfo_{NodeInfo: &pb.InjectRequest_NodeInfo{}},
		})
		if err != nil {
			return err
		}
		return t.toApp(ctx, t.within(broadcastDeadline), Nodes)
	}
	if err := t.addNeighbour(ctx); err != nil {
		return err
	}
	t.stimulated = time.Now()
	d := t.within(broadcastDeadline)
	announce := func() error {
		t.step("a new node, named after the token, announces itself")
		_, err := t.console(ctx, t.Token, "advert")
		return err
	}
	if err := announce(); err != nil {
		return err
	}
	err := t.awaitAir(ctx, d, t.node.GetName()+" receives the announcement", func() (bool, error) {
		return t.heard(ctx, t.node, "", func(p *pb.Packet) bool { return p.GetFrom() == t.Token })
	}, announce)
	if err != nil {
		return err
	}
	return t.toApp(ctx, d, Nodes)
}

// The new node has a good link, or in a fixture without links stands about 100 m toward the equator.
const (
	neighbourSNR     = 10
	neighbourDegrees = 0.001
)

func (t *trial) addNeighbour(ctx context.Context) error {
	now, err := t.wb.Node(t.node.GetName()).State(ctx)
	if err != nil {
		return err
	}
	spec := &pb.Node{
		Name:     t.Token,
		Role:     pb.Role_ROLE_COMPANION,
		Radio:    now.GetRadio(),
		Contacts: []string{"none"},
		Lat:      now.Lat,
		Lon:      now.Lon,
	}
	if now.GetTraits().GetModelled() {
		spec.Firmware = "builtin" // whatever the library holds
	}
	if spec.GetLat() > 0 {
		*spec.Lat -= neighbourDegrees
	} else if spec.Lat != nil {
		*spec.Lat += neighbourDegrees
	}
	node, err := t.wb.AddNode(ctx, spec, &pb.Link{From: t.Token, To: now.GetName(), SnrDb: neighbourSNR})
	if errors.Is(err, meshbench.ErrState) {
		node, err = t.wb.AddNode(ctx, spec)
	}
	if err == nil {
		t.undo = append(t.undo, node.Remove)
	}
	return err
}
