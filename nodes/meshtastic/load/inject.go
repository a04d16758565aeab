package load

import (
	"cmp"
	"math"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// The firmware's limits on a waypoint, in bytes.
const maxWaypointName, maxWaypointDescription = 29, 99

// Inject implements nodes.Loader.
func (f *Feed) Inject(r *pb.InjectRequest) (*pb.InjectResponse, error) {
	if raw := r.GetRaw(); raw != nil && raw.Port == 0 {
		return f.injectFrame(raw.Data)
	}
	from, madeUp, err := f.sender(cmp.Or(r.From, "Visitor"))
	if err != nil {
		return nil, err
	}
	packets, err := f.packets(r, from)
	if err != nil {
		return nil, err
	}
	if madeUp && len(f.byNum) < 2*MaxNodes {
		f.byNum[from.Num] = from
	}
	reply := &pb.InjectResponse{From: wire.ID(from.Num), Queued: !f.listening}
	for _, p := range packets {
		if !f.node.Give(p) {
			return nil, apierr.Limit.Errorf("no app is listening and the offline queue is full; connect one first")
		}
		f.injected++
		f.Saw(p)
		reply.Ids = append(reply.Ids, p.Id)
	}
	return reply, nil
}

func (f *Feed) injectFrame(payload []byte) (*pb.InjectResponse, error) {
	switch {
	case len(payload) > wire.MaxFrame:
		return nil, apierr.Invalid.Errorf("the frame has %d bytes, and the limit is %d", len(payload), wire.MaxFrame)
	case !f.listening:
		return nil, apierr.State.Errorf("no app is listening, and only packets can wait for one; connect it first")
	}
	f.node.Frame(payload)
	f.injected++
	reply, m := &pb.InjectResponse{}, &mt.FromRadio{}
	if proto.Unmarshal(payload, m) == nil && m.GetPacket() != nil {
		reply.From, reply.Ids = wire.ID(m.GetPacket().From), []uint32{m.GetPacket().Id}
	}
	return reply, nil
}

// sender returns the node that a name stands for, and whether it has just been made up.
func (f *Feed) sender(name string) (*mt.NodeInfo, bool, error) {
	num, user, found := f.node.Find(name)
	madeUp := !found
	switch {
	case madeUp && strings.HasPrefix(name, "!"):
		return nil, false, apierr.Invalid.Errorf("%q is not a node's number, which has 8 hex digits", name)
	case madeUp:
		num, user = Stranger(f.seed, name)
	case user == nil:
		user = card(num, "Meshtastic "+wire.ShortName(nil, num), nil)
	}
	if known := f.byNum[num]; known != nil {
		return known, false, nil
	}
	return &mt.NodeInfo{Num: num, User: user, Snr: 6}, madeUp, nil
}

func (f *Feed) packets(r *pb.InjectRequest, from *mt.NodeInfo) (packets []*mt.MeshPacket, err error) {
	slot, err := f.node.Slot(r.Channel)
	if err != nil {
		return nil, err
	}
	hops := cmp.Or(r.Hops, uint32(len(r.GetTraceroute().GetVia())))
	if hops > wire.MaxHops {
		return nil, apierr.Invalid.Errorf("a packet passes at most %d relays", wire.MaxHops)
	}
	payloads, err := f.payloads(r, from)
	if err != nil {
		return nil, err
	}
	for _, data := range payloads {
		if len(data.Payload) > wire.MaxPayload {
			return nil, apierr.Invalid.Errorf(
				"the payload has %d bytes, and a packet holds %d",
				len(data.Payload),
				wire.MaxPayload,
			)
		}
		p := f.heard(&mt.NodeInfo{Num: from.Num, Snr: from.Snr, HopsAway: &hops}, data)
		p.Channel = slot
		if r.Direct || r.GetTraceroute() != nil {
			p.To = f.node.Num()
			if key := from.User.GetPublicKey(); key != nil && wire.Private(data.Portnum) {
				p.Channel, p.PkiEncrypted, p.PublicKey = 0, true, key
			}
		}
		packets = append(packets, p)
	}
	return packets, nil
}

func (f *Feed) payloads(r *pb.InjectRequest, from *mt.NodeInfo) ([]*mt.Data, error) {
	one := func(data *mt.Data, err error) ([]*mt.Data, error) { return []*mt.Data{data}, err }
	switch kind := r.Kind.(type) {
	case *pb.InjectRequest_Text_:
		return one(
			&mt.Data{Portnum: mt.Port_PORT_TEXT, Payload: []byte(kind.Text.GetText()), ReplyId: kind.Text.GetReplyTo()},
			nil,
		)
	case *pb.InjectRequest_Reaction_:
		if kind.Reaction.GetReplyTo() == 0 {
			return nil, apierr.Invalid.Errorf("a reaction needs reply_to, the id of its message")
		}
		return one(reaction(cmp.Or(kind.Reaction.Emoji, emojis[0]), kind.Reaction.ReplyTo), nil)
	case *pb.InjectRequest_NodeInfo_:
		return one(nodeInfo(kind.NodeInfo, from.User))
	case *pb.InjectRequest_Position_:
		position := wire.Place(kind.Position.GetLat(), kind.Position.GetLon())
		position.Altitude, position.Time = new(kind.Position.GetAltitudeM()), f.date()
		return one(wire.Carry(mt.Port_PORT_POSITION, position), checkPlace(kind.Position.GetLat(), kind.Position.GetLon()))
	case *pb.InjectRequest_Waypoint_:
		return one(f.waypoint(kind.Waypoint))
	case *pb.InjectRequest_Telemetry_:
		return f.telemetry(kind.Telemetry.GetReadings())
	case *pb.InjectRequest_Traceroute_:
		return one(f.traceroute(kind.Traceroute))
	case *pb.InjectRequest_Raw_:
		if kind.Raw.GetPort() > 511 {
			return nil, apierr.Invalid.Errorf("port numbers go up to 511")
		}
		return one(&mt.Data{Portnum: mt.Port(kind.Raw.GetPort()), Payload: kind.Raw.GetData()}, nil)
	}
	return nil, apierr.Invalid.Errorf(
		"give the packet a kind: text, reaction, node_info, position, waypoint, telemetry, traceroute or raw",
	)
}

func reaction(emoji string, to uint32) *mt.Data {
	return &mt.Data{Portnum: mt.Port_PORT_TEXT, Payload: []byte(emoji), ReplyId: to, Emoji: 1}
}

func checkPlace(lat, lon float64) error {
	if !wire.OnEarth(lat, lon) {
		return apierr.Invalid.Errorf("%g, %g is not a latitude and a longitude", lat, lon)
	}
	return nil
}

func nodeInfo(r *pb.InjectRequest_NodeInfo, user *mt.User) (*mt.Data, error) {
	if len(r.GetLongName()) > wire.MaxLongName || len(r.GetShortName()) > wire.MaxShortName {
		return nil, apierr.Invalid.Errorf(
			"long_name has at most %d bytes, and short_name %d",
			wire.MaxLongName,
			wire.MaxShortName,
		)
	}
	named := &mt.User{}
	proto.Merge(named, user)
	proto.Merge(named, &mt.User{LongName: r.GetLongName(), ShortName: r.GetShortName()})
	return wire.Carry(mt.Port_PORT_NODEINFO, named), nil
}

func (f *Feed) waypoint(r *pb.InjectRequest_Waypoint) (*mt.Data, error) {
	if len(r.GetName()) > maxWaypointName || len(r.GetDescription()) > maxWaypointDescription {
		return nil, apierr.Invalid.Errorf(
			"a waypoint's name has at most %d bytes, and its description %d",
			maxWaypointName,
			maxWaypointDescription,
		)
	}
	w := &mt.Waypoint{
		Id: cmp.Or(r.GetId(), newID(f.random)), Name: r.GetName(), Description: r.GetDescription(), Icon: pin,
		LatitudeI: wire.Degrees(r.GetLat()), LongitudeI: wire.Degrees(r.GetLon()), Expire: never,
	}
	if r.GetExpiresIn() != nil {
		w.Expire = uint32(min(max(int64(f.date())+int64(r.ExpiresIn.AsDuration()/time.Second), 1), math.MaxUint32))
	}
	return wire.Carry(mt.Port_PORT_WAYPOINT, w), checkPlace(r.GetLat(), r.GetLon())
}

func (f *Feed) telemetry(r *pb.Readings) (payloads []*mt.Data, err error) {
	if r != nil && r.BatteryMv != nil {
		payloads = append(payloads, wire.BatteryData(f.date(), wire.Battery(r.GetBatteryMv())))
	}
	if weather := wire.WeatherData(f.date(), r); weather != nil {
		payloads = append(payloads, weather)
	}
	if payloads == nil {
		return nil, apierr.Invalid.Errorf("telemetry needs readings, such as battery_mv or temperature_c")
	}
	return payloads, nil
}

func (f *Feed) traceroute(r *pb.InjectRequest_Traceroute) (*mt.Data, error) {
	if len(r.GetVia()) > wire.MaxHops {
		return nil, apierr.Invalid.Errorf("a route has at most %d relays", wire.MaxHops)
	}
	var relays []uint32
	for _, name := range r.GetVia() {
		relay, _, err := f.sender(name)
		if err != nil {
			return nil, err
		}
		relays = append(relays, relay.Num)
	}
	data := route(relays, f.random)
	// Apps list only a traceroute that answers a request.
	data.RequestId = cmp.Or(r.GetReplyTo(), newID(f.random))
	return data, nil
}
