package transporttest

import (
	"bufio"
	"bytes"
)

// Lines is a transports.Framing whose frames are lines that start with a slash. Other lines are not frames.
type Lines struct{}

// Split implements transports.Framing.
func (Lines) Split(bool) bufio.SplitFunc {
	return func(data []byte, _ bool) (int, []byte, error) {
		size := bytes.IndexByte(data, '\n') + 1
		return size, data[:size], nil
	}
}

// Wrap implements transports.Framing.
func (Lines) Wrap(payload []byte, _ bool) []byte { return []byte("/" + string(payload) + "\n") }

// Unwrap implements transports.Framing.
func (Lines) Unwrap(token []byte, _ bool) ([]byte, bool) {
	return bytes.CutPrefix(token[:len(token)-1], []byte("/"))
}

// Name implements transports.Framing.
func (Lines) Name([]byte, bool) string { return "line" }
