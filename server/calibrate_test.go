package server_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestTheDaemonCalibratesOnTheGroundThatIsAskedFor(t *testing.T) {
	t.Parallel()
	daemon, walk := newDaemon(t), filepath.Join(t.TempDir(), "walk.csv")
	ok(t, os.WriteFile(walk, []byte("km,snr\n1,9\n2,4\n3,-2\n4,1\n5,-8\n6,-6\n"), 0o600))
	options := &pb.FixturesCalibrateRequest{Node: "West Hill"}
	reply, err := daemon.CalibrateFixture(t.Context(), "line", options, walk)
	if err != nil || reply.GetLinks() < 6 || reply.GetFixture().GetDefinition().GetAir().GetFit() == nil {
		t.Fatalf("got %v, %v", reply, err)
	}
	options.Ground = &pb.Ground{Session: "gone"}
	_, err = daemon.CalibrateFixture(t.Context(), "line", options, walk)
	refused(t, err, apierr.NotFound, "gone")
}
