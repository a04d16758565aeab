package model

import (
	"github.com/meshbenchd/meshbench/nodes"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Backend is the built-in model.
var Backend = &nodes.Backend{
	Name:   "builtin",
	Kind:   pb.NodeKind_NODE_KIND_MESHTASTIC,
	Remark: "a model of Meshtastic",
	About:  "the built-in model of Meshtastic (builtin)",
	Traits: nodes.ModelTraits,
	New:    New,
}
