package nodes

import (
	"bufio"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Protocol is all that a session knows of MeshCore or Meshtastic. It has no state.
type Protocol interface {
	// Name is the fixture's word for it.
	Name() string
	// Check returns an apierr.Invalid error if the protocol cannot honour the node. It does not name the node.
	Check(n *pb.Node) error
	// Radio returns the settings of a node that passed Check, with the protocol's defaults filled in.
	Radio(n *pb.Node) rf.Radio
	// Power returns what the firmware of such a node sends with, which may be less than its fixture asks for.
	Power(n *pb.Node) rf.DBm
	// Relays reports whether such a node, with its role and its commands, passes on the packets of others.
	Relays(n *pb.Node) bool
	// Framing returns how a node of that role talks to an app.
	Framing(role pb.Role) Framing
	// Identify returns a number that is the same for a packet at every hop, and differs between packets.
	// It is called for every transmission, on the session's goroutine, and may use the packet's Memo.
	Identify(p *engine.Packet) uint64
	// PacketType returns the name that Decoder.Packet gives the packet's type, as far as it shows without keys.
	PacketType(data []byte) string
	// PacketTypes and FrameNames return every name that PacketType and Framing.Name can give.
	PacketTypes() []string
	FrameNames() []string
	// NewMesh starts the state that the drivers of one session share.
	NewMesh(seed uint64) Mesh
	// NewDecoder starts a decoder for the traffic of one session.
	NewDecoder(seed uint64) Decoder
}

// Mesh is the nodes of one session, as their drivers know each other.
type Mesh interface {
	// Add makes a node known, and returns its driver. Every node of a fixture is added before any starts.
	Add(spec *Spec, host Host) Driver
	// Remove forgets a node.
	Remove(name string)
	// HiddenHops returns the relays that a packet has passed and that its bytes do not show. It is called
	// for every transmission, before the drivers are told of it.
	HiddenHops(sender string, p *engine.Packet) int
}

// Framing is where the frames of an app's byte stream end.
type Framing interface {
	// Split returns a function whose tokens are whole frames with their headers, and the runs of
	// other bytes between them. Joined again, the tokens are the stream.
	Split(toNode bool) bufio.SplitFunc
	// Wrap puts the stream's header on a payload.
	Wrap(payload []byte, toNode bool) []byte
	// Unwrap returns the payload of a token, or false if it is not a frame.
	Unwrap(token []byte, toNode bool) ([]byte, bool)
	// Name returns what kind of frame a token is, in snake case, or "" if it is not a frame.
	Name(token []byte, toNode bool) string
	// Stray returns a well-framed payload for the app that no app can parse.
	Stray() []byte
}

// Decoder reads one session's traffic with the keys that the session holds. One goroutine uses it at a time.
type Decoder interface {
	// Add makes a node known, with the keys that follow from the fixture and the seed.
	Add(n *pb.Node)
	// Learn adds a key that appeared while the session ran.
	Learn(s Secret)
	// Packet decodes a packet that the named node sent. It makes what it can of any bytes.
	Packet(sender string, data []byte) PacketInfo
	// Frame decodes a token of the stream between an app and the named node. It makes what it can of any bytes.
	Frame(node string, token []byte, toNode bool) FrameInfo
	// WhyNotRelayed infers why a node would not pass on a packet that it received for the first time.
	// It returns 0 unless the packet and what is known of the settings forbid it.
	WhyNotRelayed(at Receiver, data []byte) Reason
	// Explain says a reason for people, with what the packet and the settings add to it.
	Explain(at Receiver, data []byte, why Reason) string
}

// Secret is a key that a node was given after it was provisioned. The protocol defines the kinds.
type Secret struct {
	Kind string // such as "channel", "region" or "identity"
	Name string
	Key  []byte
}

// PacketInfo is a decoded packet. What is not known is empty. Its strings are valid UTF-8.
type PacketInfo struct {
	Type    string // in snake case; "malformed" if it cannot be parsed
	Route   string // "flood" or "direct"
	Hops    int    // relays passed so far
	Path    []string
	Region  string
	From    string // the node that started it
	To      string
	Channel string
	Text    string
	// NeedsFirstHop says that who sent it to whom shows only once its first transmission has been decoded.
	NeedsFirstHop bool
	// Message is the Key of the text message that it is a try of.
	Message string
	// Author wrote the post that a room passes on with it.
	Author string
	// Receipt names the acknowledgement that it asks for, and Answers is the Receipt that it bears.
	Receipt, Answers string
	Fields           []Field
	// Telemetry holds the readings that it carries, by names such as "battery_v" and "temperature_c".
	Telemetry map[string]float64
}

// FrameInfo is a decoded frame. Its strings are valid UTF-8.
type FrameInfo struct {
	Name   string // as Framing.Name gives it, or "text" for bytes outside any frame
	Text   string // the message or the text that it carries
	Fields []Field
}

// Field is one named value, written for people.
type Field struct {
	Name, Value string
}
