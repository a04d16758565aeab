package e2e

import (
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// offFor is how long a power cut lasts, in simulated time.
const offFor = 2 * time.Second

// answerSuffix makes the token for the way back, in a loop that goes both ways.
const answerSuffix = "-R"

// recovery cuts the power. The peer sends a message as soon as it is back, which the node has to keep for the app.
// The app must return by itself, show that message, and be able to answer it.
func (t *trial) recovery(ctx context.Context) error {
	cut := t.cutPower
	if onRealAir(t.node) {
		cut = t.cycleHub
	}
	if err := cut(ctx); err != nil {
		return err
	}
	t.step("the power is back")
	t.stimulated = time.Now()
	d := t.within(relayedDeadline)
	if err := t.toNode(ctx, d); err != nil {
		return err
	}
	if err := t.awaitApp(ctx, d); err != nil {
		return err
	}
	if err := t.toApp(ctx, d, Messages); err != nil {
		return err
	}
	return t.fromApp(ctx, t.Token+answerSuffix)
}

// cutPower is for the app's node, with its endpoint, and for the next node toward the peer. The faults end by
// themselves, so no node stays off if the run is killed.
func (t *trial) cutPower(ctx context.Context) error {
	next := t.peer.GetName()
	if len(t.relays) > 0 {
		next = t.relays[0]
	}
	for _, name := range []string{t.node.GetName(), next} {
		t.step("%s loses power", name)
		cut := &pb.Fault{
			Node:     name,
			Duration: durationpb.New(offFor),
			Kind:     &pb.Fault_PowerCut{PowerCut: &pb.PowerCutFault{}},
		}
		if _, err := t.wb.Bench.Fault(ctx, cut); err != nil {
			return err
		}
	}
	return t.wb.Advance(ctx, offFor+meshbench.Step)
}

func (t *trial) cycleHub(ctx context.Context) error {
	t.step("%s loses power", t.node.GetName())
	err := t.wb.Node(t.node.GetName()).Restart(ctx)
	if errors.Is(err, meshbench.ErrState) {
		return NotApplicable(err.Error())
	}
	return err
}
