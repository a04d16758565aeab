// Package backends is the table of the kinds of node that a fixture can run on, and chooses one for each node.
package backends

import (
	"github.com/meshbenchd/meshbench/nodes"
	meshcoremodel "github.com/meshbenchd/meshbench/nodes/meshcore/model"
	meshcorenative "github.com/meshbenchd/meshbench/nodes/meshcore/native"
	meshtasticmodel "github.com/meshbenchd/meshbench/nodes/meshtastic/model"
	meshtasticnative "github.com/meshbenchd/meshbench/nodes/meshtastic/native"
)

// The names of the kinds.
const (
	builtin = "builtin"
	native  = "native"
)

// byProtocol has each protocol's backends. That of the name builtin needs no build.
var byProtocol = map[string][]*nodes.Backend{
	"meshcore":   {meshcoremodel.Backend, meshcorenative.Backend},
	"meshtastic": {meshtasticmodel.Backend, meshtasticnative.Backend},
}

// lookup returns a protocol's backend of that name, or nil.
func lookup(protocol, name string) *nodes.Backend {
	for _, backend := range byProtocol[protocol] {
		if backend.Name == name {
			return backend
		}
	}
	return nil
}
