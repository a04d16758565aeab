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
	Kind pb.NodeKind
	// Traits are those of its Backend.
	Traits
	Flash Flash

	// Program is the file of a build, Label its name for people, and Quirks the faults that were found in it.
	Program, Label string
	Quirks         Quirks
	// Lockstep, if set, is how often a build's process is ticked, whatever it does.
	Lockstep time.Duration
}

// Quirks are the faults that probing found in a native build. The zero value is a sound build.
type Quirks struct {
	// SharedRandom: every node draws the same random numbers, whatever its seed.
	SharedRandom bool `json:"shared_random"`
	// PhantomPackets: a busy channel makes the node read its stale buffer as new packets.
	PhantomPackets bool `json:"phantom_packets"`
	// NeverBusy: listen-before-talk never sees a busy channel.
	NeverBusy bool `json:"never_busy"`
	// NoContacts: a companion leaves contacts out of its list.
	NoContacts bool `json:"no_contacts"`
	// ForgetsRadio: a companion loses its radio settings at each boot.
	ForgetsRadio bool `json:"forgets_radio"`
}

// Measurer is an engine.Node whose battery and sensors can be set.
type Measurer interface {
	// SetReadings changes the readings that are given, and leaves the others. They outlast a restart.
	SetReadings(r *pb.Readings)
}
