package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/urfave/cli/v3"
	"google.golang.org/protobuf/proto"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/files"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	// progressPoll is how often `load play --wait` asks how far the stream is.
	progressPoll = 100 * time.Millisecond
	// maxLoadFile is the most that is read of a dictionary or an event.
	maxLoadFile = 1 << 20
)

func loadCommands() []*cli.Command {
	node := func() []cli.Flag { return requestFlags(&pb.StopRequest{}) }
	dictionary := func() cli.Flag {
		return &cli.StringFlag{
			Name:      "dictionary",
			TakesFile: true,
			Usage:     "compress v2 with the zstd dictionary for ground events in `FILE`",
		}
	}
	return []*cli.Command{
		{
			Name:  "load",
			Usage: "feed a Meshtastic app made-up nodes, packets and streams, or a MeshCore node a capture",
			Commands: []*cli.Command{
				inSession("populate", "NODES", "add up to 5,000 made-up nodes to the app's node list", 1, 1, populate, node()...),
				injectCommand(),
				playCaptureCommand(),
				inSession(
					"play",
					"",
					"stream generated traffic or a recording to the app",
					0,
					0,
					play,
					append(requestFlags(&pb.PlayRequest{}),
						&cli.BoolFlag{Name: "wait", Usage: "wait until the stream has ended"})...),
				inSession("progress", "", "show how far the stream is, and its rate", 0, 0, loadProgress, node()...),
				inSession("stop", "", "end the stream, the squad and the CoT server", 0, 0, stopLoad, node()...),
			},
		},
		{Name: "tak", Usage: "run a TAK squad and a CoT server on a Meshtastic node", Commands: []*cli.Command{
			inSession("squad", "", "start a squad that reports positions and chats", 0, 0, squad,
				append(requestFlags(&pb.SquadRequest{}), dictionary())...),
			inSession("serve", "", "start a CoT server over TCP that bridges both ways", 0, 0, bridge,
				append(requestFlags(&pb.BridgeRequest{}), dictionary())...),
			inSession("send", "FILE", "send the CoT event in a file on air", 1, 1, sendCot, node()...),
		}},
	}
}

// injectCommand has a command for each kind of packet.
func injectCommand() *cli.Command {
	c := &cli.Command{Name: "inject", Usage: "hand the app one packet, and print its id"}
	request := &pb.InjectRequest{}
	for _, kind := range kindsOf(request) {
		fields := slices.Concat(flaggedFields(request.ProtoReflect().Descriptor()), flaggedFields(kind.Message()))
		inject := func(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
			req, params := &pb.InjectRequest{}, flagValues(cmd, fields)
			params["kind"] = kind.Name()
			if err := fromParams(params, req); err != nil {
				return err
			}
			return showInjected(cmd)(wb.Load.Inject(ctx, req))
		}
		c.Commands = append(c.Commands, inSession(flagName(kind), "", codec.Comment(kind.Message()), 0, 0, inject,
			fieldFlags(fields)...))
	}
	return c
}

// readLoadFile returns a file's contents, or nil for no path.
func readLoadFile(path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	data, err := files.Read(path, maxLoadFile)
	if err == nil && len(data) == 0 {
		err = apierr.Invalid.Errorf("%s is empty", path)
	}
	return data, err
}

func populate(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	req := &pb.PopulateRequest{}
	if err := fromParams(map[string]any{"node": cmd.String("node"), "nodes": cmd.Args().First()}, req); err != nil {
		return err
	}
	return showLoad(cmd)(wb.Load.Populate(ctx, req))
}

func play(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	req := &pb.PlayRequest{}
	if err := fromFlags(cmd, req); err != nil {
		return err
	}
	req.Recording = meshbench.Locate(req.GetRecording())
	if req.GetLoop() && cmd.Bool("wait") {
		return apierr.Invalid.Errorf("a stream that loops never ends; leave out --loop or --wait")
	}
	state, err := wb.Load.Play(ctx, req)
	if err != nil {
		return err
	}
	return followStream(ctx, cmd, wb, state)
}

// followStream shows a stream's state, which with --wait is that at its end.
func followStream(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench, state *pb.LoadState) (err error) {
	var shown progress
	for poll := time.Tick(progressPoll); err == nil && state.GetPlaying() && cmd.Bool("wait"); {
		shown.update("%s", streamLine(state))
		<-poll
		state, err = wb.Load.Progress(ctx, &pb.ProgressRequest{Node: state.GetNode()})
	}
	shown.clear()
	return showLoad(cmd)(state, err)
}

func loadProgress(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	return showLoad(cmd)(wb.Load.Progress(ctx, &pb.ProgressRequest{Node: cmd.String("node")}))
}

func stopLoad(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	return showLoad(cmd)(wb.Load.Stop(ctx, &pb.StopRequest{Node: cmd.String("node")}))
}

func squad(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) (err error) {
	req := &pb.SquadRequest{}
	if req.Dictionary, err = withDictionary(cmd, req); err != nil {
		return err
	}
	return showLoad(cmd)(wb.Load.Squad(ctx, req))
}

func bridge(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) (err error) {
	req := &pb.BridgeRequest{}
	if req.Dictionary, err = withDictionary(cmd, req); err != nil {
		return err
	}
	state, err := wb.Load.Bridge(ctx, req)
	if err != nil {
		return err
	}
	return show(cmd, state, func() { say("cot  %s", state.GetCotAddr()) })
}

// withDictionary fills a request from its flags, and returns the contents of --dictionary.
func withDictionary(cmd *cli.Command, request proto.Message) ([]byte, error) {
	if err := fromFlags(cmd, request); err != nil {
		return nil, err
	}
	return readLoadFile(cmd.String("dictionary"))
}

func sendCot(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	xml, err := readLoadFile(cmd.Args().First())
	if err != nil {
		return err
	}
	return showInjected(cmd)(wb.Load.SendCot(ctx, &pb.SendCotRequest{Node: cmd.String("node"), Xml: xml}))
}

func showInjected(cmd *cli.Command) func(*pb.InjectResponse, error) error {
	return func(reply *pb.InjectResponse, err error) error {
		if err != nil {
			return err
		}
		return show(cmd, reply, func() {
			for _, id := range reply.GetIds() {
				say("%d", id)
			}
			if reply.GetQueued() {
				remark("No app is listening, so it waits in the offline queue.")
			}
		})
	}
}

func showLoad(cmd *cli.Command) func(*pb.LoadState, error) error {
	return func(state *pb.LoadState, err error) error {
		if err != nil {
			return err
		}
		return show(cmd, state, func() {
			if state.GetCapture() {
				say("%s: %s", state.GetNode(), streamLine(state))
				return
			}
			t := newTable()
			t.row("node", state.GetNode()+", with "+count(state.GetNodes(), "made-up node"))
			if state.GetPacketsTotal() > 0 {
				t.row("stream", streamLine(state))
				t.row(
					"rate",
					fmt.Sprintf(
						"%.1f/s asked, %.1f/s achieved, %.1f/s by the wall clock",
						state.GetTargetRate(),
						state.GetAchievedRate(),
						state.GetWallRate(),
					),
				)
			}
			if state.GetSquad() > 0 {
				t.row("squad", count(state.GetSquad(), "member"))
			}
			if state.GetCotAddr() != "" {
				t.row(
					"cot",
					fmt.Sprintf("%s, %s, %d events out, %d in, %d refused", state.GetCotAddr(), count(state.GetCotClients(), "client"),
						state.GetCotEventsOut(), state.GetCotEventsIn(), state.GetCotRefused()),
				)
			}
			t.Flush()
		})
	}
}

func streamLine(state *pb.LoadState) string {
	doing := "playing"
	if !state.GetPlaying() {
		doing = "ended"
	} else if !state.GetListening() {
		doing = "waiting for an app"
	}
	if state.GetCapture() {
		return fmt.Sprintf("%s, %d of the capture's %d packets played", doing, state.GetPacketsSent(), state.GetPacketsTotal())
	}
	return fmt.Sprintf("%s, %d packets sent, %d in a pass", doing, state.GetPacketsSent(), state.GetPacketsTotal())
}
