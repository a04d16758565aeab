package protocols

import (
	"iter"
	"maps"

	"github.com/meshbenchd/meshbench/nodes"
)

// All yields every protocol, in no set order.
func All() iter.Seq[nodes.Protocol] { return maps.Values(byName) }
