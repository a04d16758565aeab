package record

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/meshbenchd/meshbench/engine"
)

// reception is one of StoredRecord.receptions. Its short form is its lower half.
type reception uint64

// pack returns a reception without its noise.
func pack(r *engine.Reception) reception {
	return reception(hundredths(r.SNR)) | reception(r.Outcome)<<16 | reception(r.Station)<<19
}

func (r reception) withNoise(noise uint16) reception { return r | reception(noise)<<48 }

// fate is the outcome and the node together.
func (r reception) fate() uint32 { return uint32(r >> 16) }

func (r reception) outcome() engine.Outcome { return engine.Outcome(r.fate() & 7) }
func (r reception) node() int32             { return int32(r.fate() >> 3) }
func (r reception) snr() float64            { return float64(int16(r)) / 100 }
func (r reception) rssi() float64           { return float64(int16(r)-int16(r>>48)) / 100 }

// hundredths rounds to a 16-bit number of hundredths. It shifts the value above zero, where a conversion floors.
func hundredths(v float32) uint16 {
	shifted := int64(v*100 + (1<<15 + 0.5))
	if uint64(shifted) > math.MaxUint16 {
		shifted = min(max(shifted, 0), math.MaxUint16)
	}
	return uint16(shifted ^ 1<<15)
}

// appendReceptions adds a packet's receptions, in the short form if they all fit it.
func appendReceptions(b []byte, all []engine.Reception) []byte {
	if len(all) == 0 {
		return b
	}
	noise := all[0].RSSI - all[0].SNR
	short, packed := appendRoom(appendNumber(b, fieldNoise, uint64(-hundredths(noise))), fieldShortReceptions, 4*len(all))
	if packShort(packed, all, noise) {
		return short
	}
	b, packed = appendRoom(b, fieldReceptions, 8*len(all))
	for i := range all {
		got := &all[i]
		binary.LittleEndian.PutUint64(packed[8*i:], uint64(pack(got).withNoise(hundredths(got.SNR)-hundredths(got.RSSI))))
	}
	return b
}

// appendRoom adds a field, and returns its bytes for the caller to fill.
func appendRoom(b []byte, field uint64, size int) (all, room []byte) {
	b = slices.Grow(appendLength(b, field, size), size)
	return b[:len(b)+size], b[len(b) : len(b)+size]
}

// packShort reports false unless every receiver has the same noise, and a number that fits.
func packShort(packed []byte, all []engine.Reception, noise float32) bool {
	const largest = 160 // dB; the sum of two fits in 16 bits of hundredths
	for i := range all {
		got := &all[i]
		if off := got.RSSI - got.SNR - noise; off*off > 1e-6 || got.SNR*got.SNR > largest*largest || got.Station >= 1<<13 {
			return false
		}
		binary.LittleEndian.PutUint32(packed[4*i:], uint32(pack(got)))
	}
	return -largest < noise && noise <= 0
}

// appendRivals adds the values of StoredRecord.rivals.
func appendRivals(b []byte, tx *engine.Transmission) []byte {
	end := len(b)
	b = slices.Grow(b, binary.MaxVarintLen64*len(tx.Receptions))
	b = b[:cap(b)]
	for i := range tx.Receptions {
		got := &tx.Receptions[i]
		rival, collided := protowire.EncodeZigZag(int64(tx.ID-got.With)), oneIf(got.Outcome == engine.Collided)
		if rival*collided >= 0x80 {
			end += binary.PutUvarint(b[end:], rival)
			continue
		}
		b[end] = byte(rival) // written in any case, and kept if it counts: the outcomes cannot be predicted
		end += int(collided)
	}
	return b[:end]
}

func oneIf(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// receptions returns an iterator. As a closure it is inlined, with the loop's body, where a method is too large for that.
func (r *row) receptions() iter.Seq[reception] {
	return func(yield func(reception) bool) {
		short, wide := r.bytes(fieldShortReceptions), r.bytes(fieldReceptions)
		for noise := uint16(r.numbers[fieldNoise]); ; {
			var got reception
			switch {
			case len(short) >= 4:
				got, short = reception(binary.LittleEndian.Uint32(short)).withNoise(noise), short[4:]
			case len(wide) >= 8:
				got, wide = reception(binary.LittleEndian.Uint64(wide)), wide[8:]
			default:
				return
			}
			if !yield(got) {
				return
			}
		}
	}
}

// receptionsWithRivals is an iterator that also gives the id of the transmission that each collided with.
func (r *row) receptionsWithRivals(yield func(reception, uint64) bool) {
	rivals := r.bytes(fieldRivals)
	for got := range r.receptions() {
		var rival uint64
		if got.outcome() == engine.Collided {
			if v, n := protowire.ConsumeVarint(rivals); n > 0 {
				rival, rivals = r.id()-uint64(protowire.DecodeZigZag(v)), rivals[n:]
			}
		}
		if !yield(got, rival) {
			return
		}
	}
}
