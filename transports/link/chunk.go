package link

import (
	"slices"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Chunk is some bytes of a stream, which know the frames that they are part of. A stage ends each
// Chunk that it is given in one way: it hands it on, drops it, cuts it or joins it to another.
type Chunk struct {
	// Data may be changed in place, with a call of Changed.
	Data  []byte
	parts []part
}

// part is a run of a Chunk's bytes.
type part struct {
	frame *frame // nil for bytes that a stage has made up
	size  int
}

// Bytes returns a Chunk that is part of no frame.
func Bytes(data []byte) Chunk { return Chunk{data, []part{{nil, len(data)}}} }

// Cut returns the first n bytes, or all if there are fewer, and the rest.
func (c Chunk) Cut(n int) (head, rest Chunk) {
	n = min(n, len(c.Data))
	head, rest = Chunk{Data: slices.Clip(c.Data[:n])}, Chunk{c.Data[n:], c.parts}
	for n > 0 {
		first := &rest.parts[0]
		size := min(n, first.size)
		head.parts = append(head.parts, part{first.frame, size})
		n -= size
		first.size -= size
		if first.size == 0 {
			rest.parts = rest.parts[1:]
		}
	}
	return head, rest
}

// Join returns the two as one.
func (c Chunk) Join(next Chunk) Chunk {
	return Chunk{append(c.Data, next.Data...), append(c.parts, next.parts...)}
}

// Drop says that a fault has taken the bytes out of the stream.
func (c Chunk) Drop(fault string) {
	c.each(func(f *frame, data []byte) { f.lose(len(data), pb.FrameFate_FRAME_FATE_DROPPED, fault) })
}

// Changed says that a fault has changed the bytes.
func (c Chunk) Changed(fault string) {
	c.each(func(f *frame, _ []byte) { f.harmedBy = fault })
}

// each visits the frames that have bytes in the Chunk, with those bytes.
func (c Chunk) each(visit func(f *frame, data []byte)) {
	data := c.Data
	for _, p := range c.parts {
		if p.frame != nil {
			visit(p.frame, data[:p.size])
		}
		data = data[p.size:]
	}
}
