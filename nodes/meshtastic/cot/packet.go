package cot

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// maxPayload is the most that the apps put in a TAK packet.
const maxPayload = 225

// Teams are the team colours, by their numbers from 1.
var Teams = []string{
	"White",
	"Yellow",
	"Orange",
	"Magenta",
	"Red",
	"Maroon",
	"Purple",
	"Dark Blue",
	"Blue",
	"Cyan",
	"Teal",
	"Green",
	"Dark Green",
	"Brown",
}

// Roles are the places in a team, by their numbers from 1.
var Roles = []string{"Team Member", "Team Lead", "HQ", "Sniper", "Medic", "Forward Observer", "RTO", "K9"}

// The numbers of the ways in which an event came about.
const byMachine, byHand = 2, 3

func numberOf(names []string, name string) uint32 { return uint32(slices.Index(names, name) + 1) }

func nameOf(names []string, number uint32) string {
	if number == 0 || number > uint32(len(names)) {
		return ""
	}
	return names[number-1]
}

// Codec packs events in one format, and unpacks both.
type Codec struct {
	second     bool
	dictionary *dictionary
}

// NewCodec returns a codec that compresses the second format if there is a zstd dictionary.
func NewCodec(format pb.TakFormat, zstdDictionary []byte) (c *Codec, err error) {
	c = &Codec{
		second: format == pb.TakFormat_TAK_FORMAT_V2 ||
			format == pb.TakFormat_TAK_FORMAT_UNSPECIFIED && len(zstdDictionary) > 0,
	}
	if len(zstdDictionary) > 0 {
		c.dictionary, err = newDictionary(zstdDictionary)
	}
	return c, err
}

// Pack returns the payload that carries an event.
func (c *Codec) Pack(e *Event) (data *mt.Data, err error) {
	switch {
	case strings.HasPrefix(e.Type, "u-") || e.Type == "b-m-r":
		return nil, fmt.Errorf("%q is a drawing or a route, and the bench carries only one point", e.Type)
	case c.second:
		plain := wire.Marshal(second(e))
		data = &mt.Data{Portnum: mt.Port_PORT_ATAK_V2, Payload: append([]byte{wire.Uncompressed}, plain...)}
		if c.dictionary != nil && len(plain) <= maxPlain {
			if small := c.dictionary.compress(plain); len(small) < len(plain) {
				data.Payload = append([]byte{groundDictionary}, small...)
			}
		}
	case e.Type == Chat || strings.HasPrefix(e.Type, "a-f-G"):
		data = wire.Carry(mt.Port_PORT_ATAK, first(e))
	default:
		return nil, fmt.Errorf("format v1 carries only chat and friendly ground units, not %q; use v2", e.Type)
	}
	if len(data.Payload) > maxPayload {
		return nil, fmt.Errorf("the event takes %d bytes, and a packet holds %d", len(data.Payload), maxPayload)
	}
	return data, nil
}

func whole(f float64) int32 { return int32(math.Round(f)) }

func first(e *Event) *mt.TAKPacket {
	p := &mt.TAKPacket{
		Contact: &mt.Contact{Callsign: e.Callsign, DeviceCallsign: e.UID},
		Group:   &mt.Group{Role: numberOf(Roles, e.Role), Team: numberOf(Teams, e.Team)},
		Status:  &mt.Status{Battery: e.Battery},
		Event: &mt.TAKPacket_Pli{Pli: &mt.PLI{
			LatitudeI: *wire.Degrees(e.Lat), LongitudeI: *wire.Degrees(e.Lon), Altitude: whole(e.AltitudeM),
			Speed: uint32(whole(e.SpeedMPS)), Course: uint32(whole(e.CourseDeg)),
		}},
	}
	if e.Type == Chat {
		p.Event = &mt.TAKPacket_Chat{Chat: &mt.GeoChat{Message: e.Text, To: new(cmp.Or(e.To, AllRooms))}}
	}
	return p
}

func second(e *Event) *mt.TAKPacketV2 {
	p := &mt.TAKPacketV2{
		CotTypeStr: e.Type,
		How:        byMachine,
		Uid:        e.eventUID(),
		Callsign:   e.Callsign,
		Team: numberOf(
			Teams,
			e.Team,
		),
		Role:         numberOf(Roles, e.Role),
		Battery:      e.Battery,
		StaleSeconds: uint32(e.Stale / time.Second),
		LatitudeI:    *wire.Degrees(e.Lat),
		LongitudeI:   *wire.Degrees(e.Lon),
		Altitude:     whole(e.AltitudeM),
		Speed:        uint32(whole(e.SpeedMPS * 100)),
		Course:       uint32(whole(e.CourseDeg * 100)),
		Remarks:      e.Text,
	}
	for number, name := range types {
		if name == e.Type {
			p.CotTypeId, p.CotTypeStr = number, ""
		}
	}
	if e.Type == Chat {
		// This format has the sender's callsign where the first has the recipient's.
		p.How, p.Remarks, p.Chat = byHand, "", &mt.GeoChat{Message: e.Text, ToCallsign: &e.Callsign}
		if cmp.Or(e.To, AllRooms) != AllRooms {
			p.Chat.To = &e.To
		}
	}
	return p
}

// Unpack returns the event in a packet, or nil and no error if the packet is not on a TAK port.
func (c *Codec) Unpack(packet *mt.MeshPacket) (e *Event, err error) {
	switch data := packet.GetDecoded(); data.GetPortnum() {
	case mt.Port_PORT_ATAK:
		e, err = fromFirst(wire.Payload[mt.TAKPacket](data, mt.Port_PORT_ATAK))
	case mt.Port_PORT_ATAK_V2:
		e, err = c.fromSecond(data.Payload)
	}
	switch {
	case e == nil:
		return nil, err
	case !wire.OnEarth(e.Lat, e.Lon):
		return nil, fmt.Errorf("its position %g, %g is not a latitude and a longitude", e.Lat, e.Lon)
	}
	e.UID, e.MessageID = cmp.Or(e.UID, wire.ID(packet.From)), cmp.Or(e.MessageID, fmt.Sprintf("%08x", packet.Id))
	return e, nil
}

func fromFirst(p *mt.TAKPacket) (*Event, error) {
	switch {
	case p.GetIsCompressed():
		return nil, errors.New("its strings are compressed, as old firmware sent them")
	case p.GetEvent() == nil:
		return nil, errors.New("it holds neither a position nor a chat")
	}
	pli := p.GetPli()
	e := &Event{
		Type:     Unit,
		UID:      p.Contact.GetDeviceCallsign(),
		Callsign: p.Contact.GetCallsign(),
		Battery:  p.Status.GetBattery(),
		Team:     nameOf(Teams, p.Group.GetTeam()),
		Role:     nameOf(Roles, p.Group.GetRole()),
		Lat: float64(
			pli.GetLatitudeI(),
		) / 1e7,
		Lon:       float64(pli.GetLongitudeI()) / 1e7,
		AltitudeM: float64(pli.GetAltitude()),
		SpeedMPS:  float64(pli.GetSpeed()),
		CourseDeg: float64(pli.GetCourse()),
	}
	if chat := p.GetChat(); chat != nil {
		e.Type, e.Text, e.To = Chat, chat.Message, chat.GetTo()
	}
	return e, nil
}

func (c *Codec) fromSecond(payload []byte) (e *Event, err error) {
	if len(payload) < 2 {
		return nil, errors.New("it is empty")
	}
	plain := payload[1:]
	switch flags := payload[0]; {
	case flags == wire.Uncompressed:
	case flags&dictionaryBits != groundDictionary:
		return nil, fmt.Errorf("it is a fragment or an aircraft's track (flags %#02x), which the bench does not read", flags)
	case c.dictionary == nil:
		return nil, errors.New("it is compressed; give the bridge the app's dictionary")
	default:
		if plain, err = c.dictionary.decompress(plain); err != nil {
			return nil, fmt.Errorf("the dictionary does not open it: %w", err)
		}
	}
	p := &mt.TAKPacketV2{}
	if err := proto.Unmarshal(plain, p); err != nil {
		return nil, errors.New("it is damaged, or was compressed with another dictionary")
	}
	e = &Event{
		Type: cmp.Or(types[p.CotTypeId], p.CotTypeStr), UID: p.Uid, Callsign: p.Callsign, Battery: p.Battery, Text: p.Remarks,
		Team: nameOf(Teams, p.Team), Role: nameOf(Roles, p.Role), Stale: time.Duration(p.StaleSeconds) * time.Second,
		Lat: float64(p.LatitudeI) / 1e7, Lon: float64(p.LongitudeI) / 1e7, AltitudeM: float64(p.Altitude),
		SpeedMPS: float64(p.Speed) / 100, CourseDeg: float64(p.Course) / 100,
	}
	if e.Type == "" {
		return nil, fmt.Errorf("its type has the number %d, which the bench does not read", p.CotTypeId)
	}
	if e.Type == Chat {
		e.Text, e.To, e.Callsign = p.Chat.GetMessage(), p.Chat.GetTo(), cmp.Or(p.Callsign, p.Chat.GetToCallsign())
		e.splitUID()
	}
	return e, nil
}
