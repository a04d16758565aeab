package codec_test

import (
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestACloneSharesOnlyTheFieldThatIsNamed(t *testing.T) {
	original := &pb.Fixture{Name: "mesh", Nodes: []*pb.Node{{Name: "Alice"}}, Links: []*pb.Link{{From: "Alice"}}}
	clone := codec.CloneSharing(original, "links")
	if !proto.Equal(clone, original) || clone.Nodes[0] == original.Nodes[0] || clone.Links[0] != original.Links[0] {
		t.Errorf("got %v", clone)
	}
	if clone := codec.CloneSharing(&pb.Fixture{}, "links"); !proto.Equal(clone, &pb.Fixture{}) {
		t.Errorf("an empty fixture became %v", clone)
	}
}
