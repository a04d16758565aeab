package session

import (
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/nodes"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

// This file makes a member the nodes.Host of its driver.

// handOverGap is the time between packets that reach a node past the air.
const handOverGap = 20 * time.Millisecond

func (m *member) Now() time.Duration { return m.session.world.Now() }
func (m *member) Date() time.Time    { return m.session.epoch.Add(m.Now()) }
func (m *member) Write(data []byte)  { m.station.Write(data) }
func (m *member) SetPower(p rf.DBm)  { m.station.SetPower(p) }

func (m *member) After(d time.Duration, f func()) *engine.Timer { return m.session.world.After(d, f) }

// Deliver queues the packet, since the radio takes one at a time.
func (m *member) Deliver(packet []byte) {
	if m.inbox = append(m.inbox, packet); len(m.inbox) == 1 {
		m.After(0, m.handOver)
	}
}

func (m *member) handOver() {
	if len(m.inbox) == 0 {
		return
	}
	if p := (&engine.Packet{Data: m.inbox[0]}); m.station.Idle() {
		m.driver.Heard(p)
		m.station.Deliver(p, engine.Signal{RSSI: m.station.Noise().Plus(10), SNR: 10})
		m.inbox = m.inbox[1:]
	}
	if len(m.inbox) > 0 {
		m.After(handOverGap, m.handOver)
	}
}

func (m *member) Reboot() {
	if m.rebooting == nil && m.spec.Kind != pb.NodeKind_NODE_KIND_HARDWARE {
		// A node that does not come back has been reported as failed.
		m.rebooting = m.After(0, func() { _ = m.restart("it was asked to reboot", false, nodes.Boot{}) })
	}
}

func (m *member) Disconnect() {
	if p := m.port; p != nil && p.request.GetKind() != pb.EndpointKind_ENDPOINT_KIND_SERIAL {
		p.reset()
	}
}

func (m *member) Keep() {
	if m.slot != nil {
		m.session.warnOf(m.wrap(m.slot.Save(m.driver.Kept)))
	}
}

func (m *member) ToApp(token []byte) {
	if m.port != nil {
		m.Record(token, false, false)
		m.port.toApp.Write(token)
	}
}

func (m *member) Record(token []byte, toNode, bench bool) {
	m.session.emit(event.Event{Kind: event.Frame, Node: m.id(), Data: token, ToNode: toNode, Bench: bench})
}

func (m *member) Log(line string) {
	m.session.emit(event.Event{Kind: event.Log, Node: m.id(), Text: text.Valid(line)})
}

func (m *member) Learn(secret nodes.Secret) {
	m.session.emit(event.Event{Kind: event.Learnt, Node: m.id(), Secret: secret})
}

func (m *member) Sent(sent nodes.Message) {
	s := m.session
	if entry, fresh := s.tally.Sent(sent, m.Now()); fresh {
		if !m.isHardware() {
			s.tally.Expect(s.audience(sent))
		}
		s.emit(event.Event{Kind: event.MessageSent, Node: m.id(), Message: &entry.Message})
	}
}

func (m *member) Received(got nodes.Message) {
	entry, fresh := m.session.tally.Arrived(got, m.id(), m.Now())
	if !fresh {
		return
	}
	arrival := entry.Message
	arrival.Hops = got.Hops
	m.session.emit(event.Event{Kind: event.MessageDelivered, Node: m.id(), Message: &arrival})
	if m.spec.GetEcho() {
		m.echo(got)
	}
}

func (m *member) Acked(key string) {
	if entry, fresh := m.session.tally.Acked(key, m.Now()); fresh {
		m.session.emit(event.Event{Kind: event.MessageAcked, Node: m.id(), Message: &entry.Message})
	}
}
