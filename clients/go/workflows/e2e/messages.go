package e2e

import (
	"context"
	"time"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// inbound has the peer send a message, which the app must show.
func (t *trial) inbound(ctx context.Context) error {
	t.stimulated = time.Now()
	d := t.acrossTheMesh(t.Direct)
	if err := t.toNode(ctx, d); err != nil {
		return err
	}
	return t.toApp(ctx, d, Messages)
}

// toNode sends the token from the peer. A real radio's receptions are not recorded, so its frames must tell.
func (t *trial) toNode(ctx context.Context, d *deadline) error {
	peer := t.wb.Node(t.peer.GetName())
	send := func() error {
		t.step("%s sends the token", peer.Name)
		if t.Direct {
			return peer.Send(ctx, t.node.GetName(), t.Token)
		}
		return peer.Post(ctx, "", t.Token)
	}
	if err := send(); err != nil || onRealAir(t.node) {
		return err
	}
	return t.awaitDelivery(ctx, d, t.node, t.Token, send)
}

// toApp follows the token from the node to a view of the app.
func (t *trial) toApp(ctx context.Context, d *deadline, view View) error {
	if err := t.awaitFrame(ctx, d, pb.Direction_DIRECTION_TO_APP, t.Token); err != nil {
		return err
	}
	return t.awaitShown(ctx, d, view, t.Token)
}

// outbound has the app send a message, which the peer must get.
func (t *trial) outbound(ctx context.Context) error {
	t.stimulated = time.Now()
	return t.fromApp(ctx, t.Token)
}

func (t *trial) fromApp(ctx context.Context, token string) error {
	send := func() error { return t.do(ctx, Send, token) }
	if err := send(); err != nil {
		return err
	}
	d := t.acrossTheMesh(t.Direct)
	if err := t.awaitFrame(ctx, d, pb.Direction_DIRECTION_TO_NODE, token); err != nil {
		return err
	}
	return t.awaitDelivery(ctx, d, t.peer, token, send)
}

// awaitDelivery waits for a message with the token, which must be of the kind that the plan asks for.
func (t *trial) awaitDelivery(
	ctx context.Context,
	d *deadline,
	at *pb.NodeState,
	token string,
	resend func() error,
) error {
	query, kind := t.window(at), "on a channel"
	query.Type, query.Contains = "delivered", token
	if t.Direct {
		kind = "in a direct message"
	}
	return t.awaitAir(ctx, d, at.GetName()+" receives the token "+kind, func() (bool, error) {
		page, err := t.wb.Recorder.Messages(ctx, query)
		for _, m := range page.GetMessages() {
			if (m.GetChannel() == "") == t.Direct {
				if !m.GetHopsUnknown() {
					t.Hops = new(m.GetHops())
				}
				return true, nil
			}
		}
		return false, err
	}, resend)
}
