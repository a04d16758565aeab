package session

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/nodes/backends"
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
		Spec: &pb.SessionSpec{Fixture: "line", KeepState: true}, Library: must(backends.OpenLibrary(t.TempDir())), Metrics: metrics.New("test"),
		Recordings: must(record.NewStore(t.TempDir(), must(record.LimitsFromEnv()))), NodeFS: nodefs.Root(t.TempDir()), Log: slog.New(slog.DiscardHandler),
	}
	defer config.Recordings.Close()
	start := func(id string, seed uint64) *Session {
		config.ID, config.Spec.Seed = id, &seed
		s := must(Start(t.Context(), config))
		t.Cleanup(func() { _, _ = s.End() })
		return s
	}
	doomed, other := start("doomed", 1), start("other", 2)
	doomed.Post(func(st *State) { st.Roster.World.After(time.Second, func() { panic("boom") }) })

	if _, err := doomed.Nudge(t.Context(), time.Minute); err == nil || !strings.Contains(err.Error(), "has a bug (boom)") {
		t.Errorf("its caller got %v", err)
	}
	must(other.Nudge(t.Context(), time.Minute))
	if must(other.End()).GetCounts().GetMessagesAcked() == 0 {
		t.Error("the other session did not run on")
	}
	if !must(start("again", 1).End()).GetResumed() {
		t.Error("its state was not kept")
	}
}
