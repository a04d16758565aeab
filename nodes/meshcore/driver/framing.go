package driver

import (
	"bufio"
	"bytes"
	"slices"

	"github.com/meshbenchd/meshbench/nodes/meshcore/decode"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// frameStream is how a companion talks.
type frameStream struct{}

func (frameStream) Split(toNode bool) bufio.SplitFunc {
	return func(data []byte, atEOF bool) (int, []byte, error) {
		size := wire.NextToken(data, toNode)
		if size == 0 && atEOF {
			size = len(data)
		}
		return token(data, size)
	}
}

func (frameStream) Wrap(payload []byte, toNode bool) []byte {
	return wire.AppendFrame(nil, payload, toNode)
}

func (frameStream) Unwrap(token []byte, toNode bool) ([]byte, bool) {
	return wire.Unframe(token, toNode)
}

func (frameStream) Name(token []byte, toNode bool) string { return decode.FrameName(token, toNode) }

// Stray starts with a code that no firmware uses.
func (frameStream) Stray() []byte { return []byte("\x7Estray") }

// textStream is a console. It has no frames, and a token ends with its line or with what has come so far.
type textStream struct{}

func (textStream) Split(bool) bufio.SplitFunc {
	return func(data []byte, _ bool) (int, []byte, error) {
		if end := bytes.IndexByte(data, '\n'); end >= 0 {
			return token(data, end+1)
		}
		return token(data, len(data))
	}
}

func (textStream) Wrap(payload []byte, _ bool) []byte { return slices.Clone(payload) }
func (textStream) Unwrap([]byte, bool) ([]byte, bool) { return nil, false }
func (textStream) Name([]byte, bool) string           { return "" }
func (textStream) Stray() []byte                      { return []byte("\x00\xFEstray\r\n") }

func token(data []byte, size int) (int, []byte, error) {
	if size == 0 {
		return 0, nil, nil
	}
	return size, data[:size], nil
}
