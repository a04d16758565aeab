package fault

import (
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func move(f *pb.MoveFault) (Start, error) {
	if f.Lat == nil || f.Lon == nil {
		return nil, apierr.Invalid.Errorf("move needs both lat and lon")
	}
	return onNode(func(_ Env, node Node) (func(), error) { return node.Move(f.GetLat(), f.GetLon()) }), nil
}
