package workflows

import (
	"context"
	"errors"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Replay runs the recording that the spec names to its end or its `until`, and compares the two runs.
// The session is left paused there, for the caller to go on with and to close.
func Replay(ctx context.Context, daemon *meshbench.Workbench, spec *pb.SessionSpec) (*meshbench.Workbench, *pb.VerifyResponse, error) {
	wb, err := daemon.Open(ctx, meshbench.Spec(spec))
	if err != nil {
		return nil, nil, err
	}
	var verdict *pb.VerifyResponse
	if err = wb.Advance(ctx, wb.Started().GetDuration().AsDuration()); err == nil {
		verdict, err = wb.Bench.Verify(ctx, &pb.VerifyRequest{})
	}
	if err != nil {
		return nil, nil, errors.Join(err, wb.Close())
	}
	return wb, verdict, nil
}
