package driver

import (
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

var _ nodes.Starter = frameStream{}

// keyed is how much of a frame about a contact tells which one it is: its code, and the start of the key.
const keyed = 1 + len(wire.Prefix{})

// Progress takes each command as one step, and each channel or contact that is read or written as another.
func (frameStream) Progress(token []byte, toNode bool) nodes.Progress {
	frame, _ := wire.Unframe(token, toNode)
	if len(frame) == 0 {
		return nodes.Progress{}
	}
	step := func(size int) string { return string(frame[:min(size, len(frame))]) }
	if !toNode {
		switch wire.Code(frame[0]) {
		case wire.RespSelfInfo, wire.RespDeviceInfo:
			return nodes.Progress{Step: step(1), Answers: true}
		case wire.RespContact:
			return nodes.Progress{Step: step(keyed)}
		}
		return nodes.Progress{}
	}
	switch wire.Command(frame[0]) {
	case wire.CmdAppStart, wire.CmdDeviceQuery:
		return nodes.Progress{Step: step(1), Greets: true}
	case wire.CmdSyncNextMessage:
		return nodes.Progress{Step: step(1), Listens: true}
	case wire.CmdGetChannel, wire.CmdSetChannel:
		return nodes.Progress{Step: step(2)}
	case wire.CmdAddUpdateContact, wire.CmdRemoveContact:
		return nodes.Progress{Step: step(keyed)}
	}
	return nodes.Progress{Step: step(1)}
}
