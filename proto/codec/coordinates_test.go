package codec_test

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestACoordinateThatIsLeftOutDoesNotReadAsZero(t *testing.T) {
	for _, c := range []struct {
		request       proto.Message
		json, missing string
	}{
		{&pb.MoveNodeRequest{}, `{"node": "Bob", "lat": 56}`, "lon"},
		{&pb.MoveNodeRequest{}, `{"node": "Bob", "lat": null, "lon": -3}`, "lat"},
		{&pb.InjectRequest{}, `{"kind": "position", "lon": -3}`, "lat"},
		{&pb.InjectRequest{}, `{"kind": "waypoint", "name": "Camp", "lat": 56}`, "lon"},
	} {
		err := codec.Unmarshal([]byte(c.json), c.request)
		if err == nil || !strings.Contains(err.Error(), c.missing+" is missing") {
			t.Errorf("%s gives the error %v", c.json, err)
		}
	}
	if err := codec.Unmarshal([]byte(`{"lat": 51.5, "lon": 0}`), &pb.MoveNodeRequest{}); err != nil {
		t.Errorf("Greenwich is refused: %v", err)
	}
}
