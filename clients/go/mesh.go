package meshbench

import (
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Mesh builds a fixture in code. Whatever it has no method for can be set on the Fixture itself.
//
//	mesh := meshbench.NewMesh("demo").Companion("A", "B").Repeater("R").Chain(8, "A", "R", "B")
//	wb := benchtest.New(t, meshbench.Definition(mesh.Fixture))
type Mesh struct {
	*pb.Fixture
}

// NewMesh starts a fixture without nodes.
func NewMesh(name string) Mesh { return Mesh{&pb.Fixture{Name: name}} }

// Companion adds nodes that talk to an app.
func (m Mesh) Companion(names ...string) Mesh { return m.add(pb.Role_ROLE_COMPANION, names) }

// Repeater adds nodes that relay.
func (m Mesh) Repeater(names ...string) Mesh { return m.add(pb.Role_ROLE_REPEATER, names) }

// Room adds room servers.
func (m Mesh) Room(names ...string) Mesh { return m.add(pb.Role_ROLE_ROOM, names) }

// Sensor adds sensors.
func (m Mesh) Sensor(names ...string) Mesh { return m.add(pb.Role_ROLE_SENSOR, names) }

func (m Mesh) add(role pb.Role, names []string) Mesh {
	for _, name := range names {
		m.Nodes = append(m.Nodes, &pb.Node{Name: name, Role: role})
	}
	return m
}

// Chain links each of the nodes with the next, both ways.
func (m Mesh) Chain(snrDB float64, names ...string) Mesh {
	for i := 1; i < len(names); i++ {
		m.Links = append(m.Links, &pb.Link{From: names[i-1], To: names[i], SnrDb: snrDB})
	}
	return m
}
