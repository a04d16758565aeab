// Package bridge is the protocol between a native MeshCore build and its simulator, and the build's side of it.
//
// The build dials in over TCP. Each message is a kind, a 16-bit big-endian length and a payload. The build
// stands still until it gets a Tick, runs up to that time, and answers with Stats and an Ack.
package bridge

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// Kind says what a message holds.
type Kind byte

// The kinds. A build exits on one that it does not know.
const (
	Frame   Kind = 1  // either way: a packet
	Tick    Kind = 2  // to the build: run up to this millisecond
	Ack     Kind = 3  // from the build: the tick is done
	TxDone  Kind = 4  // to the build: its packet has left the antenna
	UARTIn  Kind = 6  // to the build
	UARTOut Kind = 7  // from the build, at the end of a tick
	Busy    Kind = 8  // to the build: one byte, which holds until it is changed
	Stats   Kind = 9  // from the build, before each Ack: see Chip
	Damaged Kind = 10 // to a build with TakesDamaged: a Reason, and then the packet
)

// Reason says how far a damaged packet got.
type Reason byte

// The reasons. A chip passes over the first two unless it was listening for the whole of the packet.
const (
	BadCRC    Reason = 1
	BadHeader Reason = 2
	NoLock    Reason = 3 // to a build with TakesNoLock: the preamble came to nothing
)

// Features are the parts of the protocol that only later builds have.
type Features byte

const (
	// TakesDamaged is set by a build that knows the kind Damaged. Its chip also takes a packet only if it has
	// been listening since the preamble, which it tells from the packet's length.
	TakesDamaged Features = 1 << iota
	// TakesNoLock is set by a build that knows the reason NoLock.
	TakesNoLock
)

// Has reports whether a feature is there.
func (f Features) Has(feature Features) bool { return f&feature != 0 }

// ErrTooOld is in the error for a build that does not report its radio's settings.
var ErrTooOld = errors.New("is too old for the bench")

// ErrNoStats is the error for a build that answers a tick without Stats.
var ErrNoStats = tooOld("it sends no radio statistics")

func tooOld(sign string) error {
	return fmt.Errorf("%w: %s, so its frequency and speed are unknown; use one made by meshcore-native "+
		"of 16 August 2026 or later", ErrTooOld, sign)
}

const (
	headerSize = 3
	// MaxPayload is the most that one message holds.
	MaxPayload = math.MaxUint16
	// MaxTime is the latest time that a tick can name.
	MaxTime = math.MaxUint32 * time.Millisecond
)

// Append adds a message to buf. UART bytes past MaxPayload go into further messages.
func Append(buf []byte, kind Kind, payload []byte) []byte {
	for {
		n := min(len(payload), MaxPayload)
		buf = append(append(buf, byte(kind), byte(n>>8), byte(n)), payload[:n]...)
		payload = payload[n:]
		if len(payload) == 0 {
			return buf
		}
	}
}

// AppendTime adds a Tick or an Ack to buf.
func AppendTime(buf []byte, kind Kind, t time.Duration) []byte {
	return binary.BigEndian.AppendUint32(append(buf, byte(kind), 0, 4), uint32(t/time.Millisecond))
}

// Cut splits the first message off buf, or reports that it is not all there yet.
func Cut(buf []byte) (kind Kind, payload, rest []byte, ok bool) {
	if len(buf) < headerSize {
		return 0, nil, buf, false
	}
	end := headerSize + int(binary.BigEndian.Uint16(buf[1:]))
	if len(buf) < end {
		return 0, nil, buf, false
	}
	return Kind(buf[0]), buf[headerSize:end], buf[end:], true
}

// ParseTime reads the payload of a Tick or an Ack.
func ParseTime(payload []byte) (time.Duration, error) {
	if len(payload) != 4 {
		return 0, fmt.Errorf("a time has %d bytes, not 4", len(payload))
	}
	return time.Duration(binary.BigEndian.Uint32(payload)) * time.Millisecond, nil
}

// Chip is the state of a build's virtual radio.
type Chip struct {
	Radio rf.Radio
	// PA is the setting of the power amplifier, which need not be the power in dBm.
	PA int8
	// Sending is true from the start of a packet until TxDone, or until the firmware gives up on it.
	Sending bool
	// HeaderSeen is the flag by which the firmware holds its own packets back.
	HeaderSeen bool
	Features   Features
}

// Where things are in a Stats payload, which grows from release to release.
const (
	atPA, atMode, atSF, atCR            = 17, 19, 20, 21
	atFreq, atBandwidth, atPreamble     = 22, 26, 30
	atFlags, atFeatures                 = 35, 47
	modeListening, modeSending          = 1, 2
	flagHeaderSeen                      = 0x10
	shortestStats, statsWithoutFeatures = atPreamble + 2, 37
)

// ParseChip reads the payload of Stats.
func ParseChip(p []byte) (Chip, error) {
	if len(p) < shortestStats {
		return Chip{}, tooOld(fmt.Sprintf("its radio statistics have only %d bytes", len(p)))
	}
	var features Features
	if len(p) > atFeatures {
		features = Features(p[atFeatures])
	}
	return Chip{
		Radio: rf.Radio{
			Freq:      rf.Hz(binary.BigEndian.Uint32(p[atFreq:])),
			Bandwidth: rf.Hz(binary.BigEndian.Uint32(p[atBandwidth:])),
			SF:        int(p[atSF]),
			CR:        int(p[atCR]),
			Preamble:  int(binary.BigEndian.Uint16(p[atPreamble:])),
			SyncWord:  wire.SyncWord,
		},
		PA:         int8(p[atPA]),
		Sending:    p[atMode] == modeSending,
		HeaderSeen: len(p) > atFlags && p[atFlags]&flagHeaderSeen != 0,
		Features:   features,
	}, nil
}

// AppendChip adds Stats to buf.
func AppendChip(buf []byte, c Chip) []byte {
	var p [atFeatures + 1]byte
	p[atPA], p[atMode], p[atSF], p[atCR] = byte(c.PA), modeListening, byte(c.Radio.SF), byte(c.Radio.CR)
	binary.BigEndian.PutUint32(p[atFreq:], uint32(c.Radio.Freq))
	binary.BigEndian.PutUint32(p[atBandwidth:], uint32(c.Radio.Bandwidth))
	binary.BigEndian.PutUint16(p[atPreamble:], uint16(c.Radio.Preamble))
	if c.Sending {
		p[atMode] = modeSending
	}
	if c.HeaderSeen {
		p[atFlags] = flagHeaderSeen
	}
	if c.Features == 0 {
		return Append(buf, Stats, p[:statsWithoutFeatures])
	}
	p[atFeatures] = byte(c.Features)
	return Append(buf, Stats, p[:])
}
