package meshbench

import (
	"context"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Step is the unit of Console.Ask's wait.
const Step = 10 * time.Millisecond

// Node is one node of a session.
type Node struct {
	Name string
	wb   *Workbench
}

// Node returns the node with that name. Whether there is one shows at the first call.
func (wb *Workbench) Node(name string) Node { return Node{name, wb} }

// State returns the node as it is now.
func (n Node) State(ctx context.Context) (*pb.NodeState, error) {
	reply, err := n.wb.Bench.Nodes(ctx, &pb.NodesRequest{Node: n.Name})
	if err != nil {
		return nil, err
	}
	return reply.GetNodes()[0], nil
}

// Serve offers the node to an app over TCP, and returns the host and port to dial.
// Unless the session was told how to run, its clock now follows the wall clock.
func (n Node) Serve(ctx context.Context) (string, error) {
	return n.serve(ctx, pb.EndpointKind_ENDPOINT_KIND_TCP)
}

// ServeSerial is Serve for an app that opens a serial port, and returns its path.
func (n Node) ServeSerial(ctx context.Context) (string, error) {
	return n.serve(ctx, pb.EndpointKind_ENDPOINT_KIND_SERIAL)
}

func (n Node) serve(ctx context.Context, kind pb.EndpointKind) (string, error) {
	endpoint, err := n.wb.Bench.Serve(ctx, &pb.ServeRequest{Node: n.Name, Kind: kind})
	return endpoint.GetAddr(), err
}

// Drop takes the node's endpoint away with its client. Serving it again gives the same address.
func (n Node) Drop(ctx context.Context) error {
	_, err := n.wb.Bench.Drop(ctx, &pb.DropRequest{Node: n.Name})
	return err
}

// Send sends a direct message from this node to another.
func (n Node) Send(ctx context.Context, to, text string) error {
	_, err := n.wb.Console.Send(ctx, &pb.SendRequest{Node: n.Name, To: to, Text: text})
	return err
}

// Post sends a message on a channel, or on the first one for "".
func (n Node) Post(ctx context.Context, channel, text string) error {
	_, err := n.wb.Console.Send(ctx, &pb.SendRequest{Node: n.Name, Channel: channel, Text: text})
	return err
}

// Messages lists the messages that have reached the node, whether or not they have met a wait.
func (n Node) Messages(ctx context.Context) ([]*pb.Message, error) {
	reply, err := n.wb.Console.Messages(ctx, &pb.MessagesRequest{Node: n.Name})
	return reply.GetMessages(), err
}

// Await runs the mesh until a message with that text has reached the node, and returns it. It may have come
// already, but a message meets one wait only. If none comes within limit of simulated time, the error is
// ErrTimeout and tells the message's journey.
func (n Node) Await(ctx context.Context, text string, limit time.Duration) (*pb.Message, error) {
	req := &pb.AdvanceRequest{Duration: durationpb.New(limit), Until: Arrived(text, n.Name)}
	reply, err := n.wb.Bench.Advance(ctx, req)
	if err == nil && reply.GetMessage() == nil {
		err = apierr.State.Errorf("%s has acknowledged the message, but does not report what it gets", n.Name)
	}
	return reply.GetMessage(), err
}

// PowerOn switches the node on.
func (n Node) PowerOn(ctx context.Context) error { return n.power(ctx, pb.PowerState_POWER_STATE_ON) }

// PowerOff switches the node off. Its flash is kept.
func (n Node) PowerOff(ctx context.Context) error { return n.power(ctx, pb.PowerState_POWER_STATE_OFF) }

// Restart cycles the node's power.
func (n Node) Restart(ctx context.Context) error {
	return n.power(ctx, pb.PowerState_POWER_STATE_CYCLE)
}

func (n Node) power(ctx context.Context, state pb.PowerState) error {
	_, err := n.wb.Bench.Power(ctx, &pb.PowerRequest{Node: n.Name, State: state})
	return err
}

// Move puts the node elsewhere, in a session whose fixture has positions.
func (n Node) Move(ctx context.Context, lat, lon float64) error {
	_, err := n.wb.Bench.MoveNode(ctx, &pb.MoveNodeRequest{Node: n.Name, Lat: &lat, Lon: &lon})
	return err
}

// Remove takes the node out of the session.
func (n Node) Remove(ctx context.Context) error {
	_, err := n.wb.Bench.RemoveNode(ctx, &pb.RemoveNodeRequest{Node: n.Name})
	return err
}

// Console is a node's command line.
type Console struct {
	node Node
}

// Console returns the node's command line.
func (n Node) Console() Console { return Console{n} }

// Ask runs one line and returns the reply. It waits for that many steps of 10 ms of simulated time at most; 0 means a minute.
func (c Console) Ask(ctx context.Context, command string, steps int) (string, error) {
	reply, err := c.node.wb.Console.Type(
		ctx,
		&pb.TypeRequest{Node: c.node.Name, Command: command, Timeout: durationpb.New(time.Duration(steps) * Step)},
	)
	return reply.GetReply(), err
}
