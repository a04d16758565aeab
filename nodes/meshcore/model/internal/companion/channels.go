package companion

import (
	"slices"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/core"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// channel is a slot of the table. One that was never set works too, with a key of zeros.
type channel struct {
	Name string
	Key  mc.ChannelKey
	hash byte
}

type channels [40]channel

const (
	channelsFile core.File[channels] = "channels"

	// channelsTried is how many channels with a packet's hash are tried on it.
	channelsTried = 4
	// maxChannelData is the most that fits in a frame, and maxSentData in a packet.
	maxChannelData = mc.MaxFrame - 9
	maxSentData    = 165
)

var publicChannel = channel{mc.PublicChannel, mc.PublicChannelKey, mc.PublicChannelKey.Hash()}

func (c *companion) loadChannels() {
	saved, found := channelsFile.Load(c.Node)
	if !found {
		c.channels[0] = publicChannel
		return
	}
	for i, ch := range saved {
		c.channels[i] = channel{ch.Name, ch.Key, ch.Key.Hash()}
	}
}

// channel returns nil for a slot beyond the table.
func (c *companion) channel(slot byte) *channel {
	if int(slot) >= len(c.channels) {
		return nil
	}
	return &c.channels[slot]
}

func (c *companion) getChannel(r *request) reply {
	slot := r.U8()
	ch := c.channel(slot)
	if ch == nil {
		return refuse(mc.ErrNotFound)
	}
	b := append(append(mc.RespChannelInfo.Frame([]byte{slot}), ch.Name...), 0)
	return append(append(b, c.last[len(b):2+mc.MaxName+1]...), ch.Key[:]...)
}

func (c *companion) setChannel(r *request) reply {
	const withLongKey = 2 + mc.MaxName + 1 + 32
	given, _ := mc.ParseChannel(r.frame)
	ch := c.channel(given.Slot)
	switch {
	case len(r.frame) >= withLongKey:
		return unsupported
	case ch == nil:
		return refuse(mc.ErrNotFound)
	}
	*ch = channel{given.Name[:min(len(given.Name), mc.MaxName)], given.Key, given.Key.Hash()}
	channelsFile.Save(c.Node, c.channels)
	return ok
}

func (ch *channel) seal(plain []byte) []byte {
	return append([]byte{ch.hash}, ch.Key.Secret().Seal(plain)...)
}

// sendChannelText cuts a text that is too long, without a word.
func (c *companion) sendChannelText(r *request) reply {
	kind, ch, stamp := mc.TextType(r.U8()), c.channel(r.U8()), r.U32()
	if kind != mc.TextPlain {
		return unsupported
	}
	text := c.Prefs.Name + ": " + string(r.rest())
	plain := mc.Text{Timestamp: stamp, Text: text[:min(len(text), mc.MaxText)]}.Encode()
	return okIf(ch != nil && c.Send(mc.TypeGroupText, ch.seal(plain), c.flood(), 0), mc.ErrNotFound)
}

func (c *companion) sendChannelData(r *request) reply {
	ch, pathLen, way := c.channel(r.U8()), r.U8(), c.flood()
	size, valid := mc.PathSize(pathLen)
	if len(r.frame) < 4 || !valid && pathLen != mc.NoPath {
		return refuse(mc.ErrIllegalArg)
	}
	if valid {
		way = core.Direct(pathLen, r.Bytes(size))
	}
	data := mc.GroupData{Type: r.U16(), Data: r.rest()}
	switch {
	case ch == nil:
		return refuse(mc.ErrNotFound)
	case data.Type == 0 || len(data.Data) > maxChannelData:
		return refuse(mc.ErrIllegalArg)
	}
	return okIf(len(data.Data) <= maxSentData && c.Send(mc.TypeGroupData, ch.seal(data.Encode()), way, 0), mc.ErrTableFull)
}

// openGroup returns the plaintext of a group packet, or nil, and the first slot that has its key.
func (c *companion) openGroup(p *mc.Parsed) ([]byte, byte) {
	tried := 0
	for i := range c.channels {
		ch := &c.channels[i]
		if ch.hash != p.Payload[0] {
			continue
		}
		if plain, opened := p.Open(ch.Key.Secret()); opened {
			return plain, byte(slices.IndexFunc(c.channels[:], func(first channel) bool { return first.Key == ch.Key }))
		}
		tried++
		if tried == channelsTried {
			break
		}
	}
	return nil, 0
}

func (c *companion) onGroup(a core.Arrival) {
	plain, slot := c.openGroup(a.Parsed)
	if plain == nil {
		c.Decline(nodes.NoChannel)
		return
	}
	if a.Type == mc.TypeGroupText {
		if text, _ := mc.ParseText(plain); text.Type == mc.TextPlain {
			c.queueText(a, mc.Incoming{OnChannel: true, Slot: slot, Text: text})
		} else {
			c.Decline(nodes.Unsupported)
		}
	} else if data, whole := mc.ParseGroupData(plain); whole && len(data.Data) <= maxChannelData {
		c.queue(mc.RespChannelDataRecv.Frame([]byte{byte(a.SNR), 0, 0, slot, floodedPath(a)}, data.Encode()))
	}
}
