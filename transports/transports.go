// Package transports is how an app reaches a node. A transport knows a byte stream and where its frames
// end, not what they mean. Each sub-package is one transport.
package transports

import "bufio"

// Endpoint is a place where one app at a time reaches one node. A new client replaces the old.
// Its methods may be called from any goroutine, and none of them waits for the app.
type Endpoint interface {
	// Addr returns what the app is pointed at.
	Addr() string
	// Send queues one write to the client, and keeps data. Without a client it is dropped. Once
	// Backlog bytes are waiting for an app that does not read, further writes are dropped whole.
	Send(data []byte)
	// Reset throws the client off, abruptly where the transport can, and goes on listening.
	Reset()
	// Set puts new conditions in the place of the last.
	Set(c Conditions)
	// CutFrames returns how many frames have been too long for the link. Each is also a Handler.Warn.
	CutFrames() uint64
	// Close takes the endpoint away with its client, as an unplugged cable does, after a brief
	// try at writing what is queued. The Handler is not called once it has returned.
	Close() error
}

// Backlog is how many bytes may wait for an app that does not read.
const Backlog = 4 << 20

// Handler is told what an Endpoint's clients do, one call at a time and in order: Attached, any number
// of Received, then Detached. Received may block to slow the app down, but not once Close has been called.
type Handler interface {
	Attached(peer string)
	// Received is bytes from the app, cut anywhere. The handler may keep them.
	Received(data []byte)
	Detached()
	// Warn reports something that the user should know, such as bytes that were dropped or cut.
	// It may be called at any time, also from inside an Endpoint's method.
	Warn(text string)
}

// Framing is where the frames of a stream end. See nodes.Framing, which satisfies it.
type Framing interface {
	Split(toNode bool) bufio.SplitFunc
	Wrap(payload []byte, toNode bool) []byte
	Unwrap(token []byte, toNode bool) ([]byte, bool)
	Name(token []byte, toNode bool) string
}
