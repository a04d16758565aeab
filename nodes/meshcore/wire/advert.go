package wire

import (
	"fmt"
	"math"
	"slices"
)

// NodeType is what a node says that it is.
type NodeType byte

// The node types.
const (
	NodeNone NodeType = iota
	NodeCompanion
	NodeRepeater
	NodeRoom
	NodeSensor
)

func (t NodeType) String() string {
	if t > NodeSensor {
		return fmt.Sprintf("type_%d", byte(t))
	}
	return [...]string{"none", "companion", "repeater", "room", "sensor"}[t]
}

// Position is in millionths of a degree.
type Position struct{ Lat, Lon int32 }

// PositionOf converts from degrees, to the nearest step.
func PositionOf(lat, lon float64) Position {
	return Position{int32(math.Round(lat * 1e6)), int32(math.Round(lon * 1e6))}
}

// Append appends the latitude and the longitude.
func (p Position) Append(b []byte) []byte {
	return le.AppendUint32(le.AppendUint32(b, uint32(p.Lat)), uint32(p.Lon))
}

func (p Position) String() string {
	return fmt.Sprintf("%.6f, %.6f", float64(p.Lat)/1e6, float64(p.Lon)/1e6)
}

// MaxAdvertData is the most that an advert says of its node. Receivers ignore any more.
const MaxAdvertData = 32

// Advert is a node's signed announcement of itself.
type Advert struct {
	Key       PublicKey
	Timestamp uint32
	Signature []byte
	// Data is for ParseAdvertData.
	Data []byte
}

// SignAdvert returns the payload of an advert.
func SignAdvert(id *Identity, timestamp uint32, data []byte) []byte {
	signed := Advert{Key: id.Public, Timestamp: timestamp, Data: data}.signed()
	head := len(signed) - len(data)
	return slices.Concat(signed[:head], id.Sign(signed), data)
}

// ParseAdvert reads the payload of an advert, without checking its signature.
func ParseAdvert(payload []byte) (Advert, bool) {
	r := NewReader(payload)
	a := Advert{Key: r.Key(), Timestamp: r.U32(), Signature: r.Bytes(64), Data: r.Rest()}
	a.Data = a.Data[:min(len(a.Data), MaxAdvertData)]
	return a, r.OK()
}

// Verify checks the signature.
func (a Advert) Verify() bool { return a.Key.Verify(a.signed(), a.Signature) }

func (a Advert) signed() []byte { return append(le.AppendUint32(a.Key[:], a.Timestamp), a.Data...) }

// AdvertData is what an advert says of its node.
type AdvertData struct {
	Type        NodeType
	HasPosition bool
	Position    Position
	// Features are sent where they are not zero.
	Features [2]uint16
	Name     string
}

const (
	advertPosition = 0x10
	advertFeature  = 0x20 // and the next bit for the second
	advertName     = 0x80
)

// Encode cuts the name to the whole characters that fit.
func (d AdvertData) Encode() []byte {
	b := append(make([]byte, 0, MaxAdvertData), byte(d.Type))
	if d.HasPosition {
		b[0] |= advertPosition
		b = d.Position.Append(b)
	}
	for i, feature := range d.Features {
		if feature != 0 {
			b[0] |= advertFeature << i
			b = le.AppendUint16(b, feature)
		}
	}
	if name := CutText(d.Name, MaxAdvertData-len(b)); name != "" {
		b[0] |= advertName
		b = append(b, name...)
	}
	return b
}

// ParseAdvertData returns false if the data ends before the fields that it announces.
func ParseAdvertData(data []byte) (AdvertData, bool) {
	r := NewReader(data)
	flags := r.U8()
	d := AdvertData{Type: NodeType(flags & 15), HasPosition: flags&advertPosition != 0}
	if d.HasPosition {
		d.Position = r.Position()
	}
	for i := range d.Features {
		if flags&(advertFeature<<i) != 0 {
			d.Features[i] = r.U16()
		}
	}
	if flags&advertName != 0 {
		d.Name = CString(r.Rest())
	}
	return d, r.OK()
}
