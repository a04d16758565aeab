package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// keepEvidence writes the trial's window to a folder, as much of it as can be had. Frames hold keys, so the
// folder is its owner's alone.
func (t *trial) keepEvidence(ctx context.Context) error {
	dir, err := filepath.Abs(filepath.Join(t.Out, t.Name+"-"+t.Token))
	if err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(dir), 0o777), os.Mkdir(dir, 0o700)); err != nil {
		return err
	}
	t.Folder = dir
	errs := []error{t.patiently(ctx, func(ctx context.Context) error { return t.Driver.Capture(ctx, dir, t.began) })}
	write := func(name, content string) {
		errs = append(errs, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	for view, shown := range t.seen {
		write("view-"+string(view)+".txt", shown)
	}
	for _, kind := range []pb.RecordKind{
		pb.RecordKind_RECORD_KIND_PACKET, pb.RecordKind_RECORD_KIND_FRAME, pb.RecordKind_RECORD_KIND_LOG,
		pb.RecordKind_RECORD_KIND_EVENT, pb.RecordKind_RECORD_KIND_MESSAGE,
	} {
		errs = append(errs, t.export(ctx, kind, filepath.Join(dir, codec.Word(kind)+"s.jsonl")))
	}
	write("summary.txt", t.summary(ctx))
	return errors.Join(errs...)
}

func (t *trial) start() string { return "mark:" + t.mark.GetText() }

func (t *trial) export(ctx context.Context, kind pb.RecordKind, path string) error {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	for part, err := range meshbench.Each(t.wb.Recorder.Export(ctx, &pb.ExportRequest{Start: t.start(), Kinds: []pb.RecordKind{kind}, Bench: true})) {
		if err == nil {
			_, err = f.Write(part.GetData())
		}
		if err != nil {
			return errors.Join(err, f.Close())
		}
	}
	return f.Close()
}

// summary tells what failed, what went before, and the token's journey on air if it had one.
func (t *trial) summary(ctx context.Context) string {
	s := fmt.Sprintf(
		"%s\n%s\n\n%s\n\nfixture %s, seed %d, firmware %s\nrecording %s, from --start %q\n",
		Line(t.LoopResult),
		t.Detail,
		strings.Join(
			t.Steps,
			"\n",
		),
		t.before.GetFixture(),
		t.before.GetSeed(),
		t.before.GetFirmware(),
		t.before.GetId(),
		t.start(),
	)
	if warnings := t.before.GetWarnings(); len(warnings) > 0 {
		s += "warning: " + strings.Join(warnings, "\nwarning: ") + "\n"
	}
	if trace, err := t.wb.Recorder.Trace(
		ctx,
		&pb.TraceRequest{Text: t.Token, Start: t.start()},
	); err == nil &&
		len(trace.GetJourneys()) > 0 {
		s += "\n" + trace.GetText() + "\n"
	}
	return text.PrintableLines(s)
}
