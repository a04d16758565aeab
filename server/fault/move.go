package fault

import (
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func move(f *pb.MoveFault) Start {
	return onNode(func(_ Env, node Node) (func(), error) { return node.Move(f.GetLat(), f.GetLon()) })
}
