package wire

import "bytes"

// A companion's stream is frames: a marker, a 16-bit length and a payload whose first byte is its code.
const (
	// FrameHeader is the size of the marker and the length.
	FrameHeader = 3
	// MaxFrame is the longest payload. A node sends none longer, and cuts those that it gets.
	MaxFrame = 176
)

func marker(toNode bool) byte {
	if toNode {
		return '<'
	}
	return '>'
}

// AppendFrame appends a payload with its header.
func AppendFrame(b, payload []byte, toNode bool) []byte {
	return append(le.AppendUint16(append(b, marker(toNode)), uint16(len(payload))), payload...)
}

// NextToken returns the size of the frame, or of the run of other bytes, that the stream starts with,
// or 0 if it starts with part of a frame. Toward the node any length makes a frame, as the firmware has it.
// From the node, a marker before a length that no node sends is only text.
func NextToken(stream []byte, toNode bool) int {
	if len(stream) == 0 {
		return 0
	}
	if stream[0] == marker(toNode) {
		if len(stream) < FrameHeader {
			return 0
		}
		if size, ok := frameSize(stream, toNode); ok {
			if size > len(stream) {
				return 0
			}
			return size
		}
	}
	if next := bytes.IndexByte(stream[1:], marker(toNode)); next >= 0 {
		return 1 + next
	}
	return len(stream)
}

// Unframe returns the payload of a token, or false if it is not one whole frame. Only a payload
// toward the node can be empty, and the node ignores it.
func Unframe(token []byte, toNode bool) ([]byte, bool) {
	if len(token) < FrameHeader || token[0] != marker(toNode) {
		return nil, false
	}
	if size, ok := frameSize(token, toNode); !ok || size != len(token) {
		return nil, false
	}
	return token[FrameHeader:], true
}

func frameSize(header []byte, toNode bool) (int, bool) {
	size := int(le.Uint16(header[1:]))
	return FrameHeader + size, toNode || size > 0 && size <= MaxFrame
}

// Splitter cuts a stream that arrives in pieces into the tokens of NextToken.
type Splitter struct {
	ToNode  bool
	pending []byte
}

// Write calls each with every token that the data completes. A token is valid during the call,
// which must not use the Splitter.
func (s *Splitter) Write(data []byte, each func(token []byte)) {
	if len(s.pending) > 0 {
		s.pending = append(s.pending, data...)
		data = s.pending
	}
	whole := len(data)
	for size := NextToken(data, s.ToNode); size > 0; size = NextToken(data, s.ToNode) {
		each(data[:size:size])
		data = data[size:]
	}
	if len(s.pending) == 0 || len(data) < whole {
		s.pending = append(s.pending[:0], data...)
	}
}

// Reset drops the part of a frame that has come so far.
func (s *Splitter) Reset() { s.pending = nil }
