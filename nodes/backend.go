package nodes

import (
	"context"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Backend is one kind of node for one protocol. Package backends lists those that a fixture can run on.
// Code asks for a trait, and never for a kind.
type Backend struct {
	// Name is the kind's word in results, such as "builtin" or "native", and Kind its value in the API.
	Name string
	Kind pb.NodeKind
	// Remark follows Name where that alone could mislead.
	Remark string
	// About says what such a node runs, such as "the built-in model of MeshCore".
	About string
	Traits
	// New makes a node that is switched off. If the firmware has a file system of its own inside the spec's Flash,
	// it replaces that with the files in there.
	New func(spec *Spec) (engine.Node, error)
}

// Traits is what the bench has to know of a kind of node. A real radio has RestartsItself alone.
type Traits struct {
	// SimulatedTime: its time is the session's, and what it does takes no other. Without it, the node is a Remote.
	SimulatedTime bool
	// SimulatedAir: it sends and hears on the session's air, where the bench sees its packets.
	SimulatedAir bool
	// Provisioned: the bench owns its flash. It applies the fixture, knows the keys, and may wipe or damage it.
	Provisioned bool
	// Replayable: the same inputs make it do the same again.
	Replayable bool
	// RestartsItself: its commands to restart, switch off and erase work. Otherwise its driver does that for it.
	RestartsItself bool
	// ReportsPower: it tells the air its transmit power. Otherwise its driver does, from its settings.
	ReportsPower bool
	// FixedSignal: it cannot be told how a packet arrived, and reports the same SNR and RSSI for all.
	FixedSignal bool
	// TakesTime: its processor and its flash take simulated time, so a command may last a second. It is a FlashWriter.
	TakesTime bool
	// Modelled: it is the bench's own code. Its tables have the sizes that the fixture gives, and its flash
	// need not be a directory.
	Modelled bool
}

// ModelTraits are those of a protocol's built-in model.
var ModelTraits = Traits{
	SimulatedTime: true, SimulatedAir: true, Provisioned: true, Replayable: true,
	RestartsItself: true, ReportsPower: true, Modelled: true,
}

// FlashWriter is an engine.Node whose flash a power cut can leave half written.
type FlashWriter interface {
	// WritingFlash reports whether the firmware is in the middle of saving something.
	WritingFlash() bool
	// FlashBusyFor returns what is left of the erase or the write that is under way, or 0.
	FlashBusyFor() time.Duration
}

// Remote is the engine.Node of a device that lives by the wall clock, and that may come and go.
type Remote interface {
	engine.Node
	// Dial reaches the device, before each Boot. It may take seconds. Until the next Halt, wake is called
	// from other goroutines whenever the node has to be advanced.
	Dial(ctx context.Context, wake func()) error
}
