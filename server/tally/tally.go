// Package tally keeps a session's counts, digests and messages, from its event stream.
package tally

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

// Tally is an event.Sink. Its memory does not grow with the length of a run.
type Tally struct {
	Ledger
	// Nodes is by node number.
	Nodes []Node

	outcomes  [engine.Outcomes]uint64
	packets   packets
	sent      uint64
	acked     uint64
	outside   uint64
	latencies map[time.Duration]uint64 // how often each, to the millisecond
	air, app  hash.Hash
	scratch   []byte

	audiences              audiences
	underWay               underWay
	expected, acksExpected atomic.Uint64
}

// Node is what one node has done.
type Node struct {
	Name          string
	Transmissions uint64
	Relays        uint64
	Receptions    uint64
	Deliveries    uint64        // first receptions of a packet
	FirstHeard    time.Duration // if it has Receptions
	Airtime       time.Duration
	Attachments   uint32
	TimesReady    uint32 // of those
	Restarts      uint32
	// OldestRelayed and OldestDelivered are when the oldest packet in those counts began, or engine.Never.
	OldestRelayed, OldestDelivered time.Duration
	// Frames is what has crossed the link to its app.
	Frames map[FrameKind]Crossings
}

// FrameKind is the frames of one name that go one way.
type FrameKind struct {
	Name   string
	ToNode bool
}

// Crossings is how many frames have come to the end of a link, and when the last one did.
type Crossings struct {
	Count uint64
	Last  time.Duration
}

// DutyPercent returns the share of a run of that length that the node has spent sending.
func (n *Node) DutyPercent(span time.Duration) float64 {
	return 100 * float64(n.Airtime) / float64(max(span, 1))
}

// New returns an empty Tally.
func New() *Tally {
	return &Tally{
		latencies: map[time.Duration]uint64{}, air: sha256.New(), app: sha256.New(),
		audiences: audiences{byAddress: map[nodes.Address]*audience{}, byNode: map[int32][]nodes.Address{}},
		underWay:  underWay{queues: map[int32][]queuedMessage{}},
	}
}

// Observe implements event.Sink.
func (t *Tally) Observe(e *event.Event) {
	switch e.Kind {
	case event.Joined:
		t.Nodes = append(t.Nodes, Node{Name: e.Spec.GetName(), OldestRelayed: engine.Never, OldestDelivered: engine.Never})
	case event.Transmitted:
		t.transmitted(e)
	case event.MessageSent:
		t.sent++
	case event.MessageAcked:
		t.acked++
	case event.MessageDelivered:
		if e.Message.Outside {
			t.outside++
		} else {
			t.latencies[(e.At-e.Message.SentAt).Round(time.Millisecond)]++
		}
	case event.Noted:
		switch e.Note {
		case event.Attached:
			t.Nodes[e.Node].Attachments++
		case event.Ready:
			t.Nodes[e.Node].TimesReady++
		case event.Restarted:
			t.Nodes[e.Node].Restarts++
		case event.Removed:
			t.audiences.remove(e.Node)
			delete(t.underWay.queues, e.Node)
		}
	}
}

// Relayed reports whether a node other than from started the packet.
func (t *Tally) Relayed(packetID uint64, from int32, now time.Duration) bool {
	return t.packets.find(packetID, from, now).origin != from
}

// ToApp adds bytes that are on their way to a node's app, after any faults, to the app digest.
func (t *Tally) ToApp(node int32, data []byte) {
	t.scratch = binary.LittleEndian.AppendUint32(t.scratch[:0], uint32(node))
	t.scratch = append(t.scratch, data...)
	t.app.Write(t.scratch)
}

// Crossed counts a frame that has come to the end of the link between a node and its app, after any faults.
func (t *Tally) Crossed(node int32, kind FrameKind, now time.Duration) {
	n := &t.Nodes[node]
	if n.Frames == nil {
		n.Frames = map[FrameKind]Crossings{}
	}
	n.Frames[kind] = Crossings{n.Frames[kind].Count + 1, now}
}

func (t *Tally) transmitted(e *event.Event) {
	tx, le := e.Transmission, binary.LittleEndian
	sender := &t.Nodes[tx.From]
	sender.Transmissions++
	sender.Airtime += tx.End - tx.Start
	b := le.AppendUint64(le.AppendUint64(t.scratch[:0], uint64(tx.Start)), uint64(tx.End))
	b = le.AppendUint32(le.AppendUint32(b, uint32(tx.From)), uint32(len(tx.Receptions)))
	b = append(append(b, byte(len(tx.Packet.Data))), tx.Packet.Data...)

	packet := t.packets.find(e.PacketID, tx.From, e.At)
	if !e.Relay && packet.message == nil {
		packet.message = t.underWay.started(tx.From, e.At)
	}
	if packet.restsAt == 0 {
		packet.begun = tx.Start
		if packet.message != nil {
			packet.begun = min(tx.Start, packet.message.SentAt)
		}
	}
	packet.restsAt = Span{Start: tx.Start, End: tx.End}.RestsAt()
	if e.Relay {
		sender.Relays++
		sender.OldestRelayed = min(sender.OldestRelayed, packet.begun)
	}
	if packet.message != nil {
		t.underWay.renew(packet.message, e.At, max(patience, patienceAirtimes*(tx.End-tx.Start)))
	}
	for i := range tx.Receptions {
		got := &tx.Receptions[i]
		b = le.AppendUint32(b, uint32(got.Station)<<3|uint32(got.Outcome))
		t.outcomes[got.Outcome]++
		if got.Outcome != engine.Received {
			continue
		}
		n := &t.Nodes[got.Station]
		n.Receptions++
		if n.Receptions == 1 {
			n.FirstHeard = e.At
		}
		if packet.reach(got.Station) {
			n.Deliveries++
			n.OldestDelivered = min(n.OldestDelivered, packet.begun)
		}
	}
	t.air.Write(b)
	t.scratch = b
}

// Digest returns a hash of every transmission so far: when, by whom, its bytes and each outcome.
func (t *Tally) Digest() string { return hex.EncodeToString(t.air.Sum(nil)[:16]) }

// AppDigest returns a hash of the bytes that ToApp was given.
func (t *Tally) AppDigest() string { return hex.EncodeToString(t.app.Sum(nil)[:16]) }

// Counts returns the totals of a run that began at one time, as they are at another.
func (t *Tally) Counts(began, now time.Duration) *pb.Counts {
	c := &pb.Counts{
		Receptions:          t.outcomes[engine.Received],
		TooWeak:             t.outcomes[engine.TooWeak],
		Collided:            t.outcomes[engine.Collided],
		Transmitting:        t.outcomes[engine.Transmitting],
		PoweredOff:          t.outcomes[engine.PoweredOff],
		Faulted:             t.outcomes[engine.Faulted],
		MessagesSent:        t.sent,
		MessagesAcked:       t.acked,
		MessagesFromOutside: t.outside,
	}
	c.MessagesExpected, c.AcksExpected = t.Expected()
	c.MessagesPending, c.AcksPending = t.underWay.pending(now)
	var airtime time.Duration
	for i := range t.Nodes {
		n := &t.Nodes[i]
		c.Transmissions += n.Transmissions
		c.Deliveries += n.Deliveries
		c.Relays += n.Relays
		c.HighestDutyPercent = max(c.HighestDutyPercent, n.DutyPercent(now-began))
		airtime += n.Airtime
	}
	var median, mean time.Duration
	c.MessagesDelivered, median, mean = summarise(t.latencies)
	c.Airtime, c.MedianLatency, c.MeanLatency = durationpb.New(airtime), durationpb.New(median), durationpb.New(mean)
	return c
}

func summarise(histogram map[time.Duration]uint64) (count uint64, median, mean time.Duration) {
	for _, n := range histogram {
		count += n
	}
	var below uint64
	var sum float64
	for _, value := range slices.Sorted(maps.Keys(histogram)) {
		if 2*below < count {
			median = value
		}
		below += histogram[value]
		sum += float64(value) * float64(histogram[value])
	}
	return count, median, time.Duration(sum / float64(max(count, 1))).Round(time.Millisecond)
}
