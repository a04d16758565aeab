package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v3"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server"
)

func hostCommands() []*cli.Command {
	return []*cli.Command{
		onHost("doctor", "", "check this machine, and print the fix for each problem", 0, 0, doctor),
		onHost("ports", "", "list serial ports, and mark the likely radios", 0, 0, listPorts),
		attachCommand(),
		inSession("detach", "[NODE]", "take a real radio out of its session, and free its port", 0, 1, detach),
		bleCommand(),
	}
}

// onHost is a command that needs no session, with from least to most arguments.
func onHost(name, argsUsage, usage string, least, most int, do action, flags ...cli.Flag) *cli.Command {
	return &cli.Command{
		Name: name, ArgsUsage: argsUsage, Usage: usage, Flags: append(flags, jsonFlag()),
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if _, err := arguments(cmd, least, most); err != nil {
				return err
			}
			return withAnyDaemon(do)(ctx, cmd)
		},
	}
}

func doctor(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	reply, err := wb.Host.Doctor(ctx, &pb.DoctorRequest{})
	if err != nil {
		return err
	}
	return conclude(cmd, reply, reply.GetPassed(), func() { printFindings(reply.GetFindings()) })
}

func printFindings(findings []*pb.Finding) {
	t := newTable()
	for _, f := range findings {
		t.row(strings.ToUpper(codec.Word(f.GetVerdict())), f.GetGroup(), f.GetName(), f.GetDetail())
		if f.GetFix() != "" {
			t.row("", "", "", "fix: "+f.GetFix())
		}
	}
	t.Flush()
}

func listPorts(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	reply, err := wb.Host.Ports(ctx, &pb.PortsRequest{})
	if err != nil {
		return err
	}
	return show(cmd, reply, func() {
		t := newTable("PORT", "RADIO", "USB", "DESCRIPTION")
		for _, p := range reply.GetPorts() {
			t.row(p.GetPath(), wordIf(p.GetLikelyRadio(), "likely"), p.GetUsbId(), p.GetDescription())
		}
		t.Flush()
		for _, p := range reply.GetPorts() {
			if p.GetLikelyRadio() && p.GetProblem() != "" {
				remark("warning: %s", p.GetProblem())
			}
		}
	})
}

func wordIf(holds bool, word string) string {
	if holds {
		return word
	}
	return ""
}

func attachCommand() *cli.Command {
	return &cli.Command{
		Name:      "attach",
		ArgsUsage: "PORT|HOST:PORT",
		Usage:     "add a real radio to the running session, or else serve it by itself",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "node", Value: "Radio", Usage: "the radio's `NAME` in the session"},
			&cli.StringFlag{Name: "role", Value: "companion", Usage: "its `ROLE`: companion, repeater, room or sensor"},
			&cli.Uint32Flag{Name: "baud", Value: 115200, Usage: "the serial port's `RATE`"},
			&cli.StringFlag{Name: "hub", Usage: "the `LOCATION` of the USB hub that powers it, as uhubctl lists it"},
			&cli.Uint32Flag{Name: "hub-port", HideDefault: true, Usage: "its `PORT` on that hub"},
			&cli.StringFlag{
				Name:        "protocol",
				DefaultText: "the session's, or meshcore",
				Usage:       "the `PROTOCOL` that it speaks: meshcore or meshtastic",
			},
			&cli.StringFlag{
				Name:  "kind",
				Value: "tcp",
				Usage: "with no session running: serve it over `TRANSPORT` tcp, serial, ble, ws or http",
			},
			&cli.StringFlag{
				Name:        "listen",
				DefaultText: "a free port on loopback",
				Usage:       "with no session running: listen at `ADDR`",
			},
			sessionFlag(),
			jsonFlag(),
		},
		Action: withUsualDaemon(&server.Config{}, attach),
	}
}

func attach(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	req, err := attachRequestOf(cmd)
	if err != nil {
		return err
	}
	about, err := wb.Describe(ctx)
	switch protocol := cmd.String("protocol"); {
	case errors.Is(err, meshbench.ErrState):
		return serveRadio(ctx, cmd, wb, req)
	case err != nil:
		return err
	case protocol != "" && protocol != about.GetProtocol():
		return apierr.Invalid.Errorf(
			"the running session is %s, and a %s radio needs one of its own protocol",
			about.GetProtocol(),
			protocol,
		)
	case cmd.IsSet("kind") || cmd.IsSet("listen"):
		return apierr.Invalid.Errorf(
			"--kind and --listen are for a radio by itself; in the running session, attach it and then use `meshctl call bench.serve`",
		)
	}
	node, err := wb.Host.Attach(ctx, req)
	if err != nil {
		return err
	}
	return show(cmd, node, func() { say("%s", describeRadio(node)) })
}

func describeRadio(node *pb.NodeState) string {
	return fmt.Sprintf("%s is attached: firmware %s, key %.12s", node.GetName(), node.GetFirmware(), node.GetPublicKey())
}

func attachRequestOf(cmd *cli.Command) (*pb.AttachRequest, error) {
	args, err := arguments(cmd, 1, 1)
	if err != nil {
		return nil, err
	}
	req := &pb.AttachRequest{
		Node:    cmd.String("node"),
		Baud:    cmd.Uint32("baud"),
		Hub:     cmd.String("hub"),
		HubPort: cmd.Uint32("hub-port"),
	}
	if req.Role, err = codec.ParseWord[pb.Role](cmd.String("role")); err != nil {
		return nil, fmt.Errorf("--role: %w", err)
	}
	switch place := args[0]; {
	case strings.Contains(place, "/"):
		req.Port, err = filepath.Abs(place)
	case !strings.Contains(place, `\`) && strings.ContainsAny(place, ".:"):
		req.Addr = place
	default: // such as COM3
		req.Port = place
	}
	return req, err
}

// serveRadio runs a session that has only the radio, until it is interrupted.
func serveRadio(ctx context.Context, cmd *cli.Command, daemon *meshbench.Workbench, req *pb.AttachRequest) error {
	kind, err := codec.ParseWord[pb.EndpointKind](cmd.String("kind"))
	if err != nil {
		return fmt.Errorf("--kind: %w", err)
	}
	wb, err := daemon.Open(
		ctx,
		meshbench.Live(),
		meshbench.Definition(&pb.Fixture{Name: "desk", Protocol: cmd.String("protocol")}),
	)
	if err != nil {
		return err
	}
	defer wb.Close()
	node, err := wb.Host.Attach(ctx, req)
	if err != nil {
		return err
	}
	remark("%s", describeRadio(node))
	return holdOpen(ctx, wb, []*pb.ServeRequest{{Node: node.GetName(), Kind: kind, Listen: cmd.String("listen")}})
}

func detach(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	reply, err := wb.Host.Detach(ctx, &pb.DetachRequest{Node: cmd.Args().First()})
	if err != nil {
		return err
	}
	return show(cmd, reply, func() { say("%s is detached", reply.GetNode()) })
}
