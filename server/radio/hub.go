package radio

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/meshbenchd/meshbench/nodes/hardware"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/session"
	"github.com/meshbenchd/meshbench/server/session/clock"
	"github.com/meshbenchd/meshbench/server/session/roster"
)

// A power cycle leaves a radio off for offTime, and gives it bootTime to come back.
const offTime, bootTime = 2 * time.Second, 30 * time.Second

// hub is the port that powers a radio. Any goroutine may use it.
type hub struct {
	hardware.Hub
	name      string
	node      clock.Handle[*roster.Node]
	switching sync.Mutex
}

// Power switches a node. A real radio is switched at its USB hub, which takes seconds, and any other by an input.
func Power(ctx context.Context, s *session.Session, req *pb.PowerRequest) (*pb.NodeState, error) {
	h, err := session.Read(ctx, s, func(st *session.State) (*hub, error) {
		return session.Attached[radios](st)[st.Roster.Named(req.GetNode())], nil
	})
	switch {
	case err != nil:
		return nil, err
	case h == nil:
		return session.Submit[*pb.NodeState](ctx, s, &pb.Input{Input: &pb.Input_Power{Power: req}})
	}
	if err := h.set(req.GetState()); err != nil {
		return nil, err
	}
	return session.Await(ctx, s, func(st *session.State, done func(*pb.NodeState, error)) func() {
		n, err := st.Roster.Find(h.name)
		if err != nil {
			done(nil, err)
			return nil
		}
		return st.Until(bootTime, []event.Kind{event.Noted}, func(last bool) {
			if n.Life() == roster.On || req.GetState() == pb.PowerState_POWER_STATE_OFF {
				done(st.Links.Describe(n), nil)
			} else if last || !n.Away() {
				done(nil, fmt.Errorf("%s has power, but is not back: %w", h.name, n.Ready()))
			}
		})
	})
}

// set goes on to the end whoever gives up meanwhile, so that a cycle does not leave the radio off.
func (h *hub) set(state pb.PowerState) error {
	if h.Hub == (hardware.Hub{}) {
		return apierr.State.Errorf("%s is a real radio, and was attached without the USB hub and port "+
			"that switch it; attach it again with them", h.name)
	}
	h.switching.Lock()
	defer h.switching.Unlock()
	switch state {
	case pb.PowerState_POWER_STATE_OFF:
		return h.cut()
	case pb.PowerState_POWER_STATE_CYCLE:
		if err := h.cut(); err != nil {
			return err
		}
		time.Sleep(offTime)
	case pb.PowerState_POWER_STATE_ON:
	default:
		return apierr.Invalid.Errorf("say which state: on, off or cycle")
	}
	if err := h.Switch(context.Background(), true); err != nil {
		return err
	}
	h.node.Post((*roster.Node).Reconnect)
	return nil
}

// cut lets go of the port first, since Linux may not notice that a device has lost power.
func (h *hub) cut() error {
	idle, err := clock.Call(context.Background(), h.node, func(n *roster.Node) (<-chan struct{}, error) {
		n.SwitchOff()
		return n.Idle(), nil
	})
	if err != nil {
		return err
	}
	<-idle
	if err := h.Switch(context.Background(), false); err != nil {
		h.node.Post((*roster.Node).Reconnect)
		return err
	}
	return nil
}
