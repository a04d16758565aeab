package companion

import (
	"slices"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/core"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// The packets here are not encrypted, and the app gives their payloads whole.

func (c *companion) sendTrace(r *request) reply {
	payload := r.rest()
	trace, _ := mc.ParseTrace(payload)
	hops := len(trace.Hashes) / trace.Width()
	switch {
	case hops > mc.MaxPath || len(trace.Hashes)%trace.Width() != 0:
		return refuse(mc.ErrIllegalArg)
	case !c.Send(mc.TypeTrace, payload, core.ZeroHop, 0):
		return refuse(mc.ErrTableFull)
	}
	return mc.Sent{Tag: trace.Tag, TimeoutMS: directTimeout(c.Airtime(2+len(payload)), hops)}.Encode()
}

// onTrace shows the app any trace that it hears complete, whoever started it.
func (c *companion) onTrace(a core.Arrival) {
	trace, _ := mc.ParseTrace(a.Payload)
	b := core.Uint32s(mc.PushTraceData.Frame([]byte{0, byte(len(trace.Hashes)), trace.Flags}), trace.Tag, trace.Auth)
	c.push(slices.Concat(b, trace.Hashes, a.Path.Hashes[:len(trace.Hashes)/trace.Width()], []byte{byte(a.SNR)}))
}

func (c *companion) sendControl(r *request) reply {
	payload := r.rest()
	if payload[0]&0x80 == 0 {
		return unsupported
	}
	return okIf(c.Send(mc.TypeControl, payload, core.ZeroHop, 0), mc.ErrTableFull)
}

// sendRawData reads the path's length byte as its size too, so only 1-byte hashes work as meant.
func (c *companion) sendRawData(r *request) reply {
	const leastPayload = 4
	pathLen := r.U8()
	if pathLen >= 0x80 || r.left() < int(pathLen)+leastPayload {
		return unsupported
	}
	path := r.rest()
	return okIf(c.Send(mc.TypeRawCustom, path[pathLen:], core.Direct(pathLen, path), 0), mc.ErrTableFull)
}

// sendRawPacket does not count the packet as seen, so the node may take it from a relay as new.
func (c *companion) sendRawPacket(r *request) reply {
	priority, packet := r.U8(), &engine.Packet{Data: slices.Clone(r.rest())}
	switch {
	case !c.HasBuffer():
		return refuse(mc.ErrTableFull)
	case mc.Read(packet) == nil:
		return refuse(mc.ErrIllegalArg)
	}
	c.Enqueue(packet, priority, 0)
	return ok
}
