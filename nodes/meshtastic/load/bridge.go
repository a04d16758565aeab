package load

import (
	"fmt"

	"github.com/meshbenchd/meshbench/nodes/meshtastic/cot"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// bridge stands where a phone's app has its TAK server: between the node and CoT clients.
type bridge struct {
	codec   *cot.Codec
	publish func(unit string, xml []byte)
}

// Bridge implements nodes.Loader.
func (f *Feed) Bridge(r *pb.BridgeRequest, publish func(unit string, xml []byte)) error {
	codec, err := cot.NewCodec(r.Format, r.Dictionary)
	if err != nil {
		return apierr.Invalid.Errorf("%w", err)
	}
	f.bridge = (&bridge{codec, publish})
	if f.squad != nil {
		for _, m := range f.squad.members {
			f.publish(f.squad.codec, m.reported)
		}
	}
	return nil
}

// Saw passes a packet that the node has received, or that its app sends, to CoT clients if it holds an event.
func (f *Feed) Saw(p *mt.MeshPacket) {
	if f.bridge != nil {
		f.publish(f.bridge.codec, p)
	}
}

func (f *Feed) publish(codec *cot.Codec, p *mt.MeshPacket) {
	if f.bridge == nil {
		return
	}
	e, err := codec.Unpack(p)
	if err != nil {
		f.refuse(fmt.Sprintf("TAK packet %08x", p.Id), err)
	}
	if e == nil {
		return
	}
	unit := e.UID
	if e.Type == cot.Chat {
		unit = ""
	}
	f.tak.out++
	f.bridge.publish(unit, e.XML(f.node.Date()))
}

// SendCot implements nodes.Loader. Without a bridge, it uses the first format.
func (f *Feed) SendCot(xml []byte, done func(*pb.InjectResponse, error)) {
	data, err := f.pack(xml)
	if err != nil {
		f.refuse("a CoT event", err)
		done(nil, apierr.Invalid.Errorf("%w", err))
		return
	}
	f.node.Transmit(data, func(id uint32, err error) {
		if err != nil {
			f.refuse("a CoT event", err)
			done(nil, err)
			return
		}
		f.tak.in++
		done(&pb.InjectResponse{Ids: []uint32{id}, From: wire.ID(f.node.Num())}, nil)
	})
}

func (f *Feed) pack(xml []byte) (*mt.Data, error) {
	e, err := cot.Parse(xml)
	if err != nil {
		return nil, err
	}
	if f.bridge == nil {
		return new(cot.Codec).Pack(e)
	}
	return f.bridge.codec.Pack(e)
}

func (f *Feed) refuse(what string, err error) {
	f.tak.refused++
	f.node.Log(fmt.Sprintf("%s was not carried: %v", what, err))
}
