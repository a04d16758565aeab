// Package bridge is the protocol between a native MeshCore build and its simulator, and the build's side of it.
//
// The build dials in over TCP. Each message is a kind, a 16-bit big-endian length and a payload. The build
// stands still until it gets a Tick, runs up to that time, and answers with Stats and an Ack.
package bridge

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes/meshcore"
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
	Damaged Kind = 10 // to a build whose Chip.TakesDamaged: a packet failed its CRC
)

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
		if payload = payload[n:]; len(payload) == 0 {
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
	// TakesDamaged is true if the build knows the kind Damaged.
	TakesDamaged bool
}

// Where things are in a Stats payload, which grows from release to release.
const (
	atPA, atMode, atSF, atCR          = 17, 19, 20, 21
	atFreq, atBandwidth, atPreamble   = 22, 26, 30
	atFlags, atFeatures               = 35, 47
	modeListening, modeSending        = 1, 2
	flagHeaderSeen, featureOfDamaged  = 0x10, 0x01
	shortestStats, statsBeforeDamaged = atPreamble + 2, 37
)

// ParseChip reads the payload of Stats.
func ParseChip(p []byte) (Chip, error) {
	if len(p) < shortestStats {
		return Chip{}, fmt.Errorf("its radio statistics have %d bytes, too few to hold the radio's settings; use a newer build", len(p))
	}
	return Chip{
		Radio: rf.Radio{
			Freq:      rf.Hz(binary.BigEndian.Uint32(p[atFreq:])),
			Bandwidth: rf.Hz(binary.BigEndian.Uint32(p[atBandwidth:])),
			SF:        int(p[atSF]),
			CR:        int(p[atCR]),
			Preamble:  int(binary.BigEndian.Uint16(p[atPreamble:])),
			SyncWord:  meshcore.SyncWord,
		},
		PA:           int8(p[atPA]),
		Sending:      p[atMode] == modeSending,
		HeaderSeen:   len(p) > atFlags && p[atFlags]&flagHeaderSeen != 0,
		TakesDamaged: len(p) > atFeatures && p[atFeatures]&featureOfDamaged != 0,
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
	if !c.TakesDamaged {
		return Append(buf, Stats, p[:statsBeforeDamaged])
	}
	p[atFeatures] = featureOfDamaged
	return Append(buf, Stats, p[:])
}
