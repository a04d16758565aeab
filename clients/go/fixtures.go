package meshbench

import (
	"context"
	"errors"
	"fmt"
	"os"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/internal/files"
	"github.com/meshbenchd/meshbench/internal/invoke"
	"github.com/meshbenchd/meshbench/internal/text"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// ReadFixture returns the fixture in a file or, if there is none, the shipped one with that name.
func (wb *Workbench) ReadFixture(ctx context.Context, pathOrName string) (*pb.Fixture, error) {
	source, err := sourceOf(pathOrName)
	if err != nil {
		return nil, err
	}
	reply, err := wb.Fixtures.Read(ctx, &pb.FixturesReadRequest{Source: source})
	return reply.GetDefinition(), notAFile(source, err)
}

// CheckFixture lists every mistake of a fixture file or, if there is none, what will surprise.
// A mistake is in the report, and is no error.
func (wb *Workbench) CheckFixture(ctx context.Context, pathOrName string) (*pb.FixtureReport, error) {
	source, err := sourceOf(pathOrName)
	if err != nil {
		return nil, err
	}
	report, err := wb.Fixtures.Check(ctx, &pb.FixturesCheckRequest{Source: source})
	return report, notAFile(source, err)
}

// GenerateFixture makes a mesh: a `line`, a `grid`, or a `random` or `clustered` one.
// Fixtures.Generate has more options.
func (wb *Workbench) GenerateFixture(ctx context.Context, shape string, nodes int32) (*pb.Fixture, error) {
	reply, err := wb.Fixtures.Generate(ctx, &pb.FixturesGenerateRequest{Shape: shape, Nodes: &nodes})
	return reply.GetDefinition(), err
}

// ImportFixture makes a fixture from files that list nodes. The options may be nil.
func (wb *Workbench) ImportFixture(
	ctx context.Context, options *pb.FixturesImportRequest, paths ...string,
) (*pb.FixturesImportResponse, error) {
	req := &pb.FixturesImportRequest{}
	proto.Merge(req, options)
	read, err := readFiles(paths)
	if err != nil {
		return nil, err
	}
	req.Files = append(req.Files, read...)
	return wb.Fixtures.Import(ctx, req)
}

// CalibrateFixture fits a fixture's path loss to its links, and to the packet captures and range tests in files.
// The options may be nil.
func (wb *Workbench) CalibrateFixture(
	ctx context.Context, pathOrName string, options *pb.FixturesCalibrateRequest, paths ...string,
) (*pb.FixturesCalibrateResponse, error) {
	req := &pb.FixturesCalibrateRequest{}
	proto.Merge(req, options)
	read, err := readFiles(paths)
	if err != nil {
		return nil, err
	}
	req.Files = append(req.Files, read...)
	if req.Source, err = sourceOf(pathOrName); err != nil {
		return nil, err
	}
	reply, err := wb.Fixtures.Calibrate(ctx, req)
	return reply, err
}

func readFiles(paths []string) (read []*pb.FixturesImportRequest_File, _ error) {
	for _, path := range paths {
		data, err := files.Read(path, invoke.MaxRequest)
		if err != nil {
			return nil, err
		}
		read = append(read, &pb.FixturesImportRequest_File{Name: text.Valid(path), Data: data})
	}
	return read, nil
}

// sourceOf reads the file if there is one, since the daemon reads none for its callers.
func sourceOf(pathOrName string) (source *pb.FixtureSource, err error) {
	source = &pb.FixtureSource{Fixture: text.Valid(pathOrName)}
	info, err := os.Stat(pathOrName)
	if errors.Is(err, os.ErrNotExist) || err == nil && info.IsDir() {
		return source, nil
	}
	source.Data, err = files.Read(pathOrName, invoke.MaxRequest)
	return source, err
}

// notAFile adds to the daemon's error what it cannot know.
func notAFile(source *pb.FixtureSource, err error) error {
	if source.Data == nil && errors.Is(err, ErrNotFound) {
		return fmt.Errorf("%q is not a file, and %w", source.GetFixture(), err)
	}
	return err
}
