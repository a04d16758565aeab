package record

import (
	"bytes"
	"context"
	"io"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// exportChunk is about how many bytes a part of an export holds.
const exportChunk = 256 << 10

// rowWriter writes one record of an export, whole.
type rowWriter func(f *filter, r *row) error

// Export answers recorder.export.
func (r *Recording) Export(ctx context.Context, req *pb.ExportRequest, send func(*pb.ExportResponse) error) error {
	if req.GetFollow() && req.GetEnd() != "" {
		return apierr.Invalid.Errorf("an export that follows the session has no end")
	}
	q := &pb.Query{
		Start: req.GetStart(), End: req.GetEnd(), Kinds: req.GetKinds(), Node: req.GetNode(),
		Type: req.GetType(), Contains: req.GetContains(), Pattern: req.GetPattern(), Bench: req.GetBench(),
	}
	if req.GetFormat() == pb.ExportFormat_EXPORT_FORMAT_PCAPNG {
		q.Kinds = []pb.RecordKind{pb.RecordKind_RECORD_KIND_PACKET}
	}
	w, f, err := r.search(ctx, q)
	if err != nil {
		return err
	}
	e := &export{send: send}
	switch req.GetFormat() {
	case pb.ExportFormat_EXPORT_FORMAT_UNSPECIFIED, pb.ExportFormat_EXPORT_FORMAT_JSONL:
		e.write, err = startJSONL(&e.pending, w)
	case pb.ExportFormat_EXPORT_FORMAT_PCAPNG:
		e.write, err = startPcapng(&e.pending, w)
	default:
		err = apierr.Invalid.Errorf("format %d is neither jsonl nor pcapng", req.GetFormat())
	}
	if err != nil {
		return err
	}
	if req.GetFollow() {
		return e.follow(ctx, r.follow(q))
	}
	e.damage = w.damage()
	if err := w.each(func(r *row) bool { return !f.match(r) || e.add(f, r) }); err != nil {
		return err
	}
	return e.flush(w.trimmed())
}

type export struct {
	write   rowWriter
	send    func(*pb.ExportResponse) error
	pending bytes.Buffer
	damage  []string // that is still to be told
	err     error
}

func (e *export) add(f *filter, r *row) bool {
	e.err = e.write(f, r)
	if e.pending.Len() >= exportChunk {
		e.err = e.flush(false)
	}
	return e.err == nil
}

func (e *export) flush(trimmed bool) error {
	if e.err == nil && (e.pending.Len() > 0 || trimmed || len(e.damage) > 0) {
		e.err = e.send(&pb.ExportResponse{Data: bytes.Clone(e.pending.Bytes()), Trimmed: trimmed, Damage: e.damage})
		e.damage = nil
		e.pending.Reset()
	}
	return e.err
}

func (e *export) follow(ctx context.Context, f *follower) error {
	for {
		err := f.round(ctx, func(r *row) bool { return e.add(f.filter, r) })
		e.damage = f.newDamage()
		if err := e.flush(f.trimmed); err != nil {
			return err
		}
		f.trimmed = false
		if err != nil || !f.view.live {
			return err
		}
		if err := f.await(ctx, nil); err != nil {
			return err
		}
	}
}

// startJSONL writes the first line: the recording, whose `format` versions the file, and the window.
func startJSONL(out io.Writer, w *window) (rowWriter, error) {
	line := func(m proto.Message) error {
		data, err := codec.Marshal(m)
		if err == nil {
			_, err = out.Write(append(data, '\n'))
		}
		return err
	}
	info, err := w.Info()
	if err != nil {
		return nil, err
	}
	info.Path = "" // of no use where the file goes
	write := func(f *filter, r *row) error { return line(f.view.record(r, false)) }
	return write, line(&pb.ExportHeader{Recording: info, Window: w.describe()})
}
