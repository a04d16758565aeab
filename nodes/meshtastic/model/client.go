package model

import (
	"cmp"
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// client is the node's side of its app.
type client struct {
	input     wire.Stream
	output    []byte
	connected bool
	backlog   wire.Backlog
	// recent is the ids of the app's last packets. One that comes again is ignored.
	recent [20]uint32
	// allowedAt is when the app may next use a port whose rate is limited.
	allowedAt map[mt.Port]time.Duration
	// starved says that the app was last told of a full queue, and waits for word of room.
	starved bool
}

// pauses is the least time between two of an app's packets on a port.
var pauses = map[mt.Port]time.Duration{
	mt.Port_PORT_TEXT:       wire.TextPause,
	mt.Port_PORT_POSITION:   10 * time.Second,
	mt.Port_PORT_WAYPOINT:   10 * time.Second,
	mt.Port_PORT_ALERT:      10 * time.Second,
	mt.Port_PORT_TELEMETRY:  10 * time.Second,
	mt.Port_PORT_TRACEROUTE: 30 * time.Second,
}

// Write implements engine.Node.
func (n *node) Write(now time.Duration, data []byte) {
	n.now = now
	n.input.Feed(data, func(token []byte) {
		if m := new(mt.ToRadio); wire.Unframe(token, m) {
			n.obey(m)
			n.drain()
		}
	})
	n.sleep()
}

func (n *node) obey(m *mt.ToRadio) {
	switch frame := m.Frame.(type) {
	case *mt.ToRadio_Packet:
		n.fromApp(frame.Packet)
	case *mt.ToRadio_WantConfigId:
		n.handshake(frame.WantConfigId)
	case *mt.ToRadio_Disconnect:
		n.connected, n.due[reportMetrics], n.due[reportStats] = false, engine.Never, engine.Never
	case *mt.ToRadio_Heartbeat:
		n.printStatus(0, 0)
	}
}

func (n *node) print(m *mt.FromRadio) { n.output = append(n.output, wire.Frame(m)...) }

func (n *node) handshake(nonce uint32) {
	if !n.connected {
		n.connected = true
		n.after(reportMetrics, time.Minute)
		n.after(reportStats, time.Minute)
	}
	own := &mt.FromRadio{Frame: &mt.FromRadio_NodeInfo{NodeInfo: &mt.NodeInfo{
		Num: n.num, User: n.settings.Owner, Position: n.here(), LastHeard: n.date(), DeviceMetrics: n.metrics(), IsFavorite: true,
	}}}
	if nonce == wire.OnlyNodes {
		n.print(own)
	} else {
		n.printConfig(own)
	}
	if nonce != wire.OnlyConfig {
		for _, p := range n.db.listed() {
			n.print(&mt.FromRadio{Frame: &mt.FromRadio_NodeInfo{NodeInfo: p.NodeInfo}})
		}
	}
	n.print(&mt.FromRadio{Frame: &mt.FromRadio_ConfigCompleteId{ConfigCompleteId: nonce}})
}

func (n *node) printConfig(own *mt.FromRadio) {
	chip := engine.Derive(n.spec.Seed, "meshtastic chip", n.spec.Name)
	n.print(&mt.FromRadio{Frame: &mt.FromRadio_MyInfo{MyInfo: &mt.MyNodeInfo{
		MyNodeNum: n.num, RebootCount: n.settings.RebootCount, MinAppVersion: 30200,
		DeviceId: chip[:16], PioEnv: wire.Board, NodedbCount: uint32(len(n.db.peers)) + 1,
	}}})
	n.print(&mt.FromRadio{Frame: &mt.FromRadio_DeviceuiConfig{DeviceuiConfig: n.settings.Ui}})
	n.print(own)
	n.print(&mt.FromRadio{Frame: &mt.FromRadio_Metadata{Metadata: n.metadata()}})
	for _, channel := range n.settings.Channels {
		n.print(&mt.FromRadio{Frame: &mt.FromRadio_Channel{Channel: channel}})
	}
	for _, config := range n.settings.Configs {
		n.print(&mt.FromRadio{Frame: &mt.FromRadio_Config{Config: config}})
	}
	for _, module := range n.settings.Modules {
		n.print(&mt.FromRadio{Frame: &mt.FromRadio_ModuleConfig{ModuleConfig: module}})
	}
}

func (n *node) metadata() *mt.DeviceMetadata {
	return &mt.DeviceMetadata{
		FirmwareVersion: wire.Version, DeviceStateVersion: 24, HasWifi: true, HasBluetooth: true, HasPkc: true,
		Role: n.device().Role, HwModel: wire.Hardware,
	}
}

// fromApp takes a packet from the app, and answers with the state of the queue.
func (n *node) fromApp(p *mt.MeshPacket) {
	if p.Id != 0 && slices.Contains(n.recent[:], p.Id) {
		return
	}
	copy(n.recent[1:], n.recent[:])
	n.recent[0] = p.Id
	p.From, p.To, p.Id = n.num, cmp.Or(p.To, n.num), cmp.Or(p.Id, n.newID())

	result := mt.Reason_REASON_NONE
	switch {
	case p.Body == nil:
		result = mt.Reason_REASON_BAD_REQUEST
	case len(p.GetDecoded().GetPayload()) > wire.MaxPayload:
		result = n.refuse(p, mt.Reason_REASON_TOO_LARGE)
	case !n.admit(p):
	case p.To == n.num:
		n.local(p)
	default:
		n.notePosition(p.GetDecoded())
		result = n.send(p)
	}
	if n.connected {
		n.printStatus(result, p.Id)
	}
}

// admit applies the limits on what an app may send.
func (n *node) admit(p *mt.MeshPacket) bool {
	port := p.GetDecoded().GetPortnum()
	early, trace := n.now < n.allowedAt[port], port == mt.Port_PORT_TRACEROUTE
	switch {
	case early && trace:
		n.warn(p.Id, "A traceroute may be sent once in 30 seconds")
	case trace && p.To == wire.Broadcast && p.HopLimit > 0:
		n.warn(p.Id, "A traceroute to everyone may not be relayed")
	case early && port == mt.Port_PORT_TEXT:
		n.refuse(p, mt.Reason_REASON_RATE_LIMIT_EXCEEDED)
	case !early:
		if pause, limited := pauses[port]; limited {
			if n.allowedAt == nil {
				n.allowedAt = map[mt.Port]time.Duration{}
			}
			n.allowedAt[port] = n.now + pause
		}
		p.WantAck = p.WantAck || trace && p.To != wire.Broadcast
		return true
	}
	return false
}

// local handles a packet that the app addressed to its own node.
func (n *node) local(p *mt.MeshPacket) {
	data := p.GetDecoded()
	if data == nil {
		return
	}
	n.notePosition(data)
	a := &arrival{Header: wire.Header{From: n.num, To: n.num, ID: p.Id}, data: data, slot: p.Channel}
	if answer := n.answer(a); answer != nil {
		n.tell(answer, p.Channel)
	} else if p.WantAck {
		n.tell(wire.Verdict(p.Id, mt.Reason_REASON_NONE), p.Channel)
	}
}

func (n *node) printStatus(result mt.Reason, id uint32) {
	free := wire.TxQueue - len(n.queue)
	n.starved = free == 0
	n.print(wire.Status(int32(result), free, id))
}

func (n *node) warn(id uint32, text string) {
	if n.connected {
		note := &mt.ClientNotification{ReplyId: &id, Time: n.date(), Level: 30, Message: text}
		n.print(&mt.FromRadio{Frame: &mt.FromRadio_ClientNotification{ClientNotification: note}})
	}
}

// refuse tells the app why a packet is not sent.
func (n *node) refuse(p *mt.MeshPacket, reason mt.Reason) mt.Reason {
	n.tell(wire.Verdict(p.Id, reason), p.Channel)
	return reason
}

// tell gives the app a packet from the node itself.
func (n *node) tell(data *mt.Data, slot uint32) {
	p := wire.Decoded(n.num, n.num, n.newID(), data)
	p.Channel, p.RxTime, p.Priority = slot, n.date(), priority(p)
	n.toApp(p)
}

func (n *node) toApp(p *mt.MeshPacket) {
	n.backlog.Add(p, int(cmp.Or(n.spec.MaxQueuedMessages, wire.DefaultBacklog)))
}

// drain hands a connected app all that waits for it.
func (n *node) drain() {
	if !n.connected {
		return
	}
	if n.starved && len(n.queue) < wire.TxQueue {
		n.printStatus(0, 0)
	}
	for _, p := range n.backlog {
		n.print(wire.ToApp(p))
	}
	n.backlog = slices.Delete(n.backlog, 0, len(n.backlog))
}
