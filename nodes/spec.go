// Package nodes defines what a session needs of a mesh protocol and of the nodes that speak it.
// Its sub-packages are the protocols and the kinds of node.
package nodes

import (
	"time"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Spec is one node as a session builds it.
type Spec struct {
	// Node has every default filled in that does not depend on the protocol. No one changes it.
	*pb.Node
	// Fixture is the session's, to be read only. It may lack the node, or be nil.
	Fixture *pb.Fixture
	// Seed is the session's. Use it through engine.Derive or engine.Stream, with the node's name.
	Seed uint64
	// Traits are those of its Backend.
	Traits
	Flash Flash

	// Program is the file of a build, and Label its name for people.
	Program, Label string
	// Quirks is the faults that probing found in the build, in a type of its protocol's, or nil.
	Quirks any
	// EarliestDate is the first that the build can set its clock to, or zero.
	EarliestDate time.Time
	// Lockstep, if set, is how often a build's process is ticked, whatever it does.
	Lockstep time.Duration
}

// Measurer is an engine.Node whose battery and sensors can be set.
type Measurer interface {
	// SetReadings changes the readings that are given, and leaves the others. They outlast a restart.
	SetReadings(r *pb.Readings)
}
