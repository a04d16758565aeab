package load

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// MaxNodes is the most made-up nodes in a database.
const MaxNodes = 5000

const (
	crowdRadiusM    = 5000
	metresPerDegree = 111_320
)

// The parts of the crowd's names. Some need more than a byte a letter, as real ones do.
var (
	firstNames = []string{
		"Amber",
		"Brisk",
		"Cobalt",
		"Dusty",
		"Écho",
		"Frosty",
		"Grüne",
		"Hollow",
		"Iron",
		"Jolly",
		"🌲 Tall",
	}
	lastNames = []string{
		"Otter",
		"Heron",
		"Badger",
		"Lynx",
		"Beacon",
		"Kite",
		"Ridge",
		"Fox",
		"Marten",
		"Wren",
		"Tower",
		"Rover",
		"山",
	}
)

// Stranger returns the number and the card of a made-up node. No one has the private half of its key.
func Stranger(seed uint64, name string) (uint32, *mt.User) {
	key := engine.Derive(seed, "meshtastic stranger", name)
	num := min(max(binary.BigEndian.Uint32(key[:]), 4), wire.Broadcast-1)
	return num, card(num, name, key[:])
}

func card(num uint32, name string, key []byte) *mt.User {
	return &mt.User{
		Id: wire.ID(
			num,
		),
		LongName:  wire.Clip(name, wire.MaxLongName),
		ShortName: wire.ShortName(nil, num),
		HwModel:   wire.Hardware,
		PublicKey: key,
	}
}

// Population returns the made-up nodes that an app's handshake lists.
func (f *Feed) Population() []*mt.NodeInfo { return slices.Concat(f.crowd, f.squad.infos()) }

// Populate implements nodes.Loader.
func (f *Feed) Populate(r *pb.PopulateRequest) error {
	crowd, err := f.makeCrowd(r.Nodes)
	if err == nil {
		f.adopt(crowd, nil)
	}
	return err
}

// makeCrowd returns made-up nodes, each with its own number. A larger crowd starts with the smaller one.
func (f *Feed) makeCrowd(size uint32) ([]*mt.NodeInfo, error) {
	if size > MaxNodes {
		return nil, apierr.Limit.Errorf("%d nodes are too many; the limit is %d", size, MaxNodes)
	}
	random, taken := engine.Stream(f.seed, "meshtastic crowd", ""), map[uint32]bool{f.node.Num(): true}
	var crowd []*mt.NodeInfo
	for i := 0; len(crowd) < int(size); i++ {
		num, user := Stranger(f.seed, fmt.Sprint(firstNames[i%len(firstNames)], " ", lastNames[i%len(lastNames)], " ", i+1))
		if taken[num] {
			continue
		}
		taken[num] = true
		info := &mt.NodeInfo{
			Num:           num,
			User:          user,
			Snr:           snr(random),
			LastHeard:     f.date() - random.Uint32N(2*3600),
			HopsAway:      new(random.Uint32N(4)),
			DeviceMetrics: wire.Battery(3400 + random.Uint32N(850)),
		}
		// A quarter of them share no position.
		if i%4 != 3 {
			info.Position = near(f.centre(), crowdRadiusM, random)
			info.Position.Time = info.LastHeard
		}
		crowd = append(crowd, info)
	}
	return crowd, nil
}

// adopt replaces the crowd. An app that has had its handshake hears the newcomers announce themselves.
func (f *Feed) adopt(crowd []*mt.NodeInfo, without []pb.TrafficKind) {
	for _, info := range crowd {
		if f.byNum[info.Num] == nil {
			f.announce(info, without)
		}
	}
	for _, info := range f.crowd {
		delete(f.byNum, info.Num)
	}
	for _, info := range crowd {
		f.byNum[info.Num] = info
	}
	f.crowd = crowd
}

func (f *Feed) announce(info *mt.NodeInfo, without []pb.TrafficKind) {
	if f.listening && info.User != nil && !slices.Contains(without, pb.TrafficKind_TRAFFIC_KIND_NODE_INFO) {
		f.node.Give(f.heard(info, wire.Carry(mt.Port_PORT_NODEINFO, info.User)))
	}
	if f.listening && info.Position != nil && !slices.Contains(without, pb.TrafficKind_TRAFFIC_KIND_POSITION) {
		f.node.Give(f.heard(info, wire.Carry(mt.Port_PORT_POSITION, info.Position)))
	}
}

// heard returns a node's broadcast as it arrives now.
func (f *Feed) heard(from *mt.NodeInfo, data *mt.Data) *mt.MeshPacket {
	p := broadcast(from, newID(f.random), data)
	p.RxTime = f.date()
	return p
}

func broadcast(from *mt.NodeInfo, id uint32, data *mt.Data) *mt.MeshPacket {
	const noiseDBm = -114
	p := wire.Decoded(from.Num, wire.Broadcast, id, data)
	p.HopStart = max(wire.DefaultHopLimit, from.GetHopsAway())
	p.HopLimit, p.TransportMechanism = p.HopStart-from.GetHopsAway(), wire.OverLoRa
	p.RxSnr, p.RxRssi = from.Snr, noiseDBm+int32(from.Snr)
	return p
}

func snr(random *rand.Rand) float32 { return float32(random.IntN(100)-60) / 4 }

// centre returns where the node is, or a place on land if it is nowhere.
func (f *Feed) centre() *mt.Position {
	if p := f.node.Position(); p != nil && p.LatitudeI != nil {
		return p
	}
	return wire.Place(56.34, -2.8)
}

// near returns a place within some metres of another.
func near(p *mt.Position, metres float64, random *rand.Rand) *mt.Position {
	lat, lon := move(
		float64(p.GetLatitudeI())/1e7,
		float64(p.GetLongitudeI())/1e7,
		metres*math.Sqrt(random.Float64()),
		360*random.Float64(),
	)
	return wire.Place(lat, lon)
}

// move goes a short way on a bearing in degrees, and stops short of the poles.
func move(lat, lon, metres, bearing float64) (float64, float64) {
	east, north := math.Sincos(bearing * math.Pi / 180)
	lat = min(max(lat+north*metres/metresPerDegree, -89), 89)
	return lat, math.Remainder(lon+east*metres/metresPerDegree/math.Cos(lat*math.Pi/180), 360)
}

// Intercept answers a packet that the app sends to a made-up node, and reports whether it is one.
// The node could not send it, and nothing on the air would answer.
func (f *Feed) Intercept(p *mt.MeshPacket) bool {
	to := f.byNum[p.To]
	if to == nil {
		return false
	}
	if p.Id == 0 {
		p.Id = newID(f.random)
	}
	f.node.Frame(wire.Marshal(wire.Status(0, wire.TxQueue, p.Id)))
	data := f.answer(to, p.GetDecoded())
	if data == nil && p.WantAck {
		data = wire.Verdict(p.Id, mt.Reason_REASON_NONE)
	}
	if data != nil {
		data.RequestId = p.Id
		answer := f.heard(to, data)
		answer.To, answer.Channel = f.node.Num(), p.Channel
		f.node.Give(answer)
	}
	return true
}

func (f *Feed) answer(from *mt.NodeInfo, request *mt.Data) *mt.Data {
	switch port := request.GetPortnum(); {
	case !request.GetWantResponse():
		return nil
	case port == mt.Port_PORT_TRACEROUTE:
		return route(someOf(f.crowd, from.GetHopsAway(), f.random), f.random)
	case port == mt.Port_PORT_NODEINFO && from.User != nil:
		return wire.Carry(port, from.User)
	case port == mt.Port_PORT_POSITION && from.Position != nil:
		return wire.Carry(port, from.Position)
	case port == mt.Port_PORT_TELEMETRY && from.DeviceMetrics != nil:
		return wire.BatteryData(f.date(), from.DeviceMetrics)
	}
	return wire.Verdict(0, mt.Reason_REASON_NO_RESPONSE)
}

// someOf returns the numbers of a few nodes, or marks for unknown ones if there are none.
func someOf(crowd []*mt.NodeInfo, count uint32, random *rand.Rand) []uint32 {
	nums := slices.Repeat([]uint32{wire.Broadcast}, int(min(count, wire.MaxHops)))
	for i := 0; i < len(nums) && len(crowd) > 0; i++ {
		nums[i] = crowd[random.IntN(len(crowd))].Num
	}
	return nums
}

// route returns the answer to a traceroute that went there and back by the same relays.
func route(relays []uint32, random *rand.Rand) *mt.Data {
	r := &mt.RouteDiscovery{Route: relays, RouteBack: slices.Clone(relays)}
	slices.Reverse(r.RouteBack)
	for range len(relays) + 1 {
		r.SnrTowards, r.SnrBack = append(r.SnrTowards, int32(4*snr(random))), append(r.SnrBack, int32(4*snr(random)))
	}
	return wire.Carry(mt.Port_PORT_TRACEROUTE, r)
}
