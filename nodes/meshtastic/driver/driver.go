package driver

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/load"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// driver is the arbiter of one node's UART.
//
// A node tells of a message only by handing it over. So the driver keeps a companion's client
// connection open at all times, and while a served node's app is away it holds the packets in the
// node's stead, under the firmware's rule and until the node loses power.
type driver struct {
	*load.Feed

	mesh    *mesh
	spec    *nodes.Spec
	host    nodes.Host
	profile *wire.Profile
	// card is how the fixture's other nodes know this one at time zero.
	card   *mt.User
	random *rand.Rand
	view   view
	kept   kept
	learnt map[string]bool
	rules  wire.Rules
	heard  heardCopies
	// peers are the contacts that the fixture gave the node.
	peers []*driver
	radio realRadio
	// later is the fixture's commands that wait for the air.
	later []string
	// takesDate says that the firmware is known to accept a date.
	takesDate bool
	// shift is how far faults have moved its clock. A restart ends that, unless it is one to set the clock.
	shift     time.Duration
	keepShift bool

	running bool
	// connected says that the node has had a handshake, and so hands over its packets.
	connected bool
	fromNode  wire.Stream
	line      []byte // the start of a line of text from the node
	keepAlive *engine.Timer

	app
	requests
	texts
}

var (
	_ nodes.Loader    = (*driver)(nil)
	_ nodes.Breakable = (*driver)(nil)
)

const (
	// keepAliveEvery is well inside the time after which the firmware drops a silent client.
	keepAliveEvery = 5 * time.Minute
	maxLine        = 1024
)

func (d *driver) companion() bool { return d.spec.GetRole() == pb.Role_ROLE_COMPANION }

// capacity returns how many other nodes the database has room for.
func (d *driver) capacity() int { return int(cmp.Or(d.spec.GetMaxContacts(), wire.DefaultNodes)) - 1 }

func (d *driver) PublicKey() []byte { return d.latestView().user().GetPublicKey() }
func (d *driver) Version() string   { return d.latestView().metadata.GetFirmwareVersion() }

// ID implements nodes.Numbered. A real radio has none until it has been read.
func (d *driver) ID() string {
	if d.spec.Provisioned {
		return d.card.Id // whereas the view is not to be read while the node boots
	}
	if num := d.latestView().num(); num != 0 {
		return wire.ID(num)
	}
	return ""
}

// Transmitted has nothing to add to what the node's frames say.
func (d *driver) Transmitted(*engine.Packet) {}

func (d *driver) Started() {
	d.running = true
	d.teach()
	d.subscribe()
	if !d.spec.Modelled {
		d.beat()
	}
	if !d.spec.SimulatedTime {
		d.takeReading()
	} else if d.attached {
		// Start has taken the frame by which a node tells a serial port of its restart.
		d.host.ToApp(wire.Frame(&mt.FromRadio{Frame: &mt.FromRadio_Rebooted{Rebooted: true}}))
	}
	if d.attached && d.early {
		d.early = false
		d.host.Disconnect() // its handshake was lost, and a real radio would have refused it
	}
	for _, line := range d.later {
		d.Type(line, time.Minute, func(reply string, err error) {
			if err != nil {
				reply = err.Error()
			}
			d.host.Log(line + ": " + reply)
		})
	}
	d.later = nil
}

// beat keeps the connection to real firmware open.
func (d *driver) beat() {
	d.keepAlive = d.host.After(keepAliveEvery, func() {
		if d.connected && !d.midHandshake {
			d.beats++
			d.write(&mt.ToRadio{Frame: &mt.ToRadio_Heartbeat{}})
		}
		d.beat()
	})
}

func (d *driver) Stop() {
	d.running, d.connected, d.fromNode, d.line = false, false, wire.Stream{}, nil
	d.midHandshake = false
	d.keepAlive.Stop()
	d.texts = (texts{})
	if d.spec.SimulatedTime {
		d.loseHeld() // a real radio may only have been out of reach
	}
	d.forgetApp()
	d.failAll(apierr.State.Errorf("%s lost power before it answered", d.spec.Name))
	if d.attached {
		d.host.Disconnect()
	}
}

// write gives the node a frame of the bench's.
func (d *driver) write(m *mt.ToRadio) {
	frame := wire.Frame(m)
	d.host.Record(frame, true, true)
	d.host.Write(frame)
}

func (d *driver) Printed(data []byte) { d.fromNode.Feed(data, d.route) }

// route passes a token from the node to whoever it is for.
func (d *driver) route(token []byte) {
	m := &mt.FromRadio{}
	if !wire.Unframe(token, m) {
		if _, framed := wire.Unwrap(token); !framed {
			d.logText(token)
		}
		d.toApp(token)
		return
	}
	if d.view.take(m) {
		d.routeHandshake(token, m)
		return
	}
	switch frame := m.Frame.(type) {
	case *mt.FromRadio_Packet:
		d.observe(frame.Packet)
	case *mt.FromRadio_QueueStatus:
		d.textTaken(frame.QueueStatus)
	case *mt.FromRadio_LogRecord:
		d.host.Log(frame.LogRecord.Message)
	case *mt.FromRadio_Rebooted:
		d.connected = false
		d.forgetApp()
		d.submit(&request{}, time.Minute, func(error) {}) // only to connect again
	}
	switch {
	case d.claim(m):
		d.host.Record(token, false, true)
	case m.GetPacket() != nil && !d.listening:
		d.hold(token, m.GetPacket())
	default:
		d.toApp(token)
	}
}

func (d *driver) routeHandshake(token []byte, m *mt.FromRadio) {
	_, complete := m.Frame.(*mt.FromRadio_ConfigCompleteId)
	if complete {
		d.connected = true
		d.teach()
		d.subscribe()
	}
	d.begun = d.begun || m.GetMyInfo() != nil || d.nonce == wire.OnlyNodes && m.GetNodeInfo().GetNum() == d.view.num()
	if d.reading == nil && d.shaking && d.begun && (!complete || m.GetConfigCompleteId() == d.nonce) {
		d.midHandshake = !complete
		d.handshakeToApp(token, m)
		return
	}
	if complete && d.shaking {
		d.begun = true // what follows is the app's own
	} else if complete {
		d.midHandshake = false
	}
	d.host.Record(token, false, true)
	if complete {
		d.readDone()
	}
}

// logText records the lines that a radio prints between frames.
func (d *driver) logText(text []byte) {
	for part := range bytes.Lines(text) {
		d.line = append(d.line, part...)
		if part[len(part)-1] == '\n' || len(d.line) >= maxLine {
			if line := strings.TrimSpace(string(d.line)); line != "" {
				d.host.Log(line)
			}
			d.line = d.line[:0]
		}
	}
}
