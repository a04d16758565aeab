package roster

import (
	"cmp"
	"time"

	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/session/clock"
)

// This file applies the API's requests to the nodes that they name.

// defaultTimeout leaves time for a reply from across the mesh, as to a login.
const defaultTimeout = time.Minute

// Power switches a simulated node.
func (r *Roster) Power(req *pb.PowerRequest) (*Node, error) {
	n, err := r.Find(req.GetNode())
	if err == nil && req.GetState() != pb.PowerState_POWER_STATE_OFF {
		err = n.checkUncut()
	}
	if err != nil {
		return nil, err
	}
	switch req.GetState() {
	case pb.PowerState_POWER_STATE_ON:
		return n, n.SwitchOn()
	case pb.PowerState_POWER_STATE_OFF:
		n.SwitchOff()
		return n, nil
	case pb.PowerState_POWER_STATE_CYCLE:
		return n, n.Restart(Restart{Why: "its power was cycled"})
	}
	return nil, apierr.Invalid.Errorf("say which state: on, off or cycle")
}

// Wipe gives the named node, or every one, blank flash and provisions it again.
func (r *Roster) Wipe(req *pb.WipeRequest) (*pb.WipeResponse, error) {
	chosen, err := r.FindOrAll(req.GetNode())
	if err != nil {
		return nil, err
	}
	reply := &pb.WipeResponse{}
	for _, n := range chosen {
		wiped, err := n.Wipe()
		if err != nil {
			return nil, err
		}
		if wiped {
			reply.Wiped++
		}
	}
	return reply, nil
}

// RemoveNode takes a node out of the session.
func (r *Roster) RemoveNode(req *pb.RemoveNodeRequest) (*pb.RemoveNodeResponse, error) {
	n, err := r.Find(req.GetNode())
	if err != nil {
		return nil, err
	}
	n.Remove()
	return &pb.RemoveNodeResponse{}, nil
}

// MoveNode puts a node at another place.
func (r *Roster) MoveNode(req *pb.MoveNodeRequest) (*Node, error) {
	n, err := r.Find(req.GetNode())
	if err != nil {
		return nil, err
	}
	if req.GetLat() == 0 && req.GetLon() == 0 {
		return nil, apierr.Invalid.Errorf("give lat and lon: they are 0, 0")
	}
	return n, n.Move(req.GetLat(), req.GetLon(), req.HeightM)
}

// SetReadings changes what a node measures.
func (r *Roster) SetReadings(req *pb.SetReadingsRequest) (*Node, error) {
	n, err := r.Find(req.GetNode())
	if err != nil {
		return nil, err
	}
	return n, n.SetReadings(req.GetReadings())
}

// Type runs a line on a node's console.
func (r *Roster) Type(req *pb.TypeRequest, done func(*pb.TypeResponse, error)) {
	n, err := r.FindReady(req.GetNode())
	timeout := cmp.Or(req.GetTimeout().AsDuration(), defaultTimeout)
	if err = cmp.Or(err, clock.CheckSpan("timeout", r.World.Now(), timeout)); err != nil {
		done(nil, err)
		return
	}
	n.driver.Type(req.GetCommand(), timeout, func(reply string, err error) {
		done(&pb.TypeResponse{Reply: text.Valid(reply)}, err)
	})
}

// Send has a node send a message.
func (r *Roster) Send(req *pb.SendRequest, done func(*pb.SendResponse, error)) {
	n, err := r.FindReady(req.GetNode())
	if err == nil && req.GetTo() != "" && req.GetChannel() != "" {
		err = apierr.Invalid.Errorf("a message goes to a node or on a channel, not both")
	}
	if err != nil {
		done(nil, err)
		return
	}
	message := nodes.Outgoing{
		To: req.GetTo(), Channel: req.GetChannel(), Text: req.GetText(), ClockOffset: req.GetClockOffset().AsDuration(),
	}
	n.driver.Send(message, func(key string, err error) { done(&pb.SendResponse{Id: r.Tally.ID(key)}, err) })
}
