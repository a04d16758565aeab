package meshtastic

import (
	"bufio"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// framing is the same for every role, and in both directions.
type framing struct{}

// unknownFrame names a frame that is empty, damaged, or of a kind that the schema lacks.
const unknownFrame = "unknown"

func (framing) Split(bool) bufio.SplitFunc                 { return wire.Split }
func (framing) Wrap(payload []byte, _ bool) []byte         { return wire.Wrap(payload) }
func (framing) Unwrap(token []byte, _ bool) ([]byte, bool) { return wire.Unwrap(token) }

// Stray is a packet field that claims more bytes than follow.
func (framing) Stray() []byte { return []byte{0x12, 0x7F, 0xFF, 0xFF} }

func (framing) Name(token []byte, toNode bool) string {
	name, _ := parseFrame(token, toNode)
	return name
}

// parseFrame returns a token's name and, unless that is "" or unknownFrame, its message.
func parseFrame(token []byte, toNode bool) (string, proto.Message) {
	if _, ok := wire.Unwrap(token); !ok {
		return "", nil
	}
	var m proto.Message = &mt.FromRadio{}
	if toNode {
		m = &mt.ToRadio{}
	}
	if !wire.Unframe(token, m) || wire.Which(m) == nil {
		return unknownFrame, nil
	}
	return string(wire.Which(m).Name()), m
}

func frameNames() []string {
	names := []string{unknownFrame}
	for _, m := range []proto.Message{&mt.FromRadio{}, &mt.ToRadio{}} {
		names = append(names, fieldNames(m.ProtoReflect().Descriptor().Oneofs().Get(0).Fields())...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
