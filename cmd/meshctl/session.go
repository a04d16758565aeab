package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v3"
	"google.golang.org/protobuf/types/known/durationpb"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// inSession is a command that acts on a running session, with from least to most arguments.
func inSession(name, argsUsage, usage string, least, most int, do action, flags ...cli.Flag) *cli.Command {
	return &cli.Command{
		Name: name, ArgsUsage: argsUsage, Usage: usage, Flags: append(flags, sessionFlag(), jsonFlag()),
		Action: withDaemon(func(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
			if _, err := arguments(cmd, least, most); err != nil {
				return err
			}
			return do(ctx, cmd, wb)
		}),
	}
}

func sessionCommands() []*cli.Command {
	return []*cli.Command{
		inSession("status", "", "show the daemon and its sessions", 0, 0, status),
		inSession("nodes", "[NODE]", "list the nodes", 0, 1, listNodes),
		inSession("drop", "[NODE]", "take an endpoint away with its client, as an unplugged cable does", 0, 1, drop,
			&cli.StringFlag{Name: "node", Usage: "the node's `NAME`, in place of the argument"}),
		inSession("power", "NODE on|off|cycle", "switch a node on or off, or restart it", 2, 2, power),
		inSession("advance", "DURATION", "run the mesh for a span of simulated time", 1, 1, advance),
		inSession("clock", "paused|fast|SPEED", "pause the clock, let it run free, or pace it: 1 is real time", 1, 1, clock),
	}
}

func status(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	reply, err := wb.Bench.Status(ctx, &pb.StatusRequest{})
	if err != nil {
		return err
	}
	return show(cmd, reply, func() {
		say("meshbenchd %s at %s", reply.GetVersion(), reply.GetAddr())
		if reply.GetHttp() != "" {
			say("REST, metrics and the page at %s", reply.GetHttp())
		}
		if len(reply.GetSessions()) == 0 {
			say("\nNo session is running.")
			return
		}
		say("")
		t := newTable("SESSION", "FIXTURE", "SEED", "FIRMWARE", "NODES", "TIME", "CLOCK", "ENDPOINTS")
		for _, s := range reply.GetSessions() {
			var endpoints []string
			for _, e := range s.GetEndpoints() {
				endpoints = append(endpoints, e.GetNode()+" "+describeEndpoint(e))
			}
			t.row(
				s.GetId(),
				s.GetFixture(),
				s.GetSeed(),
				s.GetFirmware(),
				s.GetNodes(),
				s.GetNow().AsDuration().Round(time.Second),
				describePacing(s.GetPacing()),
				strings.Join(endpoints, ", "),
			)
		}
		t.Flush()
		for _, s := range reply.GetSessions() {
			if s.GetReplayOf() != "" {
				say("%s is a replay of %s, up to %v.", s.GetId(), s.GetReplayOf(), s.GetDuration().AsDuration())
			}
			printWarnings(s.GetWarnings())
			if s.GetRecordingError() != "" {
				remark("warning: the recording of %s is incomplete: %s", s.GetId(), s.GetRecordingError())
			}
		}
	})
}

func describePacing(p *pb.Pacing) string {
	switch {
	case p.GetClock() != pb.Clock_CLOCK_PACED:
		return codec.Word(p.GetClock())
	case p.GetSpeed() == 1:
		return "real time"
	}
	return fmt.Sprintf("%gx", p.GetSpeed())
}

func describeEndpoint(e *pb.Endpoint) string {
	switch {
	case e == nil:
		return ""
	case e.GetAttached():
		return fmt.Sprintf("%s %s (client attached)", codec.Word(e.GetKind()), e.GetAddr())
	}
	return fmt.Sprintf("%s %s (no client)", codec.Word(e.GetKind()), e.GetAddr())
}

func listNodes(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	reply, err := wb.Bench.Nodes(ctx, &pb.NodesRequest{Node: cmd.Args().First()})
	if err != nil {
		return err
	}
	return show(cmd, reply, func() {
		t := newTable("NAME", "ROLE", "KIND", "STATE", identityColumn(reply.GetNodes()), "SENT", "RECEIVED", "ENDPOINT")
		for _, n := range reply.GetNodes() {
			key := n.GetPublicKey()
			identity := cmp.Or(n.GetId(), key[:min(len(key), 12)], "-")
			t.row(n.GetName(), codec.Word(n.GetRole()), cmp.Or(codec.Word(n.GetKind()), "-"), describePower(n), identity,
				n.GetTransmissions(), n.GetReceptions(), describeEndpoint(n.GetEndpoint()))
		}
		t.Flush()
		printStacks(reply.GetNodes())
		for _, n := range reply.GetNodes() {
			if n.GetFailure() != "" {
				remark("warning: %s has stopped: %s", n.GetName(), n.GetFailure())
			}
		}
	})
}

func printStacks(all []*pb.NodeState) {
	if !slices.ContainsFunc(all, func(n *pb.NodeState) bool { return len(n.GetStacks()) > 0 }) {
		return
	}
	say("")
	t := newTable("BOARD", "STACK HEADROOM, IN BYTES")
	for _, n := range all {
		var tasks []string
		for _, s := range n.GetStacks() {
			tasks = append(tasks, fmt.Sprintf("%s %d", s.GetTask(), s.GetHeadroomBytes()))
		}
		if len(tasks) > 0 {
			t.row(n.GetName(), strings.Join(tasks, ", "))
		}
	}
	t.Flush()
}

// identityColumn is headed by what apps know the nodes by: their numbers if they have any, and else their keys.
func identityColumn(all []*pb.NodeState) string {
	if slices.ContainsFunc(all, func(n *pb.NodeState) bool { return n.GetId() != "" }) {
		return "ID"
	}
	return "KEY"
}

func describePower(n *pb.NodeState) string {
	switch {
	case n.GetFailure() != "":
		return "failed"
	case n.GetPowered():
		return "on"
	}
	return "off"
}

func drop(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	reply, err := wb.Bench.Drop(ctx, &pb.DropRequest{Node: cmp.Or(cmd.Args().First(), cmd.String("node"))})
	if err != nil {
		return err
	}
	return show(cmd, reply, func() {
		say("Dropped %s. `meshctl call bench.serve` serves again at the same address.", count(reply.GetDropped(), "endpoint"))
	})
}

func power(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	state, err := codec.ParseWord[pb.PowerState](cmd.Args().Get(1))
	if err != nil {
		return err
	}
	reply, err := wb.Bench.Power(ctx, &pb.PowerRequest{Node: cmd.Args().First(), State: state})
	if err != nil {
		return err
	}
	return show(cmd, reply, func() { say("%s is %s.", reply.GetName(), describePower(reply)) })
}

func advance(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	d, err := codec.ParseDuration(cmd.Args().First())
	if err != nil {
		return err
	}
	reply, err := wb.Bench.Advance(ctx, &pb.AdvanceRequest{Duration: durationpb.New(d)})
	if err != nil {
		return err
	}
	return show(cmd, reply, func() { say("The clock is at %v.", reply.GetNow().AsDuration().Round(time.Millisecond)) })
}

func clock(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	req, word := &pb.PaceRequest{}, cmd.Args().First()
	var notSpeed, notWord error
	req.Speed, notSpeed = strconv.ParseFloat(strings.TrimSuffix(word, "x"), 64)
	if notSpeed != nil {
		req.Clock, notWord = codec.ParseWord[pb.Clock](word)
	}
	if notSpeed == nil && req.Speed == 0 {
		req.Clock = pb.Clock_CLOCK_PAUSED
	}
	if notWord != nil {
		return apierr.Invalid.Errorf("%q is neither paused, fast nor a speed such as 1 or 10", word)
	}
	reply, err := wb.Bench.Pace(ctx, req)
	if err != nil {
		return err
	}
	return show(cmd, reply, func() { say("The clock is now: %s.", describePacing(reply.GetPacing())) })
}
