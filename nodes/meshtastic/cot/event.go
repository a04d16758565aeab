// Package cot turns Cursor-on-Target events into Meshtastic's TAK packets and back.
package cot

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
)

// The types of event that both formats carry, and the room that everyone is in.
const (
	Unit     = "a-f-G-U-C"
	Chat     = "b-t-f"
	AllRooms = "All Chat Rooms"
)

// Event is as much of a CoT event as the mesh carries.
type Event struct {
	Type string
	// UID is the unit's, also in a chat, which MessageID tells from the unit's others.
	UID, MessageID       string
	Callsign, Team, Role string
	Lat, Lon             float64
	AltitudeM            float64
	SpeedMPS, CourseDeg  float64
	Battery              uint32
	Stale                time.Duration
	// Text is a chat's message, or any other event's remarks. To is a chat's room or recipient.
	Text, To string
}

// unknown stands for a height or an error that is not known.
const unknown = 9999999

const defaultStale = 2 * time.Minute

// document is an <event>. Its numbers are decimals, since XML Schema's have no exponent.
type document struct {
	XMLName xml.Name `xml:"event"`
	Version string   `xml:"version,attr"`
	UID     string   `xml:"uid,attr"`
	Type    string   `xml:"type,attr"`
	How     string   `xml:"how,attr"`
	Time    string   `xml:"time,attr"`
	Start   string   `xml:"start,attr"`
	Stale   string   `xml:"stale,attr"`
	Point   struct {
		Lat decimal `xml:"lat,attr"`
		Lon decimal `xml:"lon,attr"`
		HAE decimal `xml:"hae,attr"`
		CE  decimal `xml:"ce,attr"`
		LE  decimal `xml:"le,attr"`
	} `xml:"point"`
	Detail struct {
		Contact *contact `xml:"contact"`
		Group   *group   `xml:"__group"`
		Status  *status  `xml:"status"`
		Track   *track   `xml:"track"`
		Chat    *chat    `xml:"__chat"`
		Link    *link    `xml:"link"`
		Remarks *remarks `xml:"remarks"`
	} `xml:"detail"`
}

type (
	contact struct {
		Callsign string `xml:"callsign,attr"`
		Endpoint string `xml:"endpoint,attr,omitempty"`
	}
	group struct {
		Name string `xml:"name,attr"`
		Role string `xml:"role,attr"`
	}
	status struct {
		Battery decimal `xml:"battery,attr"`
	}
	track struct {
		Speed  decimal `xml:"speed,attr"`
		Course decimal `xml:"course,attr"`
	}
	chat struct {
		ID      string `xml:"id,attr"`
		Room    string `xml:"chatroom,attr"`
		Message string `xml:"messageId,attr"`
		Sender  string `xml:"senderCallsign,attr"`
		Group   struct {
			ID   string `xml:"id,attr"`
			From string `xml:"uid0,attr"`
			To   string `xml:"uid1,attr"`
		} `xml:"chatgrp"`
	}
	link struct {
		UID      string `xml:"uid,attr"`
		Type     string `xml:"type,attr"`
		Relation string `xml:"relation,attr"`
	}
	remarks struct {
		Source string `xml:"source,attr,omitempty"`
		To     string `xml:"to,attr,omitempty"`
		Text   string `xml:",chardata"`
	}
)

type decimal float64

func (d decimal) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%.7f", float64(d)), nil }

// within returns a reading, or 0 for one that is out of range, as those are that stand for unknown.
func (d decimal) within(low, high float64) float64 {
	if low <= float64(d) && float64(d) <= high {
		return float64(d)
	}
	return 0
}

// Parse reads one <event>.
func Parse(text []byte) (*Event, error) {
	var doc document
	if err := xml.Unmarshal(text, &doc); err != nil {
		return nil, fmt.Errorf("it is not a CoT event: %w", err)
	}
	e := &Event{
		Type:      doc.Type,
		UID:       doc.UID,
		Lat:       float64(doc.Point.Lat),
		Lon:       float64(doc.Point.Lon),
		AltitudeM: doc.Point.HAE.within(-1e5, 1e6),
	}
	switch {
	case e.UID == "" || e.Type == "":
		return nil, errors.New("a CoT event needs a uid and a type")
	case !wire.OnEarth(e.Lat, e.Lon):
		return nil, fmt.Errorf("the event's point %g, %g is not a latitude and a longitude", e.Lat, e.Lon)
	}
	sent, sentErr := time.Parse(time.RFC3339, doc.Time)
	if stale, err := time.Parse(time.RFC3339, doc.Stale); sentErr == nil && err == nil {
		e.Stale = min(max(stale.Sub(sent), 0), math.MaxUint32*time.Second)
	}
	detail := doc.Detail
	g, t := cmp.Or(detail.Group, &group{}), cmp.Or(detail.Track, &track{})
	e.Callsign, e.Team, e.Role = cmp.Or(detail.Contact, &contact{}).Callsign, g.Name, g.Role
	e.SpeedMPS, e.CourseDeg = t.Speed.within(0, 1e5), t.Course.within(0, 360)
	e.Battery, e.Text = uint32(
		cmp.Or(detail.Status, &status{}).Battery.within(0, 100),
	), cmp.Or(
		detail.Remarks,
		&remarks{},
	).Text
	if e.Type == Chat {
		c := cmp.Or(detail.Chat, &chat{})
		e.splitUID()
		e.UID = cmp.Or(c.Group.From, cmp.Or(detail.Link, &link{}).UID, e.UID)
		e.Callsign, e.To = cmp.Or(c.Sender, e.Callsign), cmp.Or(c.ID, c.Room, e.To)
	}
	return e, nil
}

// splitUID takes apart a chat's uid, which is GeoChat.SENDER.ROOM.ID.
func (e *Event) splitUID() {
	if parts := strings.Split(e.UID, "."); len(parts) >= 4 && parts[0] == "GeoChat" {
		last := len(parts) - 1
		e.UID, e.To, e.MessageID = strings.Join(parts[1:last-1], "."), cmp.Or(e.To, parts[last-1]), parts[last]
	}
}

// eventUID is the inverse of splitUID.
func (e *Event) eventUID() string {
	if e.Type != Chat {
		return e.UID
	}
	return strings.Join([]string{"GeoChat", e.UID, cmp.Or(e.To, AllRooms), e.MessageID}, ".")
}

// XML writes the event as one that happened at a date.
func (e *Event) XML(date time.Time) []byte {
	stamp := func(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }
	doc := document{
		Version: "2.0", UID: e.eventUID(), Type: e.Type, How: "m-g",
		Time: stamp(date), Start: stamp(date), Stale: stamp(date.Add(cmp.Or(e.Stale, defaultStale))),
	}
	point, detail := &doc.Point, &doc.Detail
	point.Lat, point.Lon, point.HAE, point.CE, point.LE = decimal(
		e.Lat,
	), decimal(
		e.Lon,
	), decimal(
		e.AltitudeM,
	), unknown, unknown
	if e.Text != "" {
		detail.Remarks = &remarks{Text: e.Text}
	}
	if room := cmp.Or(e.To, AllRooms); e.Type == Chat {
		doc.How, detail.Link = "h-g-i-g-o", &link{UID: e.UID, Type: Unit, Relation: "p-p"}
		detail.Remarks = &remarks{Source: "BAO.F.ATAK." + e.UID, To: room, Text: e.Text}
		detail.Chat = &chat{ID: room, Room: room, Message: e.MessageID, Sender: e.Callsign}
		detail.Chat.Group.ID, detail.Chat.Group.From, detail.Chat.Group.To = room, e.UID, room
	} else {
		detail.Contact, detail.Track = &contact{Callsign: e.Callsign}, &track{decimal(e.SpeedMPS), decimal(e.CourseDeg)}
		if e.Team != "" {
			// The endpoint makes the unit a contact that can be chatted with, through the server.
			detail.Group, detail.Status, detail.Contact.Endpoint = &group{
				e.Team,
				e.Role,
			}, &status{
				decimal(e.Battery),
			}, "*:-1:stcp"
		}
	}
	text, _ := xml.Marshal(doc) // it has nothing that cannot be written
	return append(text, '\n')
}
