// Package event is a session's one event stream. The recording, the metrics, the counts and the
// assertions all read it.
package event

import (
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/link"
)

// Sink reads the stream, on the session's goroutine. It must not block, and must copy what it keeps:
// the session reuses the Event and the memory that it points to, apart from strings and proto messages.
type Sink interface {
	Observe(e *Event)
}

// NoNode is the Node of an event that concerns the whole session.
const NoNode int32 = -1

// Event is one thing that happened. Kind says which of the other fields are set.
type Event struct {
	Kind Kind
	// At is the simulated time, and never goes back. For a transmission it is the end.
	At time.Duration
	// Node numbers the nodes from 0, in the order of their Joined events.
	Node int32

	// Transmitted and Reported. A Withdrawn event has the PacketID.
	Transmission *engine.Transmission
	PacketID     uint64 // the same for a packet at every hop
	Relay        bool   // another node started this packet
	HiddenHops   int    // relays passed that its bytes do not show

	// Withdrawn and MessageDiscarded.
	Reason engine.Reason

	// Frame. Configured has the settings in Data.
	Data   []byte // a token of the stream: a whole frame with its header, or other bytes
	ToNode bool
	Bench  bool // the bench's own command or its reply, which the app does not see
	// Passage is what became of the frame. It is zero for one that was delivered at once.
	Passage link.Passage

	// Log and Note.
	Note Note
	Text string
	// Place is where the node now stands, for the note Moved.
	Place *pb.StoredPlace

	// MessageSent, MessageDelivered, MessageAcked and MessageDiscarded.
	Message *Message
	Key     string // for MessageSent: nodes.Message.Key

	PathLoss *PathLoss    // Obstructed
	Spec     *pb.Node     // Joined
	Secret   nodes.Secret // Learnt
	Input    *pb.Input    // Journaled
}

// Kind is what an Event reports.
type Kind uint8

// The kinds.
const (
	Joined           Kind = iota // a node is part of the session: those of the fixture first, in its order
	Transmitted                  // a packet was on the air
	Frame                        // bytes passed between a node and its app or the bench
	Log                          // a node's console printed a line
	Noted                        // see Note
	MessageSent                  // Node took a message to send
	MessageDelivered             // a message reached Node for the first time
	MessageAcked                 // Node has the acknowledgement of its message
	Learnt                       // decoders can use one more key
	Journaled                    // an outside input is about to be applied
	Reported                     // the receivers of the last transmission have had it, and its Reports say what they made of it
	Withdrawn                    // Node has given up or put off a packet that it received earlier
	Configured                   // Node's settings for relaying have changed
	MessageDiscarded             // Node has lost a message before its app took it
	Obstructed                   // a fault has begun to add loss to some paths through the air, or has stopped
)

// Note is the kind of a Noted event, as users see and filter it.
type Note string

// The notes.
const (
	Served    Note = "serve"
	Dropped   Note = "drop"
	Attached  Note = "attach"
	Ready     Note = "ready"
	Detached  Note = "detach"
	PowerOn   Note = "power_on"
	PowerOff  Note = "power_off"
	Restarted Note = "restart"
	Failed    Note = "failure"
	Fault     Note = "fault"
	Lifted    Note = "lift"
	Moved     Note = "move"
	Removed   Note = "remove"
	Warning   Note = "warning"
	Mark      Note = "mark"
)

// Message is a text message at one step of its way.
type Message struct {
	// ID numbers the messages from 1.
	ID                      uint64
	From, To, Channel, Text string
	// Outside says that no node of the session sent it. It is then no delivery, and has no latency.
	Outside bool
	// SentAt is when its sender took it. For a message from outside the session, it is when it first arrived.
	SentAt time.Duration
	Hops   int // for MessageDelivered
	// WasDelivered is for MessageDiscarded, and says that it had counted as a delivery there.
	WasDelivered bool
}
