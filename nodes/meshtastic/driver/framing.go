package driver

import (
	"bufio"

	"github.com/meshbenchd/meshbench/nodes/meshtastic/decode"

	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
)

// framing is the same for every role, and in both directions.
type framing struct{}

func (framing) Split(bool) bufio.SplitFunc                 { return wire.Split }
func (framing) Wrap(payload []byte, _ bool) []byte         { return wire.Wrap(payload) }
func (framing) Unwrap(token []byte, _ bool) ([]byte, bool) { return wire.Unwrap(token) }

// Stray is a packet field that claims more bytes than follow.
func (framing) Stray() []byte { return []byte{0x12, 0x7F, 0xFF, 0xFF} }

func (framing) Name(token []byte, toNode bool) string { return decode.FrameName(token, toNode) }
