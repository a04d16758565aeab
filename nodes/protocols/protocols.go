// Package protocols finds a nodes.Protocol by the name that fixtures use.
package protocols

import (
	"maps"

	"github.com/meshbenchd/meshbench/nodes"
	meshcore "github.com/meshbenchd/meshbench/nodes/meshcore/driver"
	meshtastic "github.com/meshbenchd/meshbench/nodes/meshtastic/driver"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

// Default is the protocol of a fixture that names none.
const Default = "meshcore"

var byName = map[string]nodes.Protocol{"meshcore": meshcore.Protocol, "meshtastic": meshtastic.Protocol}

// Lookup returns the protocol with that name, or the default one for "".
func Lookup(name string) (nodes.Protocol, error) {
	if name == "" {
		name = Default
	}
	if p, ok := byName[name]; ok {
		return p, nil
	}
	return nil, apierr.Invalid.Errorf(
		"protocol %q is neither meshcore nor meshtastic%s",
		name,
		apierr.Suggest(name, maps.Keys(byName)),
	)
}
