package session

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/nodes/library"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/metrics"
	"github.com/meshbenchd/meshbench/server/nodefs"
	"github.com/meshbenchd/meshbench/server/record"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAPanicEndsItsOwnSessionCleanlyAndNoOther(t *testing.T) {
	config := Config{
		Spec: &pb.SessionSpec{Fixture: "line", KeepState: true}, Library: must(library.Open(t.TempDir())), Metrics: metrics.New("test"),
		Recordings: must(record.NewStore(t.TempDir(), must(record.LimitsFromEnv()))), NodeFS: nodefs.Root(t.TempDir()), Log: slog.New(slog.DiscardHandler),
	}
	defer config.Recordings.Close()
	start := func(id string, seed uint64) *Session {
		config.ID, config.Spec.Seed = id, &seed
		s := must(Start(t.Context(), config))
		t.Cleanup(func() { _, _ = s.End() })
		return s
	}
	doomed, other, minute := start("doomed", 1), start("other", 2), &pb.AdvanceRequest{Duration: durationpb.New(time.Minute)}
	doomed.Post(func(st *State) { st.Roster.World.After(time.Second, func() { panic("boom") }) })

	if _, err := doomed.Advance(t.Context(), minute); err == nil || !strings.Contains(err.Error(), "has a bug (boom)") {
		t.Errorf("its caller got %v", err)
	}
	must(other.Advance(t.Context(), minute))
	if !must(other.Check(t.Context(), nil)).GetPassed() {
		t.Error("the other session fails its assertions")
	}
	if !must(start("again", 1).End()).GetResumed() {
		t.Error("its state was not kept")
	}
}
