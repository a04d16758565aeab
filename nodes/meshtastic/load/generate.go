package load

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// preset is a kind of place, and what its nodes send.
type preset struct {
	nodes uint32
	rate  float64
	mix   mix
}

// mix is the share of each kind of traffic, by the kind's number.
type mix [pb.TrafficKind_TRAFFIC_KIND_ENCRYPTED + 1]int

const defaultPreset = "town"

// The shares are of text, reactions, node info, positions, waypoints, telemetry, traceroutes and encrypted packets.
var presets = map[string]preset{
	defaultPreset:       {nodes: 100, rate: 1, mix: mix{0, 100, 20, 200, 260, 10, 250, 10, 150}},
	"conference-stress": {nodes: 1600, rate: 140, mix: mix{0, 110, 90, 120, 110, 2, 110, 8, 450}},
}

const (
	pin = '📍'
	// never is the expiry of a waypoint that stays. Some apps hide one whose expiry is 0.
	never = math.MaxInt32
)

var (
	emojis = []string{"👍", "😂", "❤️", "👋", "🔥", "1️⃣", "2️⃣", "3️⃣"}
	lines  = []string{
		"radio check",
		"anyone near the main stage?",
		"coffee at the north door ☕",
		"copy, 5 by 5",
		"battery low, back soon",
		"ping",
		"¿alguien me oye?",
		"テスト",
		"line one\nline two",
		"<b>not bold</b> & \"quoted\"",
		"a long one, to see how the bubble wraps when someone uses nearly all of the packet to say that they have nothing much to say at all, except that the weather up here is fine",
	}
)

// cue is a packet of a stream, and when it is due in its pass.
type cue struct {
	at     time.Duration
	packet *mt.MeshPacket
}

// generator makes up traffic.
type generator struct {
	random *rand.Rand
	crowd  []*mt.NodeInfo
	self   uint32
	// texts are the ids of the messages so far.
	texts []uint32
}

// generate returns packets of a mix, at random times that have the preset's rate. The mix must not be empty.
func (f *Feed) generate(p preset, crowd []*mt.NodeInfo, count int) []cue {
	g := &generator{random: engine.Stream(f.seed, "meshtastic traffic", ""), crowd: crowd, self: f.node.Num()}
	var kinds []pb.TrafficKind
	for kind, share := range p.mix {
		kinds = append(kinds, slices.Repeat([]pb.TrafficKind{pb.TrafficKind(kind)}, share)...)
	}
	script, at := make([]cue, count), 0.0
	for i := range script {
		at += g.random.ExpFloat64() / p.rate
		script[i] = cue{time.Duration(at * float64(time.Second)), g.packet(pick(kinds, g.random), i)}
	}
	return script
}

func pick[T any](items []T, random *rand.Rand) T { return items[random.IntN(len(items))] }

func (g *generator) packet(kind pb.TrafficKind, serial int) *mt.MeshPacket {
	from, random := pick(g.crowd, g.random), g.random
	// The ids of a pass differ by design, which random ones would not.
	p := broadcast(from, uint32(serial+1)*0x9E3779B1, nil)
	var data *mt.Data
	switch kind {
	case pb.TrafficKind_TRAFFIC_KIND_TEXT:
		data = &mt.Data{Portnum: mt.Port_PORT_TEXT, Payload: fmt.Appendf(nil, "%s #%d", pick(lines, random), len(g.texts)+1)}
		g.texts = append(g.texts, p.Id)
	case pb.TrafficKind_TRAFFIC_KIND_REACTION:
		data = reaction(pick(emojis, random), g.reactedTo())
	case pb.TrafficKind_TRAFFIC_KIND_NODE_INFO:
		data = wire.Carry(mt.Port_PORT_NODEINFO, from.User)
	case pb.TrafficKind_TRAFFIC_KIND_POSITION:
		data = wire.Carry(mt.Port_PORT_POSITION, g.place(from))
	case pb.TrafficKind_TRAFFIC_KIND_WAYPOINT:
		at := g.place(from)
		data = wire.Carry(mt.Port_PORT_WAYPOINT, &mt.Waypoint{
			Id:         p.Id,
			Name:       fmt.Sprint("Meet ", serial),
			LatitudeI:  at.LatitudeI,
			LongitudeI: at.LongitudeI,
			Icon:       pin,
			Expire:     never,
		})
	case pb.TrafficKind_TRAFFIC_KIND_TELEMETRY:
		data = wire.BatteryData(0, wire.Battery(3400+random.Uint32N(850)))
		if random.IntN(5) == 0 {
			data = wire.WeatherData(
				0,
				&pb.Readings{TemperatureC: new(15 + 10*random.Float64()), HumidityPercent: new(40 + 40*random.Float64())},
			)
		}
	case pb.TrafficKind_TRAFFIC_KIND_TRACEROUTE:
		data = route(someOf(g.crowd, from.GetHopsAway(), random), random)
		p.To, data.RequestId = g.self, newID(random)
	default:
		noise := make([]byte, 10+random.IntN(90))
		for i := range noise {
			noise[i] = byte(random.Uint32())
		}
		p.Channel, p.Body = 16+random.Uint32N(240), &mt.MeshPacket_Encrypted{Encrypted: noise}
		return p
	}
	p.Body = &mt.MeshPacket_Decoded{Decoded: data}
	return p
}

// reactedTo picks a recent message, or one time in ten the first, which so gathers a crowd's reactions.
func (g *generator) reactedTo() uint32 {
	switch {
	case len(g.texts) == 0:
		return newID(g.random) // one that the app missed
	case g.random.IntN(10) == 0:
		return g.texts[0]
	}
	return pick(g.texts[max(0, len(g.texts)-20):], g.random)
}

// place returns a place near a node, or near the first one if it has none.
func (g *generator) place(from *mt.NodeInfo) *mt.Position {
	if from.Position == nil {
		return near(g.crowd[0].Position, crowdRadiusM, g.random)
	}
	return near(from.Position, 100, g.random)
}

// kindOf returns the kind of a packet, which is unspecified for other ports.
func kindOf(p *mt.MeshPacket) pb.TrafficKind {
	switch data := p.GetDecoded(); {
	case data == nil:
		return pb.TrafficKind_TRAFFIC_KIND_ENCRYPTED
	case data.Portnum == mt.Port_PORT_TEXT && data.Emoji != 0:
		return pb.TrafficKind_TRAFFIC_KIND_REACTION
	default:
		return portKinds[data.Portnum]
	}
}

var portKinds = map[mt.Port]pb.TrafficKind{
	mt.Port_PORT_TEXT:       pb.TrafficKind_TRAFFIC_KIND_TEXT,
	mt.Port_PORT_NODEINFO:   pb.TrafficKind_TRAFFIC_KIND_NODE_INFO,
	mt.Port_PORT_POSITION:   pb.TrafficKind_TRAFFIC_KIND_POSITION,
	mt.Port_PORT_WAYPOINT:   pb.TrafficKind_TRAFFIC_KIND_WAYPOINT,
	mt.Port_PORT_TELEMETRY:  pb.TrafficKind_TRAFFIC_KIND_TELEMETRY,
	mt.Port_PORT_TRACEROUTE: pb.TrafficKind_TRAFFIC_KIND_TRACEROUTE,
}
