// Package builtin finds the Go nodes that model a protocol's firmware. They need no download and scale
// to thousands, and are never presented as the firmware itself.
package builtin

import (
	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/builtin/meshcore"
	"github.com/meshbenchd/meshbench/nodes/builtin/meshtastic"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Model is the built-in nodes of one protocol.
type Model struct {
	Kind pb.NodeKind
	New  func(spec *nodes.Spec) (engine.Node, error)
	// HasNative says that the real firmware can be run in its place.
	HasNative bool
}

var models = map[string]Model{
	"meshcore":   {Kind: pb.NodeKind_NODE_KIND_BUILTIN, New: meshcore.New, HasNative: true},
	"meshtastic": {Kind: pb.NodeKind_NODE_KIND_MESHTASTIC, New: meshtastic.New},
}

// For returns the model of a protocol that package protocols knows.
func For(protocol string) Model { return models[protocol] }
