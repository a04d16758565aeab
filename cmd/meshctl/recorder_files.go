package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"
	"google.golang.org/grpc"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func recordingsCommand() *cli.Command {
	return &cli.Command{
		Name: "recordings", Usage: "list the recordings, newest first", Action: withAnyDaemon(listRecordings),
		Flags: []cli.Flag{&cli.Uint32Flag{Name: "max", Value: 20, Local: true, Usage: "list the last `N`"}, jsonFlag()},
		Commands: []*cli.Command{
			showRecordingCommand(),
			{Name: "remove", Usage: "delete recordings", ArgsUsage: "ID...", Action: withAnyDaemon(removeRecordings)},
		},
	}
}

func listRecordings(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	if _, err := arguments(cmd, 0, 0); err != nil {
		return err
	}
	res, err := wb.Recorder.List(ctx, &pb.RecorderListRequest{Max: cmd.Uint32("max")})
	if err != nil {
		return err
	}
	return show(cmd, res, func() {
		if res.GetTotalMatched() == 0 {
			remark("There are no recordings yet. `meshctl serve` and `meshctl test` make them.")
			return
		}
		t := newTable("ID", "STARTED", "FIXTURE", "SEED", "FIRMWARE", "SIZE", "VERDICTS", "STATE")
		for _, r := range res.GetRecordings() {
			t.row(
				r.GetId(),
				r.GetStarted().AsTime().Local().Format(time.DateTime),
				r.GetFixture(),
				r.GetSeed(),
				cmp.Or(r.GetFinal().GetFirmware(), r.GetFirmware()),
				fmt.Sprintf("%d KiB", (r.GetSize()+1023)>>10),
				countVerdicts(r),
				recordingState(r),
			)
		}
		t.Flush()
		if uint64(len(res.GetRecordings())) < res.GetTotalMatched() {
			remark("%d of %d; --max gives more", len(res.GetRecordings()), res.GetTotalMatched())
		}
	})
}

func recordingState(r *pb.Recording) string {
	var state []string
	switch {
	case r.GetFailure() != "":
		state = append(state, r.GetFailure())
	case r.GetLive():
		state = append(state, "live")
	case r.GetFinal() == nil:
		state = append(state, "cut short")
	default:
		state = append(state, "ended at "+codec.FormatDuration(r.GetFinal().GetNow().AsDuration().Round(time.Second)))
	}
	if len(r.GetDamage()) > 0 {
		state = append(state, "damaged")
	}
	if r.GetSpare() {
		state = append(state, "spare")
	}
	if r.GetReplayOf() != "" {
		state = append(state, "a replay of "+r.GetReplayOf())
	}
	return strings.Join(state, ", ")
}

func removeRecordings(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	ids, err := arguments(cmd, 1, many)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if _, err := wb.Recorder.Remove(ctx, &pb.RecorderRemoveRequest{Session: id}); err != nil {
			return err
		}
	}
	return nil
}

func exportCommand() *cli.Command {
	return onRecording(
		"export",
		"[FILE]",
		"write a recording as JSONL, or as pcapng for Wireshark, to a file or standard output",
		0,
		1,
		export,
		slices.Concat([]cli.Flag{
			&cli.StringFlag{
				Name:        "format",
				DefaultText: "as the file's name ends, or jsonl",
				Usage:       "the `FORMAT`: jsonl or pcapng",
			},
			&cli.BoolFlag{Name: "follow", Usage: "go on until the session ends; pipe pcapng to wireshark -k -i -"},
			forceFlag(),
			startFlag("time zero"),
			endFlag(),
			kindFlag(),
			typeFlag("advert|attach"),
			benchFlag(),
		}, matchFlags())...)
}

func export(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	path := cmp.Or(cmd.Args().First(), "-")
	format, err := exportFormat(cmd, path)
	if err != nil {
		return err
	}
	q, err := queryOf(cmd)
	if err != nil {
		return err
	}
	stream, err := wb.Recorder.Export(ctx, &pb.ExportRequest{
		Format: format, Follow: cmd.Bool("follow"), Start: q.Start, End: q.End, Kinds: q.Kinds,
		Node: q.Node, Type: q.Type, Contains: q.Contains, Pattern: q.Pattern, Bench: q.Bench,
	})
	if err != nil {
		return err
	}
	first, err := stream.Recv() // so that a request that is refused touches no file
	if err != nil {
		return err
	}
	write := func(out io.Writer) error { return copyExport(out, first, stream) }
	if path == "-" {
		err = write(os.Stdout)
	} else if err = mayReplace(cmd, path); err == nil {
		err = writeExport(path, cmd.Bool("follow"), write)
	}
	if ctx.Err() != nil && cmd.Bool("follow") {
		return nil
	}
	return err
}

func exportFormat(cmd *cli.Command, path string) (pb.ExportFormat, error) {
	word := cmd.String("format")
	if extension := filepath.Ext(path); word == "" && extension != "" {
		word = strings.TrimPrefix(extension, ".")
	}
	format, err := codec.ParseWord[pb.ExportFormat](word)
	if err != nil {
		return 0, apierr.Invalid.Errorf("there is no format %q; use --format jsonl or --format pcapng", word)
	}
	if format == pb.ExportFormat_EXPORT_FORMAT_PCAPNG && path == "-" && isTerminal(os.Stdout) {
		return 0, apierr.Invalid.Errorf("pcapng is not for a terminal; name a file, or pipe it to `wireshark -k -i -`")
	}
	return format, nil
}

func copyExport(
	out io.Writer,
	part *pb.ExportResponse,
	rest grpc.ServerStreamingClient[pb.ExportResponse],
) (err error) {
	for ; err == nil; part, err = rest.Recv() {
		if part.GetTrimmed() {
			remark("warning: part of the span was trimmed from the recording, and is not in the export")
		}
		printDamage(part.GetDamage())
		if _, err := out.Write(part.GetData()); err != nil {
			return err
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// writeExport replaces a file only once the export is whole, unless it is to be read as it grows.
// Only its owner may read it, as it holds messages and keys.
func writeExport(path string, grows bool, write func(io.Writer) error) error {
	var file *os.File
	stat, err := os.Lstat(path)
	inPlace := grows || err == nil && !stat.Mode().IsRegular()
	if inPlace {
		file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	} else {
		file, err = os.CreateTemp(filepath.Dir(path), ".export-*")
	}
	if err != nil {
		return apierr.Invalid.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	err = cmp.Or(write(file), file.Close())
	if inPlace {
		return err
	}
	defer os.Remove(file.Name())
	if err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
