package workflows

import (
	"context"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Retention says when a run's recording is kept as any other is. Otherwise it is spare: it pushes out no other
// recording, and stays only while there is room.
type Retention int

const (
	// KeepAlways is for a single run.
	KeepAlways Retention = iota
	// KeepIfFailed is for one of many tests, which can be run again if it passes.
	KeepIfFailed
	// KeepNever is for one of many runs that are measured and not judged.
	KeepNever
)

// end ends the session, and has its recording keep the verdicts on the whole run.
func (r *runner) end(ctx context.Context, verdicts []*pb.AssertionResult) (*pb.Session, error) {
	if r.Retention == KeepNever {
		return r.wb.Bench.End(ctx, &pb.EndRequest{})
	}
	about, err := r.wb.Describe(ctx)
	if err != nil {
		return nil, err
	}
	judged := result(about, verdicts, 0)
	return r.wb.Bench.End(ctx, &pb.EndRequest{Verdicts: judged.GetAssertions(), Keep: !judged.GetPassed()})
}
