package native

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"hash"
	"iter"
	"slices"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// line is nodes of real firmware, each of which hears only its neighbours.
type line struct {
	t     testing.TB
	world *engine.World
	posts []*post
	// digest takes every byte on the air and toward an app, with its time.
	digest hash.Hash
	onAir  []engine.Transmission
}

// post is one node of a line, with its app.
type post struct {
	*engine.Station
	node     engine.Node
	num      uint32
	stream   wire.Stream
	packets  []*mt.MeshPacket
	restarts int
}

const hopLoss = 130

var lora = &mt.LoRaConfig{UsePreset: true, Region: mt.Region_REGION_US, HopLimit: 3, TxEnabled: true, TxPower: 17}

// newLine returns nodes that have their region and know each other's keys, as far as three hops.
func newLine(t testing.TB, seed uint64, size int) *line {
	program := testenv.Meshtasticd(t)
	l := &line{t: t, digest: sha256.New()}
	l.world = engine.New(engine.Config{Events: l, Medium: l, Capture: 6})
	for i := range size {
		name := fmt.Sprint("node ", i)
		spec := &nodes.Spec{Node: &pb.Node{Name: name}, Seed: seed, Flash: nodes.Disk(t.TempDir()), Program: program}
		node, err := New(spec)
		if err != nil {
			t.Fatal(err)
		}
		p := &post{Station: l.world.Add(rf.Radio{}, 6), node: node, num: wire.NodeNum(seed, name)}
		l.posts = append(l.posts, p)
		t.Cleanup(p.PowerOff)
	}
	for _, p := range l.posts {
		l.boot(p)
		config := &mt.Config{Group: &mt.Config_Lora{Lora: lora}}
		p.admin(&mt.AdminMessage{Verb: &mt.AdminMessage_SetConfig{SetConfig: config}})
		l.run(7 * time.Second) // so that they do not all announce themselves at once
	}
	l.run(3 * time.Minute)
	return l
}

func (l *line) boot(p *post) {
	rig, err := engine.Boot(p.node)
	if err != nil {
		l.t.Fatal(err)
	}
	p.PowerOn(rig)
	p.Write(wire.Frame(&mt.ToRadio{Frame: &mt.ToRadio_WantConfigId{WantConfigId: 1}}))
}

func (l *line) run(d time.Duration) { l.world.RunUntil(l.world.Now() + d) }

func (p *post) send(to, id uint32, data *mt.Data) {
	packet := wire.Decoded(0, to, id, data)
	packet.HopLimit, packet.WantAck = 3, to != p.num
	p.Write(wire.Frame(wire.ToNode(packet)))
}

func (p *post) admin(m *mt.AdminMessage) { p.send(p.num, 0, wire.Carry(mt.Port_PORT_ADMIN, m)) }

func (p *post) text(to, id uint32, text string) {
	p.send(to, id, &mt.Data{Portnum: mt.Port_PORT_TEXT, Payload: []byte(text)})
}

// got returns the first packet of that kind which the app has had, or nil.
func (p *post) got(is func(*mt.MeshPacket) bool) *mt.MeshPacket {
	if i := slices.IndexFunc(p.packets, is); i >= 0 {
		return p.packets[i]
	}
	return nil
}

func saying(text string) func(*mt.MeshPacket) bool {
	return func(p *mt.MeshPacket) bool { return string(p.GetDecoded().GetPayload()) == text }
}

func (l *line) Paths(from int32, _ rf.DB) iter.Seq2[int32, rf.DB] {
	return func(yield func(int32, rf.DB) bool) {
		for _, to := range []int32{from - 1, from + 1} {
			if to >= 0 && int(to) < len(l.posts) && !yield(to, hopLoss) {
				return
			}
		}
	}
}

func (l *line) Transmitted(t *engine.Transmission) {
	fmt.Fprintln(l.digest, t.Start, t.From, string(t.Packet.Data), t.Receptions)
	l.onAir = append(l.onAir, *t)
}

func (l *line) Printed(s *engine.Station, data []byte) {
	fmt.Fprintln(l.digest, l.world.Now(), s.ID(), string(data))
	p := l.posts[s.ID()]
	p.stream.Feed(data, func(token []byte) {
		if m := new(mt.FromRadio); wire.Unframe(token, m) && m.GetPacket() != nil {
			p.packets = append(p.packets, m.GetPacket())
		}
	})
}

func (l *line) Rebooting(s *engine.Station) {
	l.world.After(0, func() {
		s.PowerOff()
		l.posts[s.ID()].restarts++
		l.boot(l.posts[s.ID()])
	})
}

func (l *line) Failed(s *engine.Station, err error) { l.t.Fatalf("node %d: %v", s.ID(), err) }

func TestABroadcastCrossesALineWithItsSignal(t *testing.T) {
	l := newLine(t, 1, 3)
	first, last := l.posts[0], l.posts[2]
	first.text(wire.Broadcast, 101, "to all")
	l.run(30 * time.Second)
	got := last.got(saying("to all"))
	if got == nil {
		t.Fatal("the message did not arrive")
	}
	if got.From != first.num || got.HopStart-got.HopLimit != 1 || got.RxRssi != 17-hopLoss || got.RxSnr != 1 {
		t.Errorf("it arrived as %v", got)
	}
	sent := l.onAir[len(l.onAir)-1]
	if want := wire.Radio(lora, ""); sent.Radio != want || sent.Power != 17 {
		t.Errorf("it was sent on %+v at %v dBm, want %+v", sent.Radio, sent.Power, want)
	}
}

func TestAPrivateMessageCrossesTwoRelaysAndIsAcknowledged(t *testing.T) {
	l := newLine(t, 1, 4)
	first, last := l.posts[0], l.posts[3]
	first.text(last.num, 102, "for your eyes")
	l.run(time.Minute)
	if got := last.got(saying("for your eyes")); !got.GetPkiEncrypted() {
		t.Errorf("the message arrived as %v", got)
	}
	ack := first.got(func(p *mt.MeshPacket) bool { return p.From == last.num && p.GetDecoded().GetRequestId() == 102 })
	routing := wire.Payload[mt.Routing](ack.GetDecoded(), mt.Port_PORT_ROUTING)
	if routing == nil || routing.GetErrorReason() != mt.Reason_REASON_NONE {
		t.Errorf("the answer is %v", ack)
	}
}

func TestASeedRepeatsToTheByteThroughAReboot(t *testing.T) {
	digest := func(seed uint64) []byte {
		l := newLine(t, seed, 3)
		first, relay, last := l.posts[0], l.posts[1], l.posts[2]
		before := relay.restarts
		relay.admin(&mt.AdminMessage{Verb: &mt.AdminMessage_RebootSeconds{RebootSeconds: 1}})
		l.run(10 * time.Second)
		first.text(last.num, 103, "after the reboot")
		l.run(time.Minute)
		if relay.restarts != before+1 || last.got(saying("after the reboot")) == nil {
			t.Fatalf("the relay restarted %d times, and the app has %v", relay.restarts-before, last.packets)
		}
		return l.digest.Sum(nil)
	}
	want := digest(1)
	for run := range 4 {
		if !bytes.Equal(digest(1), want) {
			t.Fatalf("run %d differs from the first", run+2)
		}
	}
	if bytes.Equal(digest(2), want) {
		t.Error("another seed gives the same run")
	}
}

// BenchmarkIdle gives the cost of one simulated second of one node with an app.
func BenchmarkIdle(b *testing.B) {
	l := newLine(b, 1, 1)
	for b.Loop() {
		l.run(time.Second)
	}
}
