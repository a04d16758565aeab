package model

import (
	"github.com/meshbenchd/meshbench/nodes"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Backend is the built-in model. It needs no download and scales to thousands.
var Backend = &nodes.Backend{
	Name:   "builtin",
	Kind:   pb.NodeKind_NODE_KIND_BUILTIN,
	About:  "the built-in model of MeshCore (builtin); `meshctl firmware pull` gets the firmware itself",
	Traits: nodes.ModelTraits,
	New:    New,
}
