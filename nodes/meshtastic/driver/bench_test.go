package driver_test

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/driver"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const seed = 11

// epoch is far ahead, since meshtasticd ignores a date before the day of its build.
var epoch = time.Date(2036, 9, 1, 0, 0, 0, 0, time.UTC)

// bench is nodes under their drivers, in a world without a session.
type bench struct {
	testing.TB
	*engine.World
	mesh    nodes.Mesh
	decoder nodes.Decoder
	radios  []*radio
	snr     map[[2]int32]rf.DB
	air     []onAir
}

// onAir is one transmission.
type onAir struct {
	nodes.PacketInfo
	by   string
	at   time.Duration
	data []byte
}

// radio is a node, the Host of its driver, and its app.
type radio struct {
	*bench
	nodes.Driver
	spec    *nodes.Spec
	node    engine.Node
	station *engine.Station
	num     uint32

	frames          []*mt.FromRadio // that the app has had
	ids             uint32
	sent, received  []nodes.Message
	acked, log      []string
	warnings        []string
	drops, restarts int
}

func client(name string) *pb.Node { return &pb.Node{Name: name, Role: pb.Role_ROLE_COMPANION} }
func router(name string) *pb.Node { return &pb.Node{Name: name, Role: pb.Role_ROLE_REPEATER} }

func withRole(name, role string) *pb.Node {
	n := client(name)
	n.Meshtastic = &pb.MeshtasticSettings{DeviceRole: role}
	return n
}

// start provisions nodes that hear each other as links such as "A-B" say, at 5 dB unless a number follows.
func start(t testing.TB, links string, specs ...*pb.Node) *bench {
	t.Helper()
	b := &bench{TB: t, mesh: driver.Protocol.NewMesh(seed), decoder: driver.Protocol.NewDecoder(seed), snr: map[[2]int32]rf.DB{}}
	b.World = engine.New(engine.Config{Events: b, Medium: b, Capture: 6})
	for _, n := range specs {
		n.TxPowerDbm = new(14.0)
		if err := driver.Protocol.Check(n); err != nil {
			t.Fatal(err)
		}
		r := &radio{bench: b, spec: &nodes.Spec{Node: n, Seed: seed}, num: wire.NodeNum(seed, n.Name)}
		r.node = newNode(t, r.spec)
		r.station, r.Driver = b.Add(driver.Protocol.Radio(n), 6), b.mesh.Add(r.spec, host{r})
		b.decoder.Add(n)
		t.Cleanup(r.station.PowerOff)
		b.radios = append(b.radios, r)
	}
	for link := range strings.FieldsSeq(links) {
		pair, level, _ := strings.Cut(link, ":")
		from, to, _ := strings.Cut(pair, "-")
		snr := rf.DB(5)
		_, _ = fmt.Sscan(level, &snr)
		b.link(from, to, snr)
	}
	for _, r := range b.radios {
		r.powerOn(nodes.Boot{Provision: true})
	}
	return b
}

func (b *bench) link(from, to string, snr rf.DB) {
	x, y := b.named(from).station.ID(), b.named(to).station.ID()
	b.snr[[2]int32{x, y}], b.snr[[2]int32{y, x}] = snr, snr
	b.Relink()
}

func (b *bench) named(name string) *radio {
	return b.radios[slices.IndexFunc(b.radios, func(r *radio) bool { return r.spec.Name == name })]
}

func (b *bench) run(d time.Duration) { b.RunUntil(b.Now() + d) }

// senders returns who has transmitted packets of a type, in order.
func (b *bench) senders(kind string) string {
	var names []string
	for _, p := range b.air {
		if p.Type == kind {
			names = append(names, p.by)
		}
	}
	return strings.Join(names, " ")
}

func (b *bench) Paths(from int32, _ rf.DB) iter.Seq2[int32, rf.DB] {
	return func(yield func(int32, rf.DB) bool) {
		for to, r := range b.radios {
			if snr, linked := b.snr[[2]int32{from, int32(to)}]; linked && !yield(int32(to), rf.DBm(14).Over(r.station.Noise())-snr) {
				return
			}
		}
	}
}

func (b *bench) Transmitted(t *engine.Transmission) {
	by := b.radios[t.From].spec.Name
	b.air = append(b.air, onAir{b.decoder.Packet(by, t.Packet.Data), by, t.Start, t.Packet.Data})
	b.air[len(b.air)-1].Hops += b.mesh.HiddenHops(by, t.Packet)
	for _, got := range t.Receptions {
		if got.Outcome == engine.Received {
			b.radios[got.Station].Heard(t.Packet)
		}
	}
}

func (b *bench) Printed(s *engine.Station, data []byte) { b.radios[s.ID()].Driver.Printed(data) }
func (b *bench) Rebooting(s *engine.Station)            { b.After(0, b.radios[s.ID()].restart) }
func (b *bench) Failed(_ *engine.Station, err error)    { b.Fatal(err) }

func (r *radio) powerOn(boot nodes.Boot) {
	r.Helper()
	boot.Date = epoch.Add(r.Now())
	rig, err := engine.Boot(r.node)
	if err == nil {
		err = r.Start(rig, boot)
	}
	if err != nil {
		r.Fatal(err)
	}
	r.station.PowerOn(rig)
	r.Started()
}

func (r *radio) powerOff() {
	r.station.PowerOff()
	r.Stop()
}

func (r *radio) restart() {
	r.restarts++
	r.powerOff()
	r.powerOn(nodes.Boot{})
}

// await runs the world until a request has ended.
func (r *radio) await(request func(done func(string, error))) (reply string, err error) {
	r.Helper()
	calls := 0
	request(func(s string, e error) { reply, err, calls = s, e, calls+1 })
	for calls == 0 {
		r.Step()
	}
	return reply, err
}

func (r *radio) try(line string) (string, error) {
	return r.await(func(done func(string, error)) { r.Type(line, time.Minute, done) })
}

func (r *radio) do(line string) string {
	r.Helper()
	reply, err := r.try(line)
	if err != nil {
		r.Fatalf("%s: %v", line, err)
	}
	return reply
}

func (r *radio) trySend(m nodes.Outgoing) (string, error) {
	return r.await(func(done func(string, error)) { r.Send(m, done) })
}

// say sends a text, and runs the world until all that follows from it is over.
func (r *radio) say(to, text string) string {
	r.Helper()
	key, err := r.trySend(nodes.Outgoing{To: to, Text: text})
	if err != nil {
		r.Fatal(err)
	}
	r.run(40 * time.Second)
	return key
}

// write sends a frame as the app, and returns what the app gets in answer.
func (r *radio) write(m *mt.ToRadio) []*mt.FromRadio {
	before := len(r.frames)
	r.FromApp(wire.Frame(m))
	r.run(r.latency())
	return r.frames[before:]
}

func (r *radio) handshake(nonce uint32) []*mt.FromRadio {
	return r.write(&mt.ToRadio{Frame: &mt.ToRadio_WantConfigId{WantConfigId: nonce}})
}

// connect serves the node to an app, which has its handshake.
func (r *radio) connect() *radio {
	r.Serve()
	r.Attach()
	r.handshake(77)
	return r
}

// post sends a packet as the app, asking for an ACK, and returns its id.
func (r *radio) post(to uint32, data *mt.Data, edits ...func(*mt.MeshPacket)) uint32 {
	r.ids++
	p := wire.Decoded(0, to, r.ids, data)
	p.WantAck = true
	for _, edit := range edits {
		edit(p)
	}
	r.write(wire.ToNode(p))
	return p.Id
}

func text(s string) *mt.Data { return &mt.Data{Portnum: mt.Port_PORT_TEXT, Payload: []byte(s)} }

func (r *radio) admin(to uint32, m *mt.AdminMessage) uint32 {
	data := wire.Carry(mt.Port_PORT_ADMIN, m)
	data.WantResponse = true
	return r.post(to, data)
}

// packets returns what the app has had on a port from other nodes.
func (r *radio) packets(port mt.Port) (found []*mt.MeshPacket) {
	for _, m := range r.frames {
		if p := m.GetPacket(); p != nil && p.From != r.num && p.GetDecoded().GetPortnum() == port {
			found = append(found, p)
		}
	}
	return found
}

// verdicts returns the ACKs and NAKs that the app has had for a packet, each as its sender and reason.
func (r *radio) verdicts(id uint32) string {
	var found []string
	for _, m := range r.frames {
		data := m.GetPacket().GetDecoded()
		if routing := wire.Payload[mt.Routing](data, mt.Port_PORT_ROUTING); routing != nil && data.RequestId == id {
			from := r.radios[max(0, slices.IndexFunc(r.radios, func(r *radio) bool { return r.num == m.GetPacket().From }))]
			found = append(found, fmt.Sprint(from.spec.Name, ":", int32(*routing.ErrorReason)))
		}
	}
	return strings.Join(found, " ")
}

// host keeps the methods of nodes.Host apart from those of the driver.
type host struct{ r *radio }

func (h host) Now() time.Duration                            { return h.r.Now() }
func (h host) Date() time.Time                               { return epoch.Add(h.r.Now()) }
func (h host) After(d time.Duration, f func()) *engine.Timer { return h.r.After(d, f) }
func (h host) Write(data []byte)                             { h.r.station.Write(data) }
func (h host) Deliver(data []byte)                           { h.r.station.Deliver(&engine.Packet{Data: data}, engine.Signal{}) }
func (h host) SetPower(rf.DBm)                               {}
func (h host) Reboot()                                       { h.r.After(0, h.r.restart) }
func (h host) Keep()                                         {}
func (h host) Record([]byte, bool, bool)                     {}
func (h host) OverTCP() bool                                 { return true }
func (h host) Disconnect()                                   { h.r.drops++ }
func (h host) Log(line string)                               { h.r.log = append(h.r.log, line) }
func (h host) Warn(text string)                              { h.r.warnings = append(h.r.warnings, text) }
func (h host) Learn(s nodes.Secret)                          { h.r.decoder.Learn(s) }
func (h host) Sent(m nodes.Message)                          { h.r.sent = append(h.r.sent, m) }
func (h host) Received(m nodes.Message)                      { h.r.received = append(h.r.received, m) }
func (h host) Subscribe([]nodes.Address)                     {}
func (h host) Acked(key string)                              { h.r.acked = append(h.r.acked, key) }

func (h host) ToApp(token []byte) {
	m := &mt.FromRadio{}
	if !wire.Unframe(token, m) {
		h.r.Errorf("the app got %x, which is not a frame", token)
	}
	h.r.frames = append(h.r.frames, m)
}

func want[T comparable](t testing.TB, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s: got %v, want %v", what, got, wanted)
	}
}

func wantError(t testing.TB, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}
