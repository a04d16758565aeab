package driver_test

import "github.com/meshbenchd/meshbench/nodes"

func (host) Discarded(nodes.Message, nodes.Reason) {}
