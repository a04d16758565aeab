// Package backends is the table of the kinds of node that a fixture can run on, and chooses one for each node.
package backends

import (
	"github.com/meshbenchd/meshbench/nodes"
	boardprobe "github.com/meshbenchd/meshbench/nodes/board/probe"
	"github.com/meshbenchd/meshbench/nodes/library"
	meshcoremodel "github.com/meshbenchd/meshbench/nodes/meshcore/model"
	meshcoreprobe "github.com/meshbenchd/meshbench/nodes/meshcore/probe"
	meshtasticmodel "github.com/meshbenchd/meshbench/nodes/meshtastic/model"
	meshtasticprobe "github.com/meshbenchd/meshbench/nodes/meshtastic/probe"
)

// models has the backend of each protocol that needs no build.
var models = map[string]*nodes.Backend{
	"meshcore":   meshcoremodel.Backend,
	"meshtastic": meshtasticmodel.Backend,
}

// families has the backends that run builds.
var families = []*library.Family{
	meshcoreprobe.Family,
	meshtasticprobe.Family,
	boardprobe.Family,
}

// OpenLibrary returns the library in dir, for the builds of every backend.
func OpenLibrary(dir string) (*library.Library, error) { return library.Open(dir, families...) }
