package model_test

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/model"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	companion = pb.Role_ROLE_COMPANION
	repeater  = pb.Role_ROLE_REPEATER
	room      = pb.Role_ROLE_ROOM
	sensor    = pb.Role_ROLE_SENSOR
)

// Steps last whole beats, and start half a beat off the second, so that the date is never in doubt.
const beat = 250 * time.Millisecond

// fast keeps every packet within a beat.
var fast = mc.RadioParams{FreqKHz: 869495, BandwidthHz: 500000, SF: 7, CR: 5}

// hostSignal is all that a native build ever sees.
var hostSignal = engine.Signal{RSSI: -100}

func identity(name string) *mc.Identity {
	id, _ := mc.NodeIdentity(1, name, "")
	return &id
}

// The peers that a bench plays. The twin's key starts with the same byte as Alice's.
var (
	crowd = func() (ids []*mc.Identity) {
		for i := range 110 {
			ids = append(ids, identity(fmt.Sprint("peer ", i)))
		}
		return ids
	}()
	alice, bob, carol, dave = crowd[0], crowd[1], crowd[2], crowd[3]

	twin = func() *mc.Identity {
		for i := 0; ; i++ {
			if id := identity(fmt.Sprint("twin ", i)); id.Public[0] == alice.Public[0] {
				return id
			}
		}
	}()
	everyone = append(slices.Clip(crowd), twin)
)

// bench drives one node on a Rig, as its app or console and as every peer, and notes all that it does.
type bench struct {
	t     testing.TB
	role  pb.Role
	rig   *engine.Rig
	self  *mc.Identity
	steps []step
	// signal is that of the packets that the node is given.
	signal engine.Signal
	// likeBoard has the bench treat the node as it has to treat a board; see image_test.go.
	likeBoard bool
	// defaultName is what such a node calls itself until it is named.
	defaultName string
	// tolerance is how many ms the time of a packet may be off.
	tolerance int64

	// What the last step brought.
	frames  [][]byte
	printed string
	sent    []transmission

	// untimed and exactPadding change what is noted; see masks.
	untimed, exactPadding bool
	cause                 cause
	stamps                uint32
}

// step is one input and all that followed it.
type step struct {
	input string
	// frame and line are the input, if it was one of those.
	frame  []byte
	line   string
	frames [][]byte
	sent   []transmission
	notes  []string
}

// transmission is a packet from the node, with its plaintext if it is for one of the bench's peers.
type transmission struct {
	mc.Packet
	// at is the uptime, and after the time since the step began.
	at, after time.Duration
	to        *mc.Identity
	plain     []byte
}

func specOf(role pb.Role, flash nodes.Flash) *nodes.Spec {
	return &nodes.Spec{Node: &pb.Node{Name: "subject", Role: role}, Seed: 1, Flash: flash}
}

func newBuiltin(t testing.TB, spec *nodes.Spec) engine.Node {
	t.Helper()
	node, err := model.New(spec)
	must(t, err)
	return node
}

// builtinBench returns a bench with a built-in node that is ready for use.
func builtinBench(t testing.TB, spec *nodes.Spec) *bench {
	t.Helper()
	b := newBench(t, spec, newBuiltin(t, spec))
	b.prepare()
	return b
}

func newBench(t testing.TB, spec *nodes.Spec, node engine.Node) *bench {
	t.Helper()
	b := &bench{t: t, role: spec.Role, signal: hostSignal, tolerance: tickTolerance}
	b.boot(node, spec.Flash)
	return b
}

func (b *bench) boot(node engine.Node, flash nodes.Flash) {
	b.t.Helper()
	b.self = identity("subject")
	must(b.t, flash.Write(mc.IdentityFile, b.self.File()))
	var err error
	b.rig, err = engine.Boot(node)
	must(b.t, err)
	b.t.Cleanup(func() { b.rig.Halt() })
	b.start("boot")
}

// start is the step that follows when the power has come on.
func (b *bench) start(input string) {
	if b.likeBoard {
		b.settle()
	}
	b.run(step{input: input}, beat/2)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// prepare sets the fast radio, and takes the chance out of a server's delays.
func (b *bench) prepare() {
	if b.role == companion {
		b.tune(fast)
		b.do(mc.CmdSetTuningParams, u32(0, 1000))
		b.do(mc.CmdSetRadioTXPower, []byte{22})
	} else {
		b.lines("set radio 869.5,500,7,5", "set txdelay 0", "set direct.txdelay 0")
		b.cycle()
	}
}

func (b *bench) tune(r mc.RadioParams, repeat ...byte) {
	b.do(mc.CmdSetRadioParams, r.Append(nil), repeat)
}

// run ends a step: after its length, and then once the node is not sending.
func (b *bench) run(s step, length time.Duration) {
	b.t.Helper()
	start := b.rig.Now()
	must(b.t, b.rig.Run(length))
	for b.sending() {
		must(b.t, b.rig.Run(beat))
	}
	b.frames, b.printed, b.sent = nil, "", nil
	if b.role == companion {
		(&mc.Splitter{}).Write(b.rig.Output, func(token []byte) {
			frame, whole := mc.Unframe(token, false)
			if !whole {
				b.t.Fatalf("after %s the node printed %q, which is no frame", s.input, token)
			}
			b.frames, s.notes = append(b.frames, frame), append(s.notes, b.describeFrame(frame))
		})
	} else if b.printed = string(b.rig.Output); b.printed != "" {
		s.notes = append(s.notes, b.describePrinted(s.line))
	}
	for _, tx := range b.rig.Transmitted {
		sent := b.open(tx.Data)
		sent.at, sent.after = tx.At, tx.At-start
		b.sent, s.notes = append(b.sent, sent), append(s.notes, b.describePacket(sent))
	}
	b.rig.Output, b.rig.Transmitted = nil, nil
	s.frames, s.sent = b.frames, b.sent
	b.steps = append(b.steps, s)
}

func (b *bench) sending() bool {
	all := b.rig.Transmitted
	if len(all) == 0 || !b.rig.Radio().Valid() {
		return false
	}
	last := all[len(all)-1]
	return last.At+b.rig.Radio().Airtime(len(last.Data))+3*time.Millisecond > b.rig.Now()
}

func (b *bench) open(data []byte) transmission {
	packet, err := mc.ParsePacket(data)
	must(b.t, err)
	sent := transmission{Packet: packet}
	if envelope, sealed := mc.ParseEnvelope(packet.Type, packet.Payload); sealed && envelope.From == b.self.Public[0] {
		for _, peer := range everyone {
			if peer.Public[0] == envelope.To && sent.plain == nil {
				sent.plain, _ = envelope.Open(peer.Shared(b.self.Public))
				sent.to = peer
			}
		}
	}
	return sent
}

func (b *bench) wait(d time.Duration) { b.run(step{input: "waiting " + d.String()}, d) }

// skip is wait for a long time in which the node sends nothing. A native build runs it in as few ticks as it can.
func (b *bench) skip(d time.Duration) {
	if p, native := b.rig.Node().(*paced); native {
		p.coarseUntil = b.rig.Now() + d
	}
	b.wait(d)
}

// cycle cuts the power for a moment.
func (b *bench) cycle() {
	must(b.t, b.rig.Cycle())
	b.start("a power cut")
}

// write sends bytes to the UART as they are.
func (b *bench) write(data []byte) {
	b.cause = cause{}
	b.rig.Write(data)
	b.run(step{input: fmt.Sprintf("the bytes %q", data)}, beat)
}

// do gives a companion a command, and returns its first frame.
func (b *bench) do(c mc.Command, parts ...[]byte) []byte { return b.frame(c.Frame(parts...)) }

func (b *bench) frame(payload []byte) []byte {
	b.cause = cause{command: mc.Command(payload[0])}
	b.rig.Write(mc.AppendFrame(nil, payload, true))
	b.run(step{input: fmt.Sprintf("%v %x", mc.Command(payload[0]), payload[1:]), frame: payload}, beat)
	if len(b.frames) == 0 {
		return nil
	}
	return b.frames[0]
}

// lines types each line on the console.
func (b *bench) lines(lines ...string) {
	for _, line := range lines {
		b.cause = cause{line: line}
		extra := b.alignClock()
		b.rig.Write([]byte(line + "\r"))
		b.run(step{input: fmt.Sprintf("the line %q", line), line: line}, beat+extra)
	}
}

// hear gives the node each packet, and the time to answer it.
func (b *bench) hear(packets ...mc.Packet) {
	for _, p := range packets {
		b.hearBytes(p.Encode())
	}
}

func (b *bench) hearBytes(data []byte) {
	length := 3 * beat
	if b.role == sensor {
		length = 5 * beat
	}
	b.hearFor(data, length)
}

func (b *bench) hearFor(data []byte, length time.Duration) {
	b.cause = b.causeOf(data)
	length += b.alignClock()
	b.rig.Node().Detect(b.rig.Now())
	b.rig.Node().Receive(b.rig.Now(), &engine.Packet{Data: data}, b.signal)
	b.run(step{input: fmt.Sprintf("the packet %x", data)}, length)
}

// note adds a finding of the script's own to the last step.
func (b *bench) note(format string, args ...any) {
	last := &b.steps[len(b.steps)-1]
	last.notes = append(last.notes, fmt.Sprintf(format, args...))
}

// stamp returns a time later than all before it, as a peer's clock would.
func (b *bench) stamp() uint32 {
	b.stamps++
	return 1754700000 + b.stamps
}

// from returns a packet that a peer sends the node directly.
func (b *bench) from(peer *mc.Identity, t mc.Type, plain ...[]byte) mc.Packet {
	seal := mc.SealPeer
	if t == mc.TypeAnonRequest {
		seal = mc.SealAnon
	}
	return direct(t, seal(b.self.Public, peer.Public, peer.Shared(b.self.Public), slices.Concat(plain...)))
}

func (b *bench) text(peer *mc.Identity, t mc.TextType, text string) mc.Packet {
	return b.from(peer, mc.TypeText, mc.Text{Timestamp: b.stamp(), Type: t, Author: [4]byte{1, 2, 3, 4}, Text: text}.Encode())
}

func (b *bench) request(peer *mc.Identity, t mc.RequestType, args ...byte) mc.Packet {
	return b.from(peer, mc.TypeRequest, u32(b.stamp()), []byte{byte(t)}, args)
}

func (b *bench) login(peer *mc.Identity, password string) mc.Packet {
	return b.from(peer, mc.TypeAnonRequest, mc.Login{Timestamp: b.stamp(), Password: password}.Encode(nodeType(b.role)))
}

// returnPath tells the node the way to a peer. Its extra is new each time, unless one is given.
func (b *bench) returnPath(peer *mc.Identity, path mc.Path, t mc.Type, extra ...byte) mc.Packet {
	if extra == nil {
		extra = u32(b.stamp())
	}
	return b.from(peer, mc.TypePath, mc.ReturnedPath{Path: path, ExtraType: t, Extra: extra}.Encode())
}

func (b *bench) advert(peer *mc.Identity, t mc.NodeType, name string) mc.Packet {
	data := mc.AdvertData{Type: t, Name: name, HasPosition: t != mc.NodeCompanion, Position: mc.PositionOf(56.2, -3.1)}
	return direct(mc.TypeAdvert, mc.SignAdvert(peer, b.stamp(), data.Encode()))
}

// groupText returns a new flood on a channel.
func (b *bench) groupText(key mc.ChannelKey, text string) mc.Packet {
	return flood(direct(mc.TypeGroupText, mc.SealGroup(key, mc.Text{Timestamp: b.stamp(), Text: text}.Encode())))
}

// through returns a path of that mode whose first hop is the node.
func (b *bench) through(mode byte, then ...byte) mc.Path {
	return mc.Path{Mode: mode, Hashes: append(slices.Clone(b.self.Public[:mode+1]), then...)}
}

func nodeType(role pb.Role) mc.NodeType {
	return map[pb.Role]mc.NodeType{companion: mc.NodeCompanion, repeater: mc.NodeRepeater, room: mc.NodeRoom, sensor: mc.NodeSensor}[role]
}

func direct(t mc.Type, payload []byte) mc.Packet {
	return mc.Packet{Route: mc.RouteDirect, Type: t, Payload: payload}
}

func flood(p mc.Packet, hashes ...byte) mc.Packet {
	return along(p.Flooded(mc.RegionKey{}, 0), hops(hashes...))
}

func scoped(p mc.Packet, region string) mc.Packet { return p.Flooded(mc.RegionKeyOf(region), 0) }

func along(p mc.Packet, path mc.Path) mc.Packet {
	p.Path = path
	return p
}

func hops(hashes ...byte) mc.Path { return mc.Path{Hashes: hashes} }

func u32(values ...uint32) (b []byte) {
	for _, v := range values {
		b = binary.LittleEndian.AppendUint32(b, v)
	}
	return b
}

// filler returns bytes that are not zero.
func filler(n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = 'a' + byte(i%26)
	}
	return b
}

func signalOf(rssi rf.DBm, snr rf.DB) engine.Signal { return engine.Signal{RSSI: rssi, SNR: snr} }

func memory() nodes.Flash { return nodes.Memory{} }

func (b *bench) sentWithin(d time.Duration) bool { return len(b.sent) > 0 && b.sent[0].after < d }

// ask types a line, and returns the reply.
func (b *bench) ask(line string) string {
	b.lines(line)
	_, reply, _ := strings.Cut(b.printed, "  -> ")
	return strings.TrimSuffix(reply, "\r\n")
}
