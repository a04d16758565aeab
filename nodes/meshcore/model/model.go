// Package model is the built-in MeshCore node: a model of firmware 1.17.1 on a sound SX1262 board, in each of
// its four roles. Differential tests hold it to real builds, and docs/fidelity.md says where it differs.
//
// The package core under internal is what every role has: radio, routing, clock and flash.
// The packages companion and server are the roles on top of it.
package model

import (
	"fmt"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/companion"
	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/core"
	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/server"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

var roles = map[pb.Role]func(*core.Node) core.Role{
	pb.Role_ROLE_COMPANION: companion.Boot,
	pb.Role_ROLE_REPEATER:  server.BootRepeater,
	pb.Role_ROLE_ROOM:      server.BootRoom,
	pb.Role_ROLE_SENSOR:    server.BootSensor,
}

// New returns a node that is also a nodes.Measurer. If its flash has no directory, the node itself holds
// what it saves, so the same node must be booted again to find it.
func New(spec *nodes.Spec) (engine.Node, error) {
	boot, ok := roles[spec.Role]
	if !ok {
		return nil, fmt.Errorf("there is no built-in MeshCore node for %v", spec.Role)
	}
	if err := companion.CheckTables(spec.Node); err != nil {
		return nil, err
	}
	return core.New(spec, boot), nil
}
