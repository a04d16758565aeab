package chaos

import (
	"encoding/binary"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// FrameHeader returns what comes before a payload of that size in the stream toward an app.
type FrameHeader func(size uint16) []byte

// frameHeaderOf returns nil for a node whose stream has no frames.
func frameHeaderOf(protocol string, role pb.Role) FrameHeader {
	switch {
	case protocol == "meshtastic":
		return func(size uint16) []byte { return binary.BigEndian.AppendUint16([]byte{0x94, 0xC3}, size) }
	case role == pb.Role_ROLE_COMPANION:
		return func(size uint16) []byte { return binary.LittleEndian.AppendUint16([]byte{'>'}, size) }
	}
	return nil
}

// frame puts the header on a payload.
func (h FrameHeader) frame(payload []byte) []byte {
	if h == nil {
		return payload
	}
	return append(h(uint16(len(payload))), payload...)
}
