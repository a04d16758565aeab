package main

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func captureCommand() *cli.Command {
	return &cli.Command{Name: "capture", Usage: "record and read HCI traffic as btsnoop", Commands: []*cli.Command{
		onHost(
			"start",
			"[FILE]",
			"capture every adapter's traffic; with no daemon running, until Ctrl-C",
			0,
			1,
			startCapture,
		),
		onHost("stop", "", "stop the capture, and sum it up", 0, 0, stopCapture),
		onHost("read", "FILE", "sum up a capture from btmon or from an Android phone", 1, 1, readCapture,
			&cli.StringFlag{Name: "adapter", Usage: "only the packets of `HCI`"},
			&cli.Uint32Flag{Name: "max", HideDefault: true, Usage: "list `N` packets too"},
			&cli.Uint32Flag{Name: "skip", HideDefault: true, Usage: "start the list after `N` packets"}),
	}}
}

func startCapture(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) (err error) {
	req := &pb.BleStartCaptureRequest{}
	if cmd.Args().Present() {
		if req.Path, err = filepath.Abs(cmd.Args().First()); err != nil {
			return err
		}
	}
	staying := daemonRunning(ctx)
	reply, err := wb.Host.BleStartCapture(ctx, req)
	if err != nil {
		return err
	}
	if staying {
		return show(cmd, reply, func() { say("capturing to %s until `meshctl ble capture stop`", reply.GetPath()) })
	}
	remark("capturing to %s; Ctrl-C to stop", reply.GetPath())
	<-ctx.Done()
	return stopCapture(context.WithoutCancel(ctx), cmd, wb)
}

func stopCapture(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	reply, err := wb.Host.BleStopCapture(ctx, &pb.BleStopCaptureRequest{})
	if err != nil {
		return err
	}
	return show(cmd, reply, func() { printCapture(reply) })
}

func readCapture(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	path, err := filepath.Abs(cmd.Args().First())
	if err != nil {
		return err
	}
	reply, err := wb.Host.BleReadCapture(
		ctx,
		&pb.BleReadCaptureRequest{
			Path:    path,
			Adapter: cmd.String("adapter"),
			Max:     cmd.Uint32("max"),
			Skip:    cmd.Uint32("skip"),
		},
	)
	if err != nil {
		return err
	}
	return show(cmd, reply, func() { printCapture(reply) })
}

func printCapture(c *pb.BleCapture) {
	say("%s: %s in %v", c.GetPath(), count(c.GetTotal(), "packet"), c.GetDuration().AsDuration().Round(time.Millisecond))
	if len(c.GetPeers()) > 0 {
		say("connections with %s, at MTU %d", strings.Join(c.GetPeers(), ", "), cmp.Or(c.GetMtu(), 23))
	}
	say("")
	t, names := newTable("COUNT", "PACKET"), c.GetNames()
	for _, name := range slices.SortedFunc(maps.Keys(names), func(a, b string) int { return cmp.Or(cmp.Compare(names[b], names[a]), cmp.Compare(a, b)) }) {
		t.row(names[name], name)
	}
	t.Flush()
	if len(c.GetPackets()) > 0 {
		say("")
		t = newTable("NO", "TIME", "ADAPTER", "WAY", "PACKET", "BYTES")
	}
	for _, p := range c.GetPackets() {
		t.row(
			p.GetNumber(),
			p.GetTime().AsTime().Local().Format("15:04:05.000"),
			p.GetAdapter(),
			cmp.Or(wordIf(p.GetSent(), "out"), "in"),
			p.GetName(),
			p.GetHex(),
		)
	}
	t.Flush()
	if c.GetTruncated() {
		remark("warning: the file ends inside a packet")
	}
}
