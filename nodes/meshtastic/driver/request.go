package driver

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/internal/pending"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// request is something that the bench asks of the node: to be read, then to take some packets.
type request struct {
	// read is the nonce of the handshake that brings the view up to date first, or 0 for none.
	read uint32
	// text makes it wait out the firmware's pause between texts.
	text bool
	// build returns the packets, if there are any. The request ends with the answer to the last.
	build func() ([]*mt.MeshPacket, error)
	// answered is given each packet that answers, and reports whether it was the one awaited.
	// Without it, the request ends once the node has queued its packet.
	answered func(p *mt.MeshPacket) bool

	*pending.Request
	id uint32
	// wasRead says that its handshake is over.
	wasRead bool
	// barrier holds up later requests and the app's frames. It is for a change of a channel or a key, since the
	// firmware would send a text before it has got to the change.
	barrier bool
}

// requests is the bench's side of the conversation. Answers name the packet that they are for, so
// only a handshake needs the UART to itself.
type requests struct {
	all     pending.Set
	waiting []*request
	reading *request
	open    []*request
	next    *engine.Timer
	// mine and older are the ids of the bench's recent packets, whose answers no app should see.
	mine, older map[uint32]bool
	beats       int // heartbeats that are still to be answered
}

const (
	maxWaiting = 256
	// everything is a nonce that asks for the whole handshake.
	everything = 1
	// A radio may have slept, and wakes on a run of the frame's second byte.
	wakeByte, wakeBytes = 0xC3, 32
)

func (d *driver) submit(r *request, timeout time.Duration, done func(error)) {
	switch {
	case !d.running:
		done(apierr.State.Errorf("%s is switched off", d.spec.Name))
	case len(d.waiting) >= maxWaiting:
		done(
			apierr.Limit.Errorf(
				"%s has %d requests waiting; its firmware takes one text in %s",
				d.spec.Name,
				maxWaiting,
				wire.TextPause,
			),
		)
	default:
		late := func() error {
			return apierr.Timeout.Errorf("%s did not answer within %s", d.spec.Name, codec.FormatDuration(timeout))
		}
		r.Request = d.all.Begin(d.host, timeout, late, func(err error) {
			d.dequeue(r)
			done(err)
		})
		d.waiting = append(d.waiting, r)
		d.proceed()
	}
}

// proceed starts what can be started, once the node's current call has returned.
func (d *driver) proceed() { d.proceedIn(0) }

func (d *driver) proceedIn(wait time.Duration) {
	d.next.Stop()
	if len(d.waiting) > 0 || len(d.parked) > 0 {
		d.next = d.host.After(wait, d.startNext)
	}
}

// exclusive reports whether a request of the bench's needs the UART to itself.
func (d *driver) exclusive() bool {
	return d.reading != nil || slices.ContainsFunc(d.open, func(r *request) bool { return r.barrier })
}

func (d *driver) startNext() {
	// A command goes before the frames that came during its handshake, as it does on a node that answers at once.
	command := slices.IndexFunc(d.waiting, func(r *request) bool { return r.wasRead && !r.text })
	if command >= 0 && len(d.parked) > 0 && d.connected && !d.shaking && !d.exclusive() {
		d.begin(command)
	}
	for !d.exclusive() && len(d.parked) > 0 {
		token := d.parked[0]
		d.parked, d.parkedBytes = d.parked[1:], d.parkedBytes-len(token)
		d.pass(token)
	}
	if d.exclusive() || d.shaking {
		return
	}
	pause := d.textAllowed - d.host.Now()
	i := slices.IndexFunc(d.waiting, func(r *request) bool { return !r.text || pause <= 0 })
	if i < 0 {
		d.proceedIn(pause)
		return
	}
	r := d.waiting[i]
	if r.read != 0 || !d.connected {
		nonce := cmp.Or(r.read, wire.OnlyConfig)
		d.reading = r
		d.view.asked(nonce)
		d.write(&mt.ToRadio{Frame: &mt.ToRadio_WantConfigId{WantConfigId: nonce}})
		return
	}
	d.begin(i)
	d.proceed()
}

// readDone follows the last frame of the bench's handshake.
func (d *driver) readDone() {
	if d.reading != nil {
		d.reading.read, d.reading.wasRead = 0, true
		d.reading = nil
		d.proceed()
	}
}

// begin sends the packets of the waiting request with that index.
func (d *driver) begin(i int) {
	r := d.waiting[i]
	d.waiting = slices.Delete(d.waiting, i, i+1)
	var packets []*mt.MeshPacket
	var err error
	if r.build != nil {
		packets, err = r.build()
	}
	if len(packets) == 0 || err != nil {
		r.End(err)
		return
	}
	d.open = append(d.open, r)
	for _, p := range packets {
		r.id = p.Id
		admin := wire.Payload[mt.AdminMessage](p.GetDecoded(), mt.Port_PORT_ADMIN)
		r.barrier = admin.GetSetChannel() != nil || admin.GetRemoveByNodenum() != 0
		d.remember(p.Id)
		d.offered(p)
		d.write(wire.ToNode(p))
	}
}

func (d *driver) remember(id uint32) {
	const generation = 4096
	if d.mine == nil || len(d.mine) >= generation {
		d.mine, d.older = map[uint32]bool{}, d.mine
	}
	d.mine[id] = true
}

// packet returns a packet of the bench's, with the node's hop limit.
func (d *driver) packet(to, slot uint32, data *mt.Data) *mt.MeshPacket {
	p := wire.Decoded(0, to, 1+d.random.Uint32N(math.MaxUint32), data)
	p.Channel, p.HopLimit = slot, d.view.config("lora").GetLora().GetHopLimit()
	return p
}

// adminPacket returns the packet for an admin message, which the node will acknowledge.
func (d *driver) adminPacket(m *mt.AdminMessage) *mt.MeshPacket {
	data := wire.Carry(mt.Port_PORT_ADMIN, m)
	data.WantResponse = true
	return d.packet(d.view.num(), 0, data)
}

// claim reports whether a frame answers the bench, and passes it to the request that waits for it.
func (d *driver) claim(m *mt.FromRadio) bool {
	status, p, note := m.GetQueueStatus(), m.GetPacket(), m.GetClientNotification()
	id := cmp.Or(status.GetMeshPacketId(), p.GetDecoded().GetRequestId(), note.GetReplyId())
	if status != nil && id == 0 && d.beats > 0 {
		d.beats--
		return true
	}
	if !d.mine[id] && !d.older[id] {
		return false
	}
	i := slices.IndexFunc(d.open, func(r *request) bool { return r.id == id })
	if i < 0 {
		return true
	}
	switch r := d.open[i]; {
	case note != nil:
		r.End(apierr.State.Errorf("%s refused: %s", d.spec.Name, note.Message))
	case status != nil && status.Res != 0:
		r.End(d.notQueued(mt.Reason(status.Res)))
	case status != nil && r.answered == nil:
		// A refusal may follow in the same breath.
		d.host.After(0, func() { r.End(nil) })
	case refusal(p) != nil:
		r.End(apierr.State.Errorf("%s: %w", d.spec.Name, refusal(p)))
	case p != nil && r.answered != nil && r.answered(p):
		r.End(nil)
	}
	return true
}

// refusal returns the error that a NAK stands for, or nil for any other packet.
func refusal(p *mt.MeshPacket) error {
	reason := wire.Payload[mt.Routing](p.GetDecoded(), mt.Port_PORT_ROUTING).GetErrorReason()
	if reason == mt.Reason_REASON_NONE {
		return nil
	}
	return apierr.State.Errorf("the answer was NAK %d (%s)", reason, codec.Word(reason))
}

// notQueued explains the result in a queue status.
func (d *driver) notQueued(result mt.Reason) error {
	why := cmp.Or(map[mt.Reason]string{
		wire.QueueFull:     "its transmit queue is full",
		wire.RadioDisabled: "its radio has no region, or is set not to transmit",
		mt.Reason_REASON_PKI_SEND_FAIL_PUBLIC_KEY: "it has no public key for the recipient; list that node in its contacts, or type `advert` there",
		mt.Reason_REASON_TOO_LARGE:                "the packet is too long for the air",
	}[result], codec.Word(result))
	return apierr.State.Errorf("%s cannot send: %s", d.spec.Name, why)
}

// dequeue forgets a request that has ended.
func (d *driver) dequeue(r *request) {
	is := func(other *request) bool { return other == r }
	d.waiting, d.open = slices.DeleteFunc(d.waiting, is), slices.DeleteFunc(d.open, is)
	if d.reading == r {
		d.readDone()
	} else if r.barrier {
		d.proceed()
	}
}

func (d *driver) failAll(err error) {
	d.all.EndAll(err)
	d.beats = 0
}
