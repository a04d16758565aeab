// Package fault is what each kind of fault does. A kind has a message in fault.proto, a file here, and a line in Prepare.
package fault

import (
	"math/rand/v2"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/link"
)

// World is the session, as faults act on it.
type World interface {
	link.Clock
	// Node returns the named node, or for "" the one that is served.
	Node(name string) (Node, error)
	Obstruct(o *engine.Obstacle) (lift func())
	Protocol() nodes.Protocol
}

// Node is one node, as faults act on it.
type Node interface {
	Name() string
	Station() *engine.Station
	// Link returns the link to its app, whether or not it is served now.
	Link() (Link, error)
	// CutPower switches it off, and takes its endpoint away.
	CutPower() (restore func(), err error)
	// Restart cycles its power. With erase, its flash is lost.
	Restart(erase bool) error
	// RestartWithoutClock cycles its power, and leaves its clock unset.
	RestartWithoutClock() error
	// Breakable returns its driver, if the node is running.
	Breakable() (nodes.Breakable, error)
	// Deliver hands it a packet past the air.
	Deliver(packet []byte)
	// LastPacket returns what it last sent or heard, or nil.
	LastPacket() []byte
	Move(lat, lon float64) (back func(), err error)
	// PlaceEmitter adds a node that makes noise at this one, with that strength over its thermal noise.
	PlaceEmitter(name string, snr rf.DB, dutyPercent *float64) (remove func(), err error)
}

// Link is the link between a node and its app.
type Link interface {
	Pipe(toNode bool) *link.Pipe
	Framing() nodes.Framing
	Attached() bool
	// Inject records bytes and puts them into the stream.
	Inject(data []byte, toNode bool)
	Unplug() (replug func(), err error)
	Reset()
	Refuse() (allow func())
	// SetMTU limits a BLE endpoint.
	SetMTU(size int) (restore func(), err error)
}

// Env is one fault as it starts.
type Env struct {
	World
	*pb.Fault
	Random *rand.Rand
	// Fired records that the fault has done something, and Failed that it could not.
	Fired  func(format string, args ...any)
	Failed func(err error)
}

// Start causes a fault. One that lasts returns the function that lifts it.
type Start func(env Env) (lift func(), err error)

// Prepare checks a fault, as far as that can be done before it starts.
func Prepare(f *pb.Fault, world World) (Start, error) {
	if err := checkCommon(f); err != nil {
		return nil, err
	}
	if f.GetNode() != "" {
		if _, err := world.Node(f.GetNode()); err != nil {
			return nil, err
		}
	}
	switch k := f.GetKind().(type) {
	case *pb.Fault_Unplug:
		return onLink(unplug), nil
	case *pb.Fault_Reset_:
		return onLink(reset), nil
	case *pb.Fault_Refuse:
		return onLink(refuse), nil
	case *pb.Fault_Silence:
		return inStream(silence), nil
	case *pb.Fault_HalfOpen:
		return onLink(halfOpen), nil
	case *pb.Fault_Latency:
		return latency(k.Latency)
	case *pb.Fault_Bandwidth:
		return bandwidth(k.Bandwidth)
	case *pb.Fault_Split:
		return split(k.Split)
	case *pb.Fault_Merge:
		return merge(k.Merge)
	case *pb.Fault_LoseBytes:
		return damage(k.LoseBytes, k.LoseBytes.Probability, world, loseByte)
	case *pb.Fault_ChangeBytes:
		return damage(k.ChangeBytes, k.ChangeBytes.Probability, world, changeByte)
	case *pb.Fault_CutFrames:
		return damage(k.CutFrames, k.CutFrames.Probability, world, cutFrame)
	case *pb.Fault_DropFrames:
		return damage(k.DropFrames, k.DropFrames.Probability, world, dropFrame)
	case *pb.Fault_DelayFrames:
		return delayFrames(k.DelayFrames, world)
	case *pb.Fault_Stray:
		return onLink(stray), nil
	case *pb.Fault_DebugText:
		return debugText(k.DebugText)
	case *pb.Fault_Inject:
		return inject(k.Inject)
	case *pb.Fault_Mtu:
		return mtu(k.Mtu)
	case *pb.Fault_PowerCut:
		return onNode(powerCut), nil
	case *pb.Fault_Reboot:
		return reboot(k.Reboot), nil
	case *pb.Fault_WipeFlash:
		return restart(true), nil
	case *pb.Fault_ClockOffset:
		return clockOffset(k.ClockOffset)
	case *pb.Fault_FullContacts:
		return fullContacts(k.FullContacts)
	case *pb.Fault_ContactFlood:
		return contactFlood(k.ContactFlood)
	case *pb.Fault_Backlog:
		return backlog(k.Backlog)
	case *pb.Fault_Move:
		return move(k.Move)
	case *pb.Fault_LowerPower:
		return lowerPower(k.LowerPower)
	case *pb.Fault_Emitter:
		return emitter(k.Emitter)
	case *pb.Fault_CutLink:
		return weakenLink(&pb.WeakenLinkFault{To: k.CutLink.GetTo(), Db: float64(cut), OneWay: k.CutLink.GetOneWay()}, world)
	case *pb.Fault_WeakenLink:
		return weakenLink(k.WeakenLink, world)
	case *pb.Fault_Partition:
		return partition(k.Partition, world)
	case *pb.Fault_LosePackets:
		return losePackets(k.LosePackets, world)
	case *pb.Fault_RawPacket:
		return rawPacket(k.RawPacket)
	}
	return nil, apierr.Invalid.Errorf("a fault needs a kind; `meshctl fault kinds` lists them")
}

// Kind returns the word for a fault's kind, or "" if it has none.
func Kind(f *pb.Fault) string {
	m := f.ProtoReflect()
	if field := m.WhichOneof(m.Descriptor().Oneofs().ByName("kind")); field != nil {
		return string(field.Name())
	}
	return ""
}

// onNode starts a fault at the node that it names.
func onNode(start func(Env, Node) (func(), error)) Start {
	return func(env Env) (func(), error) {
		node, err := env.World.Node(env.GetNode())
		if err != nil {
			return nil, err
		}
		return start(env, node)
	}
}

// onLink starts a fault on the link of the node that it names.
func onLink(start func(Env, Link) (func(), error)) Start {
	return onNode(func(env Env, node Node) (func(), error) {
		l, err := node.Link()
		if err != nil {
			return nil, err
		}
		return start(env, l)
	})
}

// stream is one direction of a link, as a stage in it sees it.
type stream struct {
	Env
	framing nodes.Framing
	toNode  bool
	next    func(link.Chunk)
}

func (s stream) delay() link.Delay { return link.Delay{Clock: s.World, Next: s.next} }

// inStream starts a fault that is a stage in each direction that it names.
func inStream(stage func(stream) link.Stage) Start {
	return onLink(func(env Env, l Link) (func(), error) {
		var removers []func()
		for _, toNode := range []bool{false, true} {
			if direction := env.GetDirection(); direction == pb.Direction_DIRECTION_UNSPECIFIED || toNode == (direction == pb.Direction_DIRECTION_TO_NODE) {
				removers = append(removers, l.Pipe(toNode).Insert(env.GetId(), func(next func(link.Chunk)) link.Stage {
					return stage(stream{env, l.Framing(), toNode, next})
				}))
			}
		}
		return func() {
			for _, remove := range removers {
				remove()
			}
		}, nil
	})
}

// positive checks a duration that must be given.
func positive(kind, field string, d time.Duration) error {
	if d <= 0 || d > 365*24*time.Hour {
		return apierr.Invalid.Errorf("%s needs %s above zero and up to a year, such as 500ms", kind, field)
	}
	return nil
}
