package driver_test

import (
	"iter"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/driver"
	"github.com/meshbenchd/meshbench/nodes/meshcore/model"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native"
	"github.com/meshbenchd/meshbench/nodes/meshcore/probe"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const seed = 7

var epoch = time.Date(2026, 9, 1, 0, 0, 0, 0, time.UTC)

// bench is the least that hosts drivers: nodes in a line, where each hears those beside it.
type bench struct {
	testing.TB
	*engine.World
	native   bool
	mesh     nodes.Mesh
	stations []*station
	decoder  nodes.Decoder
	air      []nodes.PacketInfo
	packets  [][]byte
}

// station is one node with all that its driver has told the host.
type station struct {
	*bench
	nodes.Driver
	spec  *nodes.Spec
	node  engine.Node
	place *engine.Station

	boots          int
	app            []byte
	logs, warnings []string
	sent, received []nodes.Message
	acked          []string
}

func eachKind(t *testing.T, test func(t *testing.T, native bool)) {
	testenv.EachFirmware(t, func(t *testing.T, firmware string) { test(t, firmware != "builtin") })
}

func companion(name string) *pb.Node { return &pb.Node{Name: name, Role: pb.Role_ROLE_COMPANION} }
func repeater(name string) *pb.Node  { return &pb.Node{Name: name, Role: pb.Role_ROLE_REPEATER} }
func room(name string) *pb.Node {
	return &pb.Node{Name: name, Role: pb.Role_ROLE_ROOM, GuestPassword: "hello"}
}
func sensor(name string) *pb.Node { return &pb.Node{Name: name, Role: pb.Role_ROLE_SENSOR} }

func newBench(t testing.TB, native bool, fixture ...*pb.Node) *bench {
	t.Helper()
	return unstarted(t, native, nil, fixture).start()
}

func (b *bench) start() *bench {
	b.Helper()
	for _, s := range b.stations {
		s.must(s.Install())
		s.must(s.powerOn(nodes.Boot{Provision: true}))
	}
	return b
}

// resumed ends the bench, and starts another on its flash, at the same epoch.
func (b *bench) resumed(fixture ...*pb.Node) *bench {
	b.Helper()
	next := unstarted(b.TB, b.native, b, fixture)
	for _, s := range b.stations {
		rig := s.place.Lift()
		s.must(s.Flush(rig))
		rig.Halt()
		s.Stop()
	}
	for i, s := range next.stations {
		s.must(s.powerOn(nodes.Boot{Provision: true, Kept: b.stations[i].Kept()}))
	}
	return next
}

func unstarted(t testing.TB, isNative bool, earlier *bench, fixture []*pb.Node) *bench {
	t.Helper()
	b := &bench{TB: t, native: isNative, mesh: driver.Protocol.NewMesh(seed), decoder: driver.Protocol.NewDecoder(seed)}
	b.World = engine.New(engine.Config{Events: b, Medium: b, Capture: 6})
	for i, n := range fixture {
		b.must(driver.Protocol.Check(n))
		s := &station{bench: b, spec: &nodes.Spec{Node: n, Seed: seed, Traits: nodes.ModelTraits, Flash: nodes.Memory{}}}
		if earlier != nil {
			s.spec.Flash = earlier.stations[i].spec.Flash
		} else if isNative || len(fixture) < 20 { // a built-in node keeps state for the next only on disk
			s.spec.Flash = nodes.Disk(t.TempDir())
		}
		s.build()
		s.place, s.Driver = b.Add(driver.Protocol.Radio(n), 6), b.mesh.Add(s.spec, host{s})
		b.decoder.Add(n)
		b.stations = append(b.stations, s)
		t.Cleanup(s.place.PowerOff)
	}
	return b
}

var quirks sync.Map

func (s *station) build() {
	var err error
	if !s.native {
		s.node, err = model.New(s.spec)
		s.must(err)
		return
	}
	role := [...]string{"", "companion_radio", "simple_repeater", "simple_room_server", "simple_sensor"}[s.spec.GetRole()]
	path := testenv.Build(s.TB, role)
	if _, ok := quirks.Load(path); !ok {
		report, err := probe.Run(s.Context(), path, s.spec.GetRole())
		s.must(err)
		quirks.Store(path, report.Quirks)
	}
	found, _ := quirks.Load(path)
	s.spec.Traits, s.spec.Quirks = native.Backend.Traits, found.(wire.Quirks)
	s.node = native.New(native.Config{Path: path, Spec: s.spec})
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (s *station) powerOn(boot nodes.Boot) error {
	rig, err := engine.Boot(s.node)
	if err != nil {
		return err
	}
	boot.Date = host{s}.Date()
	if err := s.Start(rig, boot); err != nil {
		rig.Halt()
		return err
	}
	s.place.PowerOn(rig)
	s.boots++
	s.Started()
	return nil
}

func (s *station) powerOff() {
	s.place.PowerOff()
	s.Stop()
}

func (s *station) cycle() {
	s.powerOff()
	s.must(s.powerOn(nodes.Boot{}))
}

func (b *bench) Paths(from int32, _ rf.DB) iter.Seq2[int32, rf.DB] {
	return func(yield func(int32, rf.DB) bool) {
		for _, to := range []int32{from - 1, from + 1} {
			if to >= 0 && int(to) < len(b.stations) && !yield(to, 120) {
				return
			}
		}
	}
}

func (b *bench) Transmitted(t *engine.Transmission) {
	from := b.stations[t.From]
	b.mesh.HiddenHops(from.spec.GetName(), t.Packet)
	from.Driver.Transmitted(t.Packet)
	b.air, b.packets = append(b.air, b.decoder.Packet(from.spec.GetName(), t.Packet.Data)), append(b.packets, t.Packet.Data)
	for _, r := range t.Receptions {
		if r.Outcome == engine.Received {
			b.stations[r.Station].Heard(t.Packet)
		}
	}
}

func (b *bench) Printed(s *engine.Station, data []byte) { b.stations[s.ID()].Driver.Printed(data) }
func (b *bench) Rebooting(s *engine.Station)            { b.After(0, b.stations[s.ID()].cycle) }
func (b *bench) Failed(_ *engine.Station, err error)    { b.Fatal(err) }

func (b *bench) run(d time.Duration) { b.RunUntil(b.Now() + d) }

// until runs the world until something holds, for a simulated minute at most.
func (b *bench) until(what string, holds func() bool) {
	b.Helper()
	for end := b.Now() + time.Minute; !holds(); b.Step() {
		if b.Next() > end {
			b.Fatalf("gave up waiting for %s; on the air: %+v", what, b.air)
		}
	}
}

// wait makes a request, and runs the world until it is done.
func (b *bench) wait(request func(done func(string, error))) (result string, err error) {
	b.Helper()
	calls := 0
	request(func(r string, e error) {
		if result, err, calls = r, e, calls+1; calls > 1 {
			b.Error("a request was done twice")
		}
	})
	b.until("a request to end", func() bool { return calls > 0 })
	return result, err
}

func (s *station) try(line string) (string, error) {
	s.Helper()
	return s.wait(func(done func(string, error)) { s.Type(line, 30*time.Second, done) })
}

func (s *station) ask(line string) string {
	s.Helper()
	reply, err := s.try(line)
	s.must(err)
	return reply
}

func (s *station) expect(line, want string) {
	s.Helper()
	if got := s.ask(line); got != want {
		s.Errorf("%s answered %q with %q, want %q", s.spec.GetName(), line, got, want)
	}
}

func (s *station) send(m nodes.Outgoing) string {
	s.Helper()
	key, err := s.wait(func(done func(string, error)) { s.Send(m, done) })
	s.must(err)
	return key
}

// receive waits for the message with a key.
func (s *station) receive(key string) nodes.Message {
	s.Helper()
	find := func() int { return slices.IndexFunc(s.received, func(m nodes.Message) bool { return m.Key == key }) }
	s.until(s.spec.GetName()+" to receive a message", func() bool { return find() >= 0 })
	return s.received[find()]
}

// write sends commands as the app.
func (s *station) write(commands ...[]byte) {
	for _, command := range commands {
		s.FromApp(wire.AppendFrame(nil, command, true))
	}
}

// frames takes the frames that the app has been sent.
func (s *station) frames() (frames [][]byte) {
	(&wire.Splitter{}).Write(s.app, func(token []byte) {
		frame, ok := wire.Unframe(token, false)
		if !ok {
			s.Errorf("the app was sent %q outside a frame", token)
		}
		frames = append(frames, frame)
	})
	s.app = nil
	return frames
}

// replies takes the frames that the app has been sent, less the pushes.
func (s *station) replies() [][]byte {
	return slices.DeleteFunc(s.frames(), func(frame []byte) bool { return wire.Code(frame[0]).Push() })
}

// command sends one command as the app, and returns its reply.
func (s *station) command(command []byte) []byte {
	s.Helper()
	s.Serve()
	s.app = nil
	s.write(command)
	s.run(10 * time.Millisecond)
	replies := s.replies()
	if len(replies) != 1 {
		s.Fatalf("%v had the replies %x", wire.Command(command[0]), replies)
	}
	return replies[0]
}

func (s *station) key() wire.PublicKey { return wire.PublicKey(s.PublicKey()) }

type host struct{ s *station }

func (h host) Now() time.Duration                            { return h.s.Now() }
func (h host) Date() time.Time                               { return epoch.Add(h.Now()) }
func (h host) After(d time.Duration, f func()) *engine.Timer { return h.s.After(d, f) }
func (h host) Write(data []byte)                             { h.s.place.Write(data) }
func (h host) SetPower(p rf.DBm)                             { h.s.place.SetPower(p) }
func (h host) Reboot()                                       { h.s.After(0, h.s.cycle) }
func (h host) Keep()                                         {}
func (h host) Disconnect()                                   {}
func (h host) ToApp(token []byte)                            { h.s.app = append(h.s.app, token...) }
func (h host) Record([]byte, bool, bool)                     {}
func (h host) Log(line string)                               { h.s.logs = append(h.s.logs, line) }
func (h host) Warn(text string)                              { h.s.warnings = append(h.s.warnings, text) }
func (h host) Learn(s nodes.Secret)                          { h.s.decoder.Learn(s) }
func (h host) Received(m nodes.Message)                      { h.s.received = append(h.s.received, m) }
func (h host) Subscribe([]nodes.Address)                     {}
func (h host) Acked(key string)                              { h.s.acked = append(h.s.acked, key) }

// Sent keeps what a receiver has too.
func (h host) Sent(m nodes.Message) {
	m.Address, m.Kept, m.WantsAck = nodes.Address{}, 0, false
	h.s.sent = append(h.s.sent, m)
}

func (h host) Deliver(data []byte) {
	p := &engine.Packet{Data: data}
	h.s.Heard(p)
	h.s.place.Deliver(p, engine.Signal{RSSI: -100})
}

// tap notes the commands that a companion is sent.
type tap struct {
	engine.Node
	splitter *wire.Splitter
	written  *[]wire.Command
}

func (t tap) Write(now time.Duration, data []byte) {
	t.splitter.Write(data, func(token []byte) { *t.written = append(*t.written, wire.Command(token[wire.FrameHeader])) })
	t.Node.Write(now, data)
}

func (t tap) Prepare(now time.Duration) {
	if p, ok := t.Node.(engine.Pipelined); ok {
		p.Prepare(now)
	}
}
