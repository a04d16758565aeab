package e2e

import (
	"context"
	"fmt"
	"slices"
	"time"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func (r *run) carriesTAK() error {
	switch {
	case !r.meshtastic():
		return NotApplicable("only Meshtastic carries TAK")
	case onRealAir(r.node):
		return NotApplicable("the recorder has no packets of real radios, and judges TAK by those")
	}
	return r.hasPeer()
}

// tak has the peer report a unit, which the app must show, and the app report one, which the peer must receive.
// The app may use the node's CoT server, or exchange TAK packets with the node itself.
func (t *trial) tak(ctx context.Context) error {
	addr, err := t.cotServer(ctx)
	if err != nil {
		return err
	}
	if err := t.do(ctx, TAKConnect, addr); err != nil {
		return err
	}
	t.stimulated = time.Now()
	unit := fmt.Appendf(
		nil,
		`<event uid="%[1]s" type="a-f-G-U-C"><point lat="%f" lon="%f"/><detail><contact callsign="%[1]s"/></detail></event>`,
		t.Token,
		t.peer.GetLat(),
		t.peer.GetLon(),
	)
	d, err := t.carryUnit(ctx, t.peer, t.node, t.Token, func() error {
		t.step("%s reports a unit with the token as its callsign", t.peer.GetName())
		_, err := t.wb.Load.SendCot(ctx, &pb.SendCotRequest{Node: t.peer.GetName(), Xml: unit})
		return err
	})
	if err != nil {
		return err
	}
	if err := t.awaitShown(ctx, d, TAK, t.Token); err != nil {
		return err
	}
	answer := t.Token + answerSuffix
	_, err = t.carryUnit(ctx, t.node, t.peer, answer, func() error { return t.do(ctx, TAKSend, answer) })
	return err
}

// carryUnit has a unit reported, and waits for it to arrive. It returns what is left of the deadline.
func (t *trial) carryUnit(
	ctx context.Context,
	from, to *pb.NodeState,
	callsign string,
	report func() error,
) (*deadline, error) {
	if err := report(); err != nil {
		return nil, err
	}
	d := t.acrossTheMesh(false)
	return d, t.awaitAir(ctx, d, to.GetName()+" receives that unit from "+from.GetName(), func() (bool, error) {
		return t.heard(ctx, to, "tak", func(p *pb.Packet) bool {
			return p.GetFrom() == from.GetName() &&
				slices.ContainsFunc(p.GetFields(), func(f *pb.Field) bool { return f.GetValue() == callsign })
		})
	}, report)
}

// cotServer returns the address of the node's CoT server, and starts one if there is none.
func (t *trial) cotServer(ctx context.Context) (string, error) {
	node := t.node.GetName()
	state, err := t.wb.Load.Progress(ctx, &pb.ProgressRequest{Node: node})
	if err != nil || state.GetCotAddr() != "" {
		return state.GetCotAddr(), err
	}
	// Stopping the server would stop a stream or a squad too.
	state, err = t.wb.Load.Bridge(ctx, &pb.BridgeRequest{Node: node})
	if err == nil && !state.GetPlaying() && state.GetSquad() == 0 {
		t.undo = append(t.undo, func(ctx context.Context) error {
			_, err := t.wb.Load.Stop(ctx, &pb.StopRequest{Node: node})
			return err
		})
	}
	return state.GetCotAddr(), err
}
