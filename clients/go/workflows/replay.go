package workflows

import (
	"cmp"
	"context"
	"errors"

	"google.golang.org/protobuf/proto"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Replay runs the recording that the spec names to its end or its `until`, and compares the two runs.
// The session is left paused there, for the caller to go on with and to close.
func Replay(
	ctx context.Context,
	daemon *meshbench.Workbench,
	spec *pb.SessionSpec,
) (*meshbench.Workbench, *pb.VerifyResponse, error) {
	// The clock is held until the one call that runs it to the end.
	held := proto.CloneOf(spec)
	if spec.GetPacing().GetClock() != pb.Clock_CLOCK_PAUSED {
		held.Pacing = nil
	}
	wb, err := daemon.Open(ctx, meshbench.Spec(held))
	if err != nil {
		return nil, nil, err
	}
	var verdict *pb.VerifyResponse
	toTheEnd := &pb.AdvanceRequest{Duration: wb.Started().GetDuration(), Speed: speedOf(spec.GetPacing())}
	_, err = wb.Bench.Advance(ctx, toTheEnd)
	if err == nil {
		verdict, err = wb.Bench.Verify(ctx, &pb.VerifyRequest{})
	}
	if err != nil {
		return nil, nil, errors.Join(err, wb.Close())
	}
	return wb, verdict, nil
}

// speedOf returns 0 for a clock that does not follow the wall clock.
func speedOf(p *pb.Pacing) float64 {
	switch p.GetClock() {
	case pb.Clock_CLOCK_PACED:
		return cmp.Or(p.GetSpeed(), 1)
	case pb.Clock_CLOCK_UNSPECIFIED:
		return p.GetSpeed()
	}
	return 0
}
