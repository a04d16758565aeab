package driver

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	"github.com/meshbenchd/meshbench/proto/codec"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// app is the driver's side of the app.
type app struct {
	served, attached bool
	early            bool // the app came while the node was off
	// shaking says that the app waits for the end of its handshake, and listening that it has had it.
	shaking, listening bool
	fromApp            wire.Stream
	// parked is the app's frames that wait while the bench has the UART to itself.
	parked [][]byte
	// parkedBytes counts those, and overflowing is set while there is no room for more.
	parkedBytes int
	overflowing bool
	// nonce is that of the app's last request for a handshake, and begun says that the node has begun to answer it.
	// What comes before is the rest of a handshake that an earlier client asked for.
	nonce uint32
	begun bool
	// midHandshake is set from a request for a handshake until the node ends one.
	midHandshake bool
	held         wire.Backlog

	idleLimit time.Duration // 0 for none
	idle      *engine.Timer
}

// idleLimit is how long the firmware keeps a TCP client that sends nothing.
const idleLimit = 15 * time.Minute

// maxParked bounds the app's bytes that wait for the bench. A real UART loses far sooner.
const maxParked = 1 << 20

// Serve also makes the node known to each that echoes and had no place for it, so that the app gets its answers.
func (d *driver) Serve() {
	d.served = true
	if !d.spec.Provisioned {
		return
	}
	for _, echo := range d.mesh.drivers {
		byDefault := echo.spec.GetEcho() && len(echo.spec.GetContacts()) == 0
		if byDefault && echo != d && echo.running && !slices.Contains(echo.peers, d) {
			echo.peers = append(echo.peers, d)
			echo.host.Deliver(echo.broadcastBy(d.profile.Num, wire.Carry(mt.Port_PORT_NODEINFO, d.card)))
		}
	}
}

func (d *driver) Attach() {
	d.forgetApp()
	d.attached, d.early = true, !d.running
	d.watchIdle()
}

func (d *driver) Detach() {
	d.attached = false
	d.idle.Stop()
	d.forgetApp()
}

// forgetApp ends the app's conversation with the node, though not its connection.
func (d *driver) forgetApp() {
	d.shaking, d.fromApp, d.parked, d.parkedBytes = false, wire.Stream{}, nil, 0
	d.listen(false)
}

func (d *driver) listen(on bool) {
	d.listening = on
	if on {
		for _, p := range d.held {
			d.host.ToApp(wire.Frame(wire.ToApp(p)))
		}
		d.held = nil
	}
	d.Listening(on)
	d.proceed()
}

func (d *driver) watchIdle() {
	d.idle.Stop()
	if host, ok := d.host.(nodes.Networked); ok && host.OverTCP() && d.attached && d.idleLimit > 0 {
		d.idle = d.host.After(d.idleLimit, func() {
			d.host.Log(
				fmt.Sprintf("closing the app's connection, which has been silent for %s", codec.FormatDuration(d.idleLimit)),
			)
			d.host.Disconnect()
		})
	}
}

func (d *driver) FromApp(data []byte) {
	d.watchIdle()
	d.fromApp.Feed(data, func(token []byte) {
		if d.exclusive() || len(d.parked) > 0 {
			d.park(token)
		} else {
			d.pass(token)
		}
	})
}

func (d *driver) park(token []byte) {
	full := d.parkedBytes >= maxParked
	if full && !d.overflowing {
		d.host.Warn(fmt.Sprintf("frames from the app were dropped: %d MiB of them were already waiting for %s; "+
			"send fewer at once", maxParked>>20, d.spec.Name))
	}
	d.overflowing = full
	if !full {
		d.parked, d.parkedBytes = append(d.parked, slices.Clone(token)), d.parkedBytes+len(token)
	}
}

// pass gives the node a token from the app.
func (d *driver) pass(token []byte) {
	d.host.Record(token, true, false)
	m := &mt.ToRadio{}
	if !wire.Unframe(token, m) {
		m.Reset()
	}
	switch frame := m.Frame.(type) {
	case *mt.ToRadio_WantConfigId:
		d.shaking, d.nonce, d.begun = true, frame.WantConfigId, !d.midHandshake
		d.midHandshake = true
		d.listen(false)
		d.view.asked(frame.WantConfigId)
	case *mt.ToRadio_Disconnect:
		d.shaking = false
		d.listen(false)
		return // the bench stays connected
	case *mt.ToRadio_Packet:
		if d.Intercept(frame.Packet) {
			return
		}
		d.offered(frame.Packet)
		d.Saw(frame.Packet)
	}
	d.host.Write(token)
}

// offered notes a packet on its way to the node, from the app or the bench.
func (d *driver) offered(p *mt.MeshPacket) {
	d.textOffered(p)
	if m := wire.Payload[mt.AdminMessage](
		p.GetDecoded(),
		mt.Port_PORT_ADMIN,
	); m != nil &&
		cmp.Or(p.To, d.view.num()) == d.view.num() {
		d.view.follow(m)
		d.teach()
		d.subscribe()
	}
}

func (d *driver) toApp(token []byte) {
	if d.attached {
		d.host.ToApp(token)
	}
}

// handshakeToApp passes on a frame of the app's handshake, which gains the made-up nodes.
func (d *driver) handshakeToApp(token []byte, m *mt.FromRadio) {
	madeUp := d.Population()
	if m.GetMyInfo() != nil && len(madeUp) > 0 {
		m = proto.CloneOf(m)
		m.GetMyInfo().NodedbCount += uint32(len(madeUp))
		token = wire.Frame(m)
	}
	_, complete := m.Frame.(*mt.FromRadio_ConfigCompleteId)
	if complete && m.GetConfigCompleteId() != wire.OnlyConfig {
		for _, info := range madeUp {
			d.toApp(wire.Frame(&mt.FromRadio{Frame: &mt.FromRadio_NodeInfo{NodeInfo: info}}))
		}
	}
	d.toApp(token)
	if complete {
		d.shaking = false
		d.listen(true)
	}
}

// hold keeps a packet for the app of a served node, and drains it into the recording otherwise.
// What a node reports of itself each minute is only for an app that is there.
func (d *driver) hold(token []byte, p *mt.MeshPacket) {
	switch {
	case p.From == d.view.num() && p.GetDecoded().GetPortnum() == mt.Port_PORT_TELEMETRY:
	case d.served || !d.spec.Provisioned:
		d.keep(p)
	default:
		d.host.Record(token, false, true)
	}
}
