// Package load feeds a Meshtastic app directly, past the air and the firmware's limits: made-up nodes,
// single packets, streams of them, and a TAK squad. It also links a node to CoT clients.
package load

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Node is the node whose app is fed, and its session.
type Node interface {
	Now() time.Duration
	Date() time.Time
	After(d time.Duration, f func()) *engine.Timer
	Log(line string)

	Num() uint32
	// Position returns nil for a node that has none.
	Position() *mt.Position
	// Slot returns the slot of a channel that is given by name or number, or of the primary one for "".
	Slot(channel string) (uint32, error)
	// Find returns the number that a name or an id stands for and, for a node of the session, who that is.
	Find(name string) (uint32, *mt.User, bool)

	// Give hands the app a packet, or queues it while no app listens. It reports false if the queue is full.
	Give(p *mt.MeshPacket) bool
	// Frame sends the app, if there is one, a frame with any payload.
	Frame(payload []byte)
	// Transmit has the node broadcast on its primary channel.
	Transmit(data *mt.Data, done func(id uint32, err error))
}

// Feed is the nodes.Loader of one node. It is the bench's, so it outlasts the node's restarts.
type Feed struct {
	node      Node
	seed      uint64
	random    *rand.Rand
	listening bool

	crowd    []*mt.NodeInfo
	byNum    map[uint32]*mt.NodeInfo // the crowd, the squad and the senders of injected packets
	injected uint64
	stream   *stream
	squad    *squad
	bridge   *bridge
	tak      struct{ out, in, refused uint64 }
}

// New returns a Feed that does nothing yet.
func New(node Node, seed uint64, name string) *Feed {
	return &Feed{
		node:   node,
		seed:   seed,
		random: engine.Stream(seed, "meshtastic load", name),
		byNum:  map[uint32]*mt.NodeInfo{},
	}
}

// Listening says whether an app has finished its handshake. A stream waits while none has.
func (f *Feed) Listening(on bool) {
	if on != f.listening {
		f.listening = on
		f.stream.follow(on)
	}
}

// StopLoad implements nodes.Loader.
func (f *Feed) StopLoad() {
	f.stream.end()
	f.squad.disband()
	f.squad, f.bridge = nil, nil
}

// LoadState implements nodes.Loader.
func (f *Feed) LoadState() *pb.LoadState {
	state := &pb.LoadState{
		Listening: f.listening, Nodes: uint32(len(f.crowd)), Injected: f.injected, Squad: uint32(len(f.squad.infos())),
		CotEventsOut: f.tak.out, CotEventsIn: f.tak.in, CotRefused: f.tak.refused,
	}
	f.stream.describe(state)
	return state
}

func (f *Feed) date() uint32 { return uint32(f.node.Date().Unix()) }

func newID(random *rand.Rand) uint32 { return 1 + random.Uint32N(math.MaxUint32) }
