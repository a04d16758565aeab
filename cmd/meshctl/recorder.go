package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func recorderCommands() []*cli.Command {
	return []*cli.Command{
		listing(
			"packets",
			"list what was on the air",
			packets,
			typeFlag("advert|ack"),
			receptionsFlag(),
			&cli.StringFlag{Name: "sender", Usage: "only those that the node `NAME` put on the air"},
			&cli.StringFlag{
				Name:  "outcome",
				Usage: "only those with this `OUTCOME` at --node, or anywhere: received, too_weak, collided, transmitting, powered_off or faulted",
			},
		),
		listing("frames", "list what passed between apps and their nodes", frames, typeFlag("self_info|text"), benchFlag(),
			&cli.StringFlag{Name: "direction", Usage: "only those that went this `WAY`: to_app or to_node"}),
		listing("logs", "list what the nodes' consoles printed", logs),
		listing("events", "list attachments, power, faults and marks", events, typeFlag("attach|detach")),
		onRecording(
			"telemetry",
			"[FIELD]",
			"show readings such as battery_v, or the snr_db that nodes received, over time",
			0,
			1,
			telemetry,
			startFlag("time zero"),
			endFlag(),
			nodeFlag(),
			jsonFlag(),
			&cli.Uint32Flag{Name: "max-points", Value: 40, Usage: "split the window into `N` buckets"},
		),
		onRecording(
			"trace",
			"TEXT... | '#NUMBER'",
			"follow a message through the mesh, and say where it was lost and why",
			0,
			many,
			trace,
			startFlag("time zero"),
			endFlag(),
			jsonFlag(),
			&cli.StringFlag{Name: "node", Usage: "show only the branches that lead to the node `NAME`"},
			&cli.StringFlag{
				Name:  "packet",
				Usage: "in place of a text: follow the packet with this `PACKET_ID`, or with a transmission of this number",
			},
			&cli.Uint64Flag{Name: "message", HideDefault: true, Usage: "in place of a text: follow the message with this `ID`"},
			&cli.Uint32Flag{Name: "max", DefaultText: "100", Usage: "follow the message's last `N` packets"},
		),
		onRecording("tail", "", "print records as they happen", 0, 0, tail, slices.Concat(matchFlags(), []cli.Flag{
			startFlag("now"), kindFlag(), typeFlag("advert|attach"), afterFlag(), benchFlag(), receptionsFlag(),
			&cli.BoolFlag{Name: "json", Usage: "print a record as JSON on each line"},
		})...),
		inSession("mark", "NAME...", "put a mark in the recording, for a later --start mark:NAME", 1, many, mark),
		recordingsCommand(),
		exportCommand(),
	}
}

// onRecording makes a command that reads a live or past recording, with or without a running daemon.
func onRecording(name, argsUsage, usage string, least, most int, do action, flags ...cli.Flag) *cli.Command {
	session := &cli.StringFlag{
		Name:        "session",
		Aliases:     []string{"recording"},
		Sources:     cli.EnvVars("MESHBENCH_SESSION"),
		DefaultText: "the live session, or else the newest recording",
		Usage:       "the `ID` of a session or recording, or the path of a recording",
	}
	return &cli.Command{
		Name: name, ArgsUsage: argsUsage, Usage: usage, Flags: append(flags, session),
		Action: withAnyDaemon(func(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
			if _, err := arguments(cmd, least, most); err != nil {
				return err
			}
			return do(ctx, cmd, wb.In(meshbench.Locate(cmd.String("session"))))
		}),
	}
}

// listing makes a command that prints a page of records.
func listing(
	name, usage string,
	list func(context.Context, *cli.Command, pb.RecorderClient, *pb.Query) error,
	flags ...cli.Flag,
) *cli.Command {
	return onRecording(name, "", usage, 0, 0, func(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
		q, err := queryOf(cmd)
		if err != nil {
			return err
		}
		return list(ctx, cmd, wb.Recorder, q)
	}, slices.Concat([]cli.Flag{startFlag("time zero"), endFlag()}, matchFlags(), flags, []cli.Flag{
		&cli.Uint32Flag{Name: "max", DefaultText: "200", Usage: "print the last `N`"},
		&cli.Uint64Flag{Name: "before", HideDefault: true, Usage: "print the page before this `CURSOR`"},
		afterFlag(), jsonFlag(),
	})...)
}

func startFlag(usual string) cli.Flag {
	return &cli.StringFlag{
		Name:        "start",
		Aliases:     []string{"since"},
		DefaultText: usual,
		Usage:       "from this `TIME`: 90s, -5m, an RFC 3339 wall-clock time, or mark:NAME",
	}
}

func endFlag() cli.Flag {
	return &cli.StringFlag{Name: "end", DefaultText: "now", Usage: "up to this `TIME`"}
}

func nodeFlag() cli.Flag {
	return &cli.StringFlag{Name: "node", Usage: "only those of the node `NAME`"}
}

func matchFlags() []cli.Flag {
	return []cli.Flag{
		nodeFlag(),
		&cli.StringFlag{Name: "contains", Usage: "only those whose text has this `TEXT`"},
		&cli.StringFlag{Name: "pattern", Usage: "only those whose text matches this `REGEXP`"},
	}
}

func typeFlag(example string) cli.Flag {
	return &cli.StringFlag{Name: "type", Usage: "only these `TYPES`, such as " + example}
}

func kindFlag() cli.Flag {
	return &cli.StringFlag{Name: "kind", Usage: "only these `KINDS`, joined by commas: packet, frame, log, event, message"}
}

func afterFlag() cli.Flag {
	return &cli.Uint64Flag{Name: "after", HideDefault: true, Usage: "go on after this `CURSOR`; 0 is the start"}
}

func benchFlag() cli.Flag {
	return &cli.BoolFlag{Name: "bench", Usage: "add the frames of the bench's own commands, which no app sees"}
}

func receptionsFlag() cli.Flag {
	return &cli.BoolFlag{Name: "receptions", Usage: "print what became of each packet at each node"}
}

// queryOf reads whichever of the query flags a command has.
func queryOf(cmd *cli.Command) (q *pb.Query, err error) {
	q = &pb.Query{
		Start: cmd.String("start"), End: cmd.String("end"), Node: cmd.String("node"), Sender: cmd.String("sender"),
		Type: cmd.String("type"), Contains: cmd.String("contains"), Pattern: cmd.String("pattern"), Bench: cmd.Bool("bench"),
		Max: cmd.Uint32("max"), Before: cmd.Uint64("before"), Brief: !cmd.Bool("json") && !cmd.Bool("receptions"),
	}
	if cmd.IsSet("after") {
		q.After = new(cmd.Uint64("after"))
	}
	if q.Outcome, err = codec.ParseWord[pb.Outcome](cmd.String("outcome")); err != nil {
		return nil, fmt.Errorf("--outcome: %w", err)
	}
	if q.Direction, err = codec.ParseWord[pb.Direction](cmd.String("direction")); err != nil {
		return nil, fmt.Errorf("--direction: %w", err)
	}
	for word := range strings.FieldsFuncSeq(cmd.String("kind"), func(r rune) bool { return strings.ContainsRune(",| ", r) }) {
		kind, err := codec.ParseWord[pb.RecordKind](word)
		if err != nil {
			return nil, fmt.Errorf("--kind: %w", err)
		}
		q.Kinds = append(q.Kinds, kind)
	}
	return q, nil
}

func packets(ctx context.Context, cmd *cli.Command, recorder pb.RecorderClient, q *pb.Query) error {
	res, err := recorder.Packets(ctx, q)
	if err != nil {
		return err
	}
	return showPage(cmd, res, "packet", res.GetPackets(), describePacket)
}

func frames(ctx context.Context, cmd *cli.Command, recorder pb.RecorderClient, q *pb.Query) error {
	res, err := recorder.Frames(ctx, q)
	if err != nil {
		return err
	}
	return showPage(cmd, res, "frame", res.GetFrames(), describeFrame)
}

func logs(ctx context.Context, cmd *cli.Command, recorder pb.RecorderClient, q *pb.Query) error {
	res, err := recorder.Logs(ctx, q)
	if err != nil {
		return err
	}
	return showPage(cmd, res, "line", res.GetLines(), describeLog)
}

func events(ctx context.Context, cmd *cli.Command, recorder pb.RecorderClient, q *pb.Query) error {
	res, err := recorder.Events(ctx, q)
	if err != nil {
		return err
	}
	return showPage(cmd, res, "event", res.GetEvents(), describeEvent)
}

func telemetry(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	res, err := wb.Recorder.Telemetry(ctx, &pb.TelemetryRequest{
		Start: cmd.String(
			"start",
		),
		End:       cmd.String("end"),
		Node:      cmd.String("node"),
		Field:     cmd.Args().First(),
		MaxPoints: cmd.Uint32("max-points"),
	})
	if err != nil {
		return err
	}
	return showWindow(cmd, res, func() {
		printSeries(res.GetSeries())
		if len(res.GetSeries()) == 0 && !cmd.Args().Present() {
			remark("No node sent a reading. `meshctl telemetry snr_db` shows the signal that nodes received.")
		}
		remark("%d series %s", len(res.GetSeries()), describeWindow(res.GetWindow()))
	})
}

func trace(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	if !cmd.IsSet("packet") && !cmd.IsSet("message") {
		if _, err := arguments(cmd, 1, many); err != nil {
			return fmt.Errorf("%w; put a number from `meshctl packets` in quotes, as '#17', or the shell drops it", err)
		}
	}
	res, err := wb.Recorder.Trace(ctx, &pb.TraceRequest{
		Text: strings.Join(cmd.Args().Slice(), " "), PacketId: cmd.String("packet"), Node: cmd.String("node"),
		Start: cmd.String("start"), End: cmd.String("end"), Max: cmd.Uint32("max"), MessageId: cmd.Uint64("message"),
	})
	if err != nil {
		return err
	}
	return showWindow(cmd, res, func() {
		say("%s", strings.TrimSuffix(res.GetText(), "\n"))
		packets := count(res.GetTotalMatched(), "packet")
		if id := res.GetMessageId(); id != 0 {
			packets += fmt.Sprint(" of message ", id)
		}
		remark("\n%s %s", packets, describeWindow(res.GetWindow()))
	})
}

func tail(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	q, err := queryOf(cmd)
	if err != nil {
		return err
	}
	stream, err := wb.Recorder.Tail(ctx, q)
	for width := 0; err == nil; {
		var res *pb.TailResponse
		res, err = stream.Recv()
		if res.GetTrimmed() {
			remark("warning: some records were trimmed before they could be read")
		}
		printDamage(res.GetDamage())
		for _, r := range res.GetRecords() {
			if !cmd.Bool("json") {
				printRecord(r, &width)
			} else if line, err := codec.Marshal(r); err != nil {
				return err
			} else {
				fmt.Printf("%s\n", line)
			}
		}
	}
	if errors.Is(err, io.EOF) {
		remark("The session has ended.")
	} else if ctx.Err() == nil {
		return err
	}
	return nil
}

func mark(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	e, err := wb.Recorder.Mark(ctx, &pb.MarkRequest{Name: strings.Join(cmd.Args().Slice(), " ")})
	if err != nil {
		return err
	}
	return show(cmd, e, func() { say("marked at %s", text.Seconds(e.GetAt().AsDuration())) })
}
