package main

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/cmd/internal/daemon"
	"github.com/meshbenchd/meshbench/internal/devices"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server"
	"github.com/meshbenchd/meshbench/transports/pty"
)

func serveCommand() *cli.Command {
	config := &server.Config{}
	return &cli.Command{
		Name:  "serve",
		Usage: "run a mesh, and print an address to point an app at",
		Flags: slices.Concat(specFlags(), endpointFlags(), servedCaptureFlags(), []cli.Flag{
			&cli.BoolFlag{Name: "fresh", Usage: "clear the state that the nodes have kept from earlier runs"},
			&cli.BoolFlag{Name: "json", Usage: "print the addresses as one line of JSON, once the nodes are served"},
		}, daemon.Flags(config, "grpc-listen", "If no daemon is running")),
		Action: withUsualDaemon(config, serve),
	}
}

func endpointFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{
			Name:        "node",
			DefaultText: "the first companion",
			Usage:       "serve the node `NAME`; give it again for more",
		},
		&cli.StringFlag{Name: "kind", Value: "tcp", Usage: "the `TRANSPORT`: tcp, serial, ble, ws or http"},
		&cli.StringSliceFlag{
			Name: "listen", DefaultText: "a free port on loopback",
			Usage: "for tcp, ws and http: listen at `ADDR`, one for each --node",
		},
		&cli.StringSliceFlag{
			Name: "allow-origin", DefaultText: "loopback only",
			Usage: "for ws and http: let pages of `ORIGIN`, such as https://app.example.org, use the node",
		},
		&cli.BoolFlag{Name: "mdns", Usage: "for tcp: announce the endpoint by mDNS, as Meshtastic radios do"},
		&cli.StringFlag{Name: "name", Usage: "for ble and ws: advertise as `NAME`"},
		&cli.StringFlag{Name: "adapter", Usage: "for ble: use the adapter `HCI`"},
		&cli.StringFlag{
			Name: "pairing", DefaultText: "passkey for Meshtastic, else off",
			Usage: "for ble: the `MODE` off, just_works, numeric or passkey",
		},
	}
}

func endpointsOf(cmd *cli.Command) (requests []*pb.ServeRequest, err error) {
	kind, err := codec.ParseWord[pb.EndpointKind](cmd.String("kind"))
	if err != nil {
		return nil, fmt.Errorf("--kind: %w", err)
	}
	names, addrs := cmd.StringSlice("node"), cmd.StringSlice("listen")
	if len(names) == 0 {
		names = []string{""}
	}
	if len(addrs) > 0 && len(addrs) != len(names) {
		return nil, apierr.Invalid.Errorf("give one --listen for each --node, or none")
	}
	for i, name := range names {
		req := &pb.ServeRequest{
			Node: name, Kind: kind, Mdns: cmd.Bool("mdns"), AllowOrigins: cmd.StringSlice("allow-origin"),
			Name: cmd.String("name"), Adapter: cmd.String("adapter"), Pairing: cmd.String("pairing"),
		}
		if len(addrs) > 0 {
			req.Listen = addrs[i]
		}
		requests = append(requests, req)
	}
	return requests, nil
}

func serve(ctx context.Context, cmd *cli.Command, daemon *meshbench.Workbench) error {
	if _, err := arguments(cmd, 0, 0); err != nil {
		return err
	}
	requests, err := endpointsOf(cmd)
	if err != nil {
		return err
	}
	capture, err := servedCapture(ctx, cmd, requests[0].GetNode())
	if err != nil {
		return err
	}
	spec, err := specOf(ctx, cmd, daemon)
	if err != nil {
		return err
	}
	// A fixture that waits for its app is a scenario, which must start the same each time.
	waitsForApp := spec.GetDefinition().GetWaitAttach() || spec.GetDefinition().GetWaitReady()
	spec.Live, spec.KeepState, spec.Fresh = true, !waitsForApp, cmd.Bool("fresh")
	spec.StateKey = stateKey(cmd.String("fixture"), spec.GetDefinition().GetName())
	var bar progress
	wb, err := daemon.Open(ctx, meshbench.Spec(spec), meshbench.Progress(func(started, total int) {
		if started < total {
			bar.update("%s: %d of %d nodes started", spec.GetDefinition().GetName(), started, total)
		}
	}))
	bar.clear()
	if err != nil {
		return err
	}
	defer wb.Close()
	if capture != nil {
		if _, err := wb.Load.PlayCapture(ctx, capture); err != nil {
			return err
		}
		remark("%s of the capture will play once the app is ready", count(len(capture.GetPackets()), "packet"))
	}
	if cmd.Bool("json") {
		return serveAndReport(ctx, wb, requests, printServing)
	}
	return holdOpen(ctx, wb, requests)
}

// stateKey is the path of a fixture that is only named after its file, since many projects have a mesh.yaml.
func stateKey(path, name string) string {
	abs, err := filepath.Abs(path)
	if info, missing := os.Stat(
		abs,
	); err != nil || missing != nil || info.IsDir() ||
		strings.TrimSuffix(filepath.Base(abs), filepath.Ext(abs)) != name {
		return ""
	}
	return abs
}

// holdOpen serves nodes, says where, and reports what apps do until it is interrupted.
func holdOpen(ctx context.Context, wb *meshbench.Workbench, requests []*pb.ServeRequest) error {
	return serveAndReport(ctx, wb, requests, printBanner)
}

// announcer says where nodes are served.
type announcer func(context.Context, *meshbench.Workbench, []*pb.Endpoint) error

func serveAndReport(
	ctx context.Context, wb *meshbench.Workbench, requests []*pb.ServeRequest, announce announcer,
) error {
	var endpoints []*pb.Endpoint
	for _, req := range requests {
		endpoint, err := wb.Bench.Serve(ctx, req)
		if err != nil {
			return err
		}
		endpoints = append(endpoints, endpoint)
	}
	recent, err := wb.Recorder.Events(ctx, &pb.Query{Max: 1})
	if err != nil {
		return err
	}
	if err := announce(ctx, wb, endpoints); err != nil {
		return err
	}
	tail := &pb.Query{Kinds: []pb.RecordKind{pb.RecordKind_RECORD_KIND_EVENT}}
	for _, last := range recent.GetEvents() {
		tail.After = new(last.GetCursor())
	}
	for record, err := range wb.Records(ctx, tail) {
		if err != nil && ctx.Err() == nil {
			remark("warning: events can no longer be shown: %v", err) // the mesh goes on
		}
		if e := record.GetEvent(); e != nil {
			words := strings.Fields(e.GetNode() + " " + e.GetType() + " " + e.GetText())
			remark("%s  %s", e.GetWall().AsTime().Local().Format(time.TimeOnly), strings.Join(words, " "))
		}
	}
	if err := wb.Wait(ctx); ctx.Err() == nil {
		return cmp.Or(err, apierr.Unavailable.Errorf("the session was ended from outside, or its daemon has stopped"))
	}
	return nil
}

// printServing prints one line, so that a script can read it while the command goes on. It holds no token.
func printServing(ctx context.Context, wb *meshbench.Workbench, endpoints []*pb.Endpoint) error {
	about, err := wb.Describe(ctx)
	if err != nil {
		return err
	}
	status, err := wb.Bench.Status(ctx, &pb.StatusRequest{})
	if err != nil {
		return err
	}
	printWarnings(about.GetWarnings())
	line, err := codec.Marshal(&pb.Serving{
		Session: about.GetId(), Endpoints: endpoints, Http: status.GetHttp(),
		DevicesScript: devicesScript(status, endpoints[0]),
	})
	if err == nil {
		_, err = fmt.Printf("%s\n", line)
	}
	return err
}

// devicesScript returns the URL of the script that gives a page the endpoint as a device, or "".
func devicesScript(status *pb.StatusResponse, e *pb.Endpoint) string {
	if status.GetHttp() == "" || e.GetKind() != pb.EndpointKind_ENDPOINT_KIND_WS {
		return ""
	}
	return status.GetHttp() + devices.ScriptPath
}

func printBanner(ctx context.Context, wb *meshbench.Workbench, endpoints []*pb.Endpoint) error {
	about, err := wb.Describe(ctx)
	if err != nil {
		return err
	}
	nodes, err := wb.Nodes(ctx)
	if err != nil {
		return err
	}
	status, err := wb.Bench.Status(ctx, &pb.StatusRequest{})
	if err != nil {
		return err
	}
	printWarnings(about.GetWarnings())
	lines := []string{
		fmt.Sprintf("%s: %s, seed %d", about.GetFixture(), count(about.GetNodes(), "node"), about.GetSeed()),
		"",
	}
	for _, e := range endpoints {
		lines = append(lines, fmt.Sprintf("%s  %s", codec.Word(e.GetKind()), e.GetAddr()), "node "+e.GetNode())
	}
	lines = append(lines, "")
	lines = append(lines, describeKinds(nodes, about.GetBuilds())...)
	if about.GetResumed() && about.GetStateDir() != "" {
		lines = append(lines, "The nodes have kept their state from the last run, as hardware does; --fresh clears it.")
	} else if about.GetStateDir() != "" {
		lines = append(lines, "The nodes start fresh, and keep their state for the next run, as hardware does.")
	}
	if e := endpoints[0]; e.GetKind() == pb.EndpointKind_ENDPOINT_KIND_SERIAL {
		lines = append(
			lines,
			"For a Python app that sets DTR, as PyPI meshcore does: export PYTHONPATH="+pty.PythonPath(e.GetAddr()),
		)
	}
	if script := devicesScript(status, endpoints[0]); script != "" {
		lines = append(lines, `For navigator.serial and navigator.bluetooth, add: <script src="`+script+`"></script>`)
	}
	switch {
	case status.GetHttp() == "":
	case isTerminal(os.Stdout):
		lines = append(lines, "Watch it at "+pageLink(status))
	default: // a log is no place for the token
		lines = append(lines, "Watch it at "+status.GetHttp()+", which `meshctl ui` opens signed in.")
	}
	say("%s\n\nPoint your client at the address. Ctrl-C to stop.", strings.Join(lines, "\n"))
	return nil
}

// pageLink returns the link that opens the page signed in.
func pageLink(status *pb.StatusResponse) string {
	return status.GetHttp() + "/?token=" + url.QueryEscape(status.GetToken())
}
