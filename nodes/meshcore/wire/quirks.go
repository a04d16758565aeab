package wire

import "github.com/meshbenchd/meshbench/nodes"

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
	// ForgetsRadio: a companion loses or rounds its radio settings at each boot.
	ForgetsRadio bool `json:"forgets_radio"`
	// QueueSize is how many messages a companion holds for its app, if that is not UsualQueue. It is no fault.
	QueueSize int `json:"queue_size,omitempty"`
}

// UsualQueue is how many messages a companion holds for its app, unless it was built for another number.
const UsualQueue = 16

// QuirksOf returns those of a node's build.
func QuirksOf(spec *nodes.Spec) Quirks {
	quirks, _ := spec.Quirks.(Quirks)
	return quirks
}
