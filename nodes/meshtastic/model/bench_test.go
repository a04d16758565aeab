package model_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/internal/transcript"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	// A step outlasts a packet's three tries. Steps start and end well away from the node's regular jobs, and every
	// other one is shifted, so that no two are a whole number of minutes apart.
	stepLength, firstStep, stepShift = 40 * time.Second, 2 * time.Second, 1500 * time.Millisecond
	// moment is enough for the firmware to turn to its app.
	moment = 300 * time.Millisecond
	// noticing is enough for it to turn to its chip.
	noticing = 110 * time.Millisecond
	// firstDate is what the bench's clock says as a script starts.
	firstDate = 1800000000
	// lastScriptID is above the ids of the script's packets. The node's own are random, and so nearly always higher.
	lastScriptID = 0xFFFF
)

var (
	self    = wire.NodeNum(1, "subject")
	selfKey = keyOf("subject")

	longFast = wire.NewChannel("LongFast", []byte{1})
	club     = wire.NewChannel("club", keyOf("club")[:16])
	foreign  = wire.NewChannel("foreign", keyOf("foreign"))

	// weak keeps a client's wait before a relay under a second.
	weak = engine.Signal{RSSI: -121.5, SNR: -9.25}
)

func keyOf(name string) []byte {
	key := engine.Derive(1, "test key", name)
	return wire.Clamp(key[:])
}

// bench drives one node on a Rig, as its app and as every peer, and notes all that it does.
type bench struct {
	t     testing.TB
	rig   *engine.Rig
	steps []transcript.Step
	// signal is that of the packets that the node is given.
	signal engine.Signal
	// busy is what the node's radio senses.
	busy bool
	// steadyUse has the use of the channel compared; see masks.
	steadyUse bool

	inputs   []string
	ids      uint32
	elapsed  time.Duration // before the last start
	sinceRun int           // steps since the last start
	awaited  int           // packets of this step
	wroteAt  time.Duration
	passkey  []byte
}

// sensing gives a node the bench's air, since a Rig's is never busy.
type sensing struct {
	engine.Node
	busy *bool
}

type sensingPort struct {
	engine.Port
	busy *bool
}

func (s sensing) Boot(port engine.Port) error { return s.Node.Boot(sensingPort{port, s.busy}) }
func (p sensingPort) Active() bool            { return *p.busy }

func specOf(flash nodes.Flash) *nodes.Spec {
	return &nodes.Spec{Node: &pb.Node{Name: "subject"}, Seed: 1, Flash: flash}
}

func newBench(t testing.TB, backend *nodes.Backend, spec *nodes.Spec) *bench {
	node, err := backend.New(spec)
	must(t, err)
	b := &bench{t: t, signal: weak}
	b.rig, err = engine.Boot(sensing{node, &b.busy})
	must(t, err)
	t.Cleanup(func() { b.rig.Halt() })
	b.pause(firstStep)
	return b
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// prepare gives the node a region, a key, a role and a second channel, restarts it, and introduces Alice and Bob.
func (b *bench) prepare(role mt.Role) {
	b.write(wantConfig(1))
	b.admin(beginEdit)
	b.admin(setConfig(&mt.SecurityConfig{PrivateKey: selfKey, SerialEnabled: true}))
	b.admin(setConfig(lora(mt.Region_REGION_US)))
	b.admin(setConfig(&mt.DeviceConfig{Role: role, NodeInfoBroadcastSecs: 3 * 3600}))
	b.admin(setChannel(1, club.Name, club.Key, 32))
	b.admin(commitEdit)
	b.end()
	b.connect()
	b.hear(alice.info(wire.Broadcast).hops(0, 0))
	b.hear(bob.info(wire.Broadcast).hops(0, 1))
	b.end()
}

// connect is what an app does first.
func (b *bench) connect() {
	b.write(wantConfig(2))
	b.admin(&mt.AdminMessage{Verb: &mt.AdminMessage_SetTimeOnly{SetTimeOnly: b.date()}})
	b.end()
}

func (b *bench) date() uint32 { return firstDate + uint32((b.elapsed+b.rig.Now())/time.Second) }

func (b *bench) pause(d time.Duration) { must(b.t, b.rig.Run(d)) }

func (b *bench) newID() uint32 {
	b.ids++
	return b.ids
}

// write gives the node a frame from its app, and a moment to take it.
func (b *bench) write(m *mt.ToRadio) {
	b.inputs = append(b.inputs, (&describer{bench: &bench{}}).message(m.ProtoReflect()))
	b.rig.Write(wire.Frame(m))
	b.wroteAt = b.rig.Now()
	b.pause(moment)
}

// send gives the node a packet from its app, after any changes to it, and returns its id.
func (b *bench) send(to uint32, data *mt.Data, changes ...func(*mt.MeshPacket)) uint32 {
	p := wire.Decoded(0, to, b.newID(), data)
	p.HopLimit = 3
	for _, change := range changes {
		change(p)
	}
	b.write(wire.ToNode(p))
	return p.Id
}

func acked(p *mt.MeshPacket)  { p.WantAck = true }
func onClub(p *mt.MeshPacket) { p.Channel = 1 }

func (b *bench) admin(m *mt.AdminMessage, changes ...func(*mt.MeshPacket)) {
	b.send(self, asking(wire.Carry(mt.Port_PORT_ADMIN, m)), changes...)
}

// hear puts packets on the air, and keeps it busy, so that the node sends nothing between them.
func (b *bench) hear(packets ...packet) {
	for _, p := range packets {
		p.ID = cmp.Or(p.ID, b.newID())
		b.inputs = append(b.inputs, fmt.Sprintf("the packet %x %v", p.Encode(nil), p.data))
		b.hearBytes(p.encode())
	}
}

func (b *bench) hearBytes(data []byte) {
	b.untilQuiet()
	b.busy = true
	must(b.t, b.rig.Deliver(data, b.signal))
	b.pause(noticing)
	b.busy = false
}

// untilQuiet waits for the end of the node's own transmission, and for the firmware to have noticed it.
func (b *bench) untilQuiet() {
	for len(b.rig.Transmitted) > 0 {
		last := b.rig.Transmitted[len(b.rig.Transmitted)-1]
		left := last.At + b.rig.Radio().Airtime(len(last.Data)) + noticing - b.rig.Now()
		if left <= 0 {
			return
		}
		b.pause(left)
	}
}

// holding keeps the channel busy while some inputs are given, so that the node's queue holds all that they bring.
func (b *bench) holding(inputs func()) {
	b.busy = true
	inputs()
	b.busy = false
}

// awaitPacket runs the node until it has sent the step's next packet, and returns that.
func (b *bench) awaitPacket() engine.Transmitted {
	before := b.awaited
	b.awaited++
	sent, err := b.rig.RunUntil(stepLength/2, func() bool { return len(b.rig.Transmitted) > before })
	must(b.t, err)
	if !sent {
		b.t.Fatalf("the node sent nothing after %s", b.inputs)
	}
	b.untilQuiet()
	return b.rig.Transmitted[before]
}

// step hears some packets, and ends the step.
func (b *bench) step(packets ...packet) {
	b.hear(packets...)
	b.end()
}

// each gives the node each admin message in a step of its own.
func (b *bench) each(messages ...*mt.AdminMessage) {
	for _, m := range messages {
		b.admin(m)
		b.end()
	}
}

// end runs the node to the end of the step, and notes what it did. It reports whether the node restarted.
func (b *bench) end(findings ...string) (restarted bool) {
	start, end := b.stepStart(), time.Duration(0)
	for end <= b.rig.Now() {
		b.sinceRun++
		end = b.stepStart()
	}
	restarted, err := b.rig.RunUntil(end-b.rig.Now(), func() bool { return b.rig.Reboots > 0 })
	must(b.t, err)
	notes := append(b.describe(), findings...)
	if restarted {
		notes = append(notes, "restart after "+transcript.Near((b.rig.Now()-start).Milliseconds(), 700))
	}
	b.steps = append(b.steps, transcript.Step{Input: cmp.Or(strings.Join(b.inputs, "; "), "waiting"), Notes: notes})
	b.inputs, b.awaited, b.rig.Output, b.rig.Transmitted = nil, 0, nil, nil
	if restarted {
		b.cycle(end)
	} else if b.rig.Now() > b.wroteAt+10*time.Minute {
		b.write(heartbeat(0)) // or meshtasticd would close the connection
	}
	return restarted
}

func (b *bench) stepStart() time.Duration {
	return firstStep + time.Duration(b.sinceRun)*stepLength + time.Duration(b.sinceRun%2)*stepShift
}

// cutPower restarts the node between two steps.
func (b *bench) cutPower() { b.cycle(b.rig.Now()) }

func (b *bench) cycle(uptime time.Duration) {
	b.elapsed, b.wroteAt, b.sinceRun, b.inputs = b.elapsed+uptime, 0, 0, []string{"a restart"}
	must(b.t, b.rig.Cycle())
	b.pause(firstStep)
}

// wait lets steps pass.
func (b *bench) wait(d time.Duration) {
	for range d / stepLength {
		b.end()
	}
}

// lookInTwo is look as the phone apps do it.
func (b *bench) lookInTwo() {
	b.write(wantConfig(wire.OnlyConfig))
	b.write(wantConfig(wire.OnlyNodes))
}

// look has the app read the node's settings and database.
func (b *bench) look() {
	b.write(wantConfig(3))
	b.end()
}
