package record

import (
	"encoding/binary"
	"slices"
)

// A relayed packet differs from the one that was heard only near its start, in its header and path. So a
// payload is stored whole once in a batch, and later records hold their own start and point back at its tail.

// wholePayloads says where the batch has some payloads that were stored whole, by their packet's id.
type wholePayloads [64]struct{ start, end int }

// leastTail is worth the two fields that point at it.
const leastTail = 16

// appendPayload adds a packet's payload to the record that starts at b[record].
func (w *wholePayloads) appendPayload(b []byte, record int, packetID uint64, data []byte) []byte {
	whole := &w[packetID%uint64(len(w))]
	size := commonTail(b[whole.start:whole.end], data)
	if size < leastTail {
		b = appendBytes(b, fieldData, data)
		whole.start, whole.end = len(b)-len(data), len(b)
		return b
	}
	b = appendBytes(b, fieldData, data[:len(data)-size])
	b = appendNumber(b, fieldTailBack, uint64(record-(whole.end-size)))
	return appendNumber(b, fieldTailSize, uint64(size))
}

// commonTail returns how many bytes two slices share at their ends, in steps of eight.
func commonTail(a, b []byte) (size int) {
	for size+8 <= min(len(a), len(b)) && binary.LittleEndian.Uint64(a[len(a)-size-8:]) == binary.LittleEndian.Uint64(b[len(b)-size-8:]) {
		size += 8
	}
	return size
}

// findTail reports whether the record's tail, if it has one, is in the bytes of its segment that come before it.
func (r *row) findTail(before []byte) bool {
	back, size := r.numbers[fieldTailBack], r.numbers[fieldTailSize]
	if size > back || back > uint64(len(before)) {
		return false
	}
	r.tail = before[len(before)-int(back):][:size]
	return true
}

// data returns a packet's whole payload, or a frame's bytes.
func (r *row) data() []byte {
	if len(r.tail) == 0 {
		return r.bytes(fieldData)
	}
	return slices.Concat(r.bytes(fieldData), r.tail)
}
