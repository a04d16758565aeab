package fault

import (
	"fmt"
	"slices"

	"github.com/meshbenchd/meshbench/engine"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

// Target is what a fault that is in force needs to act on, or else it tests nothing.
type Target struct {
	// Meets reports whether an event is such a thing. It is nil for a fault that acts just by being caused.
	Meets func(*event.Event) bool
	// Felt, if set, reports whether anyone is there to feel the fault now. If not, Env.Fired does not count as acting.
	Felt func() bool
	// Lacks says what was missing if none came.
	Lacks string
	// Afterwards says that an event after the fault is lifted counts too.
	Afterwards bool
}

// App is the state of the app at a fault's node, just before the fault starts.
type App uint8

// The states.
const (
	NoApp App = iota // none has attached yet
	AppAttached
	AppGone
)

// TargetOf returns the target of a fault that has just started at the node, which is nil if it has none.
func TargetOf(f *pb.Fault, world World, node Node, app App) Target {
	switch k := f.GetKind().(type) {
	case *pb.Fault_Unplug, *pb.Fault_Refuse:
		return appToCome(node, app != AppAttached, "no app was at %s then or later")
	case *pb.Fault_Silence, *pb.Fault_Latency, *pb.Fault_Bandwidth, *pb.Fault_Split, *pb.Fault_Merge:
		return anyBytes(node, f.GetDirection())
	case *pb.Fault_Mtu:
		return anyBytes(node, pb.Direction_DIRECTION_TO_APP)
	case *pb.Fault_DebugText:
		return frames(node, pb.Direction_DIRECTION_TO_APP, nil, k.DebugText.Probability)
	case *pb.Fault_LoseBytes:
		return frames(node, f.GetDirection(), k.LoseBytes.GetFrames(), k.LoseBytes.Probability)
	case *pb.Fault_ChangeBytes:
		return frames(node, f.GetDirection(), k.ChangeBytes.GetFrames(), k.ChangeBytes.Probability)
	case *pb.Fault_CutFrames:
		return frames(node, f.GetDirection(), k.CutFrames.GetFrames(), k.CutFrames.Probability)
	case *pb.Fault_DropFrames:
		return frames(node, f.GetDirection(), k.DropFrames.GetFrames(), k.DropFrames.Probability)
	case *pb.Fault_DelayFrames:
		return frames(node, f.GetDirection(), k.DelayFrames.GetFrames(), k.DelayFrames.Probability)
	case *pb.Fault_Move:
		return packets(world, "no packet was sent", func(*engine.Transmission) bool { return true })
	case *pb.Fault_LowerPower:
		return packets(world, node.Name()+" sent no packet", func(t *engine.Transmission) bool {
			return t.From == number(node)
		})
	case *pb.Fault_Emitter:
		return paths(world, "no packet came to "+node.Name(), func(_, to int32) bool { return to == number(node) })
	case *pb.Fault_CutLink:
		return overLink(world, node, k.CutLink.GetTo(), k.CutLink.GetOneWay())
	case *pb.Fault_WeakenLink:
		return overLink(world, node, k.WeakenLink.GetTo(), k.WeakenLink.GetOneWay())
	case *pb.Fault_Partition:
		inside := numbers(world, k.Partition.GetNodes()...)
		return paths(world, "no packet would have crossed it", func(from, to int32) bool {
			return inside[from] != inside[to]
		})
	case *pb.Fault_LosePackets:
		return losable(world, f.GetNode(), k.LosePackets.GetTypes())
	case *pb.Fault_RawPacket, *pb.Fault_Reset_, *pb.Fault_HalfOpen, *pb.Fault_Stray, *pb.Fault_Inject:
		return Target{}
	}
	return appToCome(node, app == AppGone, "the app had left %s, and did not come back; keep it running for longer")
}

func number(node Node) int32 { return node.Station().ID() }

// numbers returns the set of those of the nodes that are still in the session.
func numbers(world World, names ...string) map[int32]bool {
	set := map[int32]bool{}
	for _, name := range names {
		if node, err := world.Node(name); err == nil {
			set[number(node)] = true
		}
	}
	return set
}

// appToCome is the target of a fault that an app which is missing now would find later.
func appToCome(node Node, missing bool, lacks string) Target {
	if !missing {
		return Target{}
	}
	return Target{Lacks: fmt.Sprintf(lacks, node.Name()), Afterwards: true, Meets: func(e *event.Event) bool {
		return e.Kind == event.Noted && e.Note == event.Attached && e.Node == number(node)
	}}
}

func goes(direction pb.Direction, toNode bool) bool {
	return direction == pb.Direction_DIRECTION_UNSPECIFIED || toNode == (direction == pb.Direction_DIRECTION_TO_NODE)
}

// onAppLink returns a test for the tokens that go that way between a node and an app that is there.
func onAppLink(node Node, l Link, direction pb.Direction) func(*event.Event) bool {
	return func(e *event.Event) bool {
		return e.Kind == event.Frame && e.Node == number(node) && !e.Bench && goes(direction, e.ToNode) && l.Attached()
	}
}

func anyBytes(node Node, direction pb.Direction) Target {
	l, _ := node.Link() // the fault has started on it
	return Target{
		Lacks: fmt.Sprintf("nothing went that way between %s and an app while it was in force", node.Name()),
		Meets: onAppLink(node, l, direction),
	}
}

// frames is met by a frame that chance has spared. One that is struck is told by Env.Fired.
func frames(node Node, direction pb.Direction, names []string, probability *float64) Target {
	l, _ := node.Link() // the fault has started on it
	crosses := onAppLink(node, l, direction)
	return Target{
		Felt:  l.Attached,
		Lacks: fmt.Sprintf("no such frame went between %s and an app while it was in force", node.Name()),
		Meets: func(e *event.Event) bool {
			if probability == nil || !crosses(e) {
				return false
			}
			name := l.Framing().Name(e.Data, e.ToNode)
			return name != "" && matches(names, name)
		},
	}
}

// packets is met by a transmission that starts from now on, since one in flight keeps the paths that it had.
func packets(world World, lacks string, meets func(*engine.Transmission) bool) Target {
	from := world.Now()
	return Target{Lacks: lacks + " while it was in force", Meets: func(e *event.Event) bool {
		return e.Kind == event.Transmitted && e.Transmission.Start >= from && meets(e.Transmission)
	}}
}

func paths(world World, lacks string, affects func(from, to int32) bool) Target {
	return packets(world, lacks, func(t *engine.Transmission) bool {
		return slices.ContainsFunc(t.Receptions, func(got engine.Reception) bool {
			return affects(t.From, got.Station)
		})
	})
}

func overLink(world World, node Node, other string, oneWay bool) Target {
	near, far := number(node), numbers(world, other)
	lacks := fmt.Sprintf("no packet took the link from %s to %s", node.Name(), other)
	return paths(world, lacks, func(from, to int32) bool {
		return from == near && far[to] || !oneWay && far[from] && to == near
	})
}

// losable is met by a packet that chance has spared. One that is lost is told by Env.Fired.
func losable(world World, node string, types []string) Target {
	only := numbers(world, node)
	received := func(got engine.Reception) bool {
		return got.Outcome == engine.Received && (node == "" || only[got.Station])
	}
	return packets(world, "no such packet arrived", func(t *engine.Transmission) bool {
		return slices.ContainsFunc(t.Receptions, received) && matches(types, world.Protocol().PacketType(t.Packet.Data))
	})
}
