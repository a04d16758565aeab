// Package board runs the image that users flash, on an emulated nRF52840 with an SX1262. Its USB serial port is the
// node's UART.
//
// The board runs behind the world, and catches up every millisecond. So what comes from outside reaches it at the
// exact time, and what it sends or prints comes out less than a millisecond late.
package board

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/board/cortexm"
	"github.com/meshbenchd/meshbench/nodes/board/image"
	"github.com/meshbenchd/meshbench/nodes/board/nrf52840"
	"github.com/meshbenchd/meshbench/nodes/sx1262"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Traits are those of a board.
var Traits = nodes.Traits{
	SimulatedTime: true, SimulatedAir: true, Provisioned: true, Replayable: true,
	RestartsItself: true, ReportsPower: true, TakesTime: true,
}

// Config describes a node.
type Config struct {
	Image *image.Image
	Board *Board
	// Seed and Name give it its serial number and its noise.
	Seed uint64
	Name string
	// Flash is where its flash is kept. A driver must be given Node.Files in its place.
	Flash nodes.Flash
	// EveryCycle runs the passes of the firmware's loop in which nothing can change, too. It is the reference.
	EveryCycle bool
	// InstantFlash has the nRF52840's flash take no time, so that the board can keep step with a model that takes none.
	InstantFlash bool
}

// Node is a board with an image. It is an engine.Node and a nodes.Measurer.
type Node struct {
	config   Config
	readings readings
	// The random streams go on through restarts.
	radioNoise, chipNoise, damage *rand.Rand
	// softReset says that the firmware has asked for the next Boot.
	softReset bool
	// saveErr is from a Halt, which cannot report it.
	saveErr error
	// lastStacks is as they were at the last Halt.
	lastStacks []nodes.Stack
	*life
}

// life is what a node has from one Boot to the next Halt.
type life struct {
	port    engine.Port
	chip    *nrf52840.Chip
	circuit *circuit
	storage *storage
	watch

	// ranUntil is how far the board has come, and wakeAt what the port was last asked for.
	ranUntil, wakeAt time.Duration
	inputs           []input
	// sending says that the air has the board's packet.
	sending bool
	// idling says that a Rig has let the board idle, and will not say in time when a packet has been sent.
	idling bool
	// detectedAt is when the packet that is arriving began, or engine.Never.
	detectedAt time.Duration
	inbox      inbox
}

// input is something from outside, which waits for the board to reach its time.
type input struct {
	at    time.Duration
	apply func(now time.Duration)
}

const (
	step = time.Millisecond
	// flashRest is how long the flash must have been left alone before the firmware is taken to be done with it.
	flashRest = 100 * time.Millisecond
)

// New returns a node that is off.
func New(config Config) *Node {
	return &Node{
		config:     config,
		readings:   readings{batteryVolts: 4.2, celsius: 20},
		radioNoise: engine.Stream(config.Seed, "radio noise", config.Name),
		chipNoise:  engine.Stream(config.Seed, "board noise", config.Name),
		damage:     engine.Stream(config.Seed, "flash damage", config.Name),
	}
}

// SetReadings implements nodes.Measurer. A board measures its battery and its own temperature.
func (n *Node) SetReadings(r *pb.Readings) {
	if r != nil && r.BatteryMv != nil {
		n.readings.batteryVolts = float64(r.GetBatteryMv()) / 1000
	}
	if r != nil && r.TemperatureC != nil {
		n.readings.celsius = r.GetTemperatureC()
	}
}

// Boot implements engine.Node.
func (n *Node) Boot(port engine.Port) error {
	storage, err := loadStorage(&n.config)
	err, n.saveErr = errors.Join(err, n.saveErr), nil
	if err != nil {
		return err
	}
	n.life = &life{port: port, storage: storage, detectedAt: engine.Never, inbox: inbox{quietSince: engine.Never}}
	n.circuit = &circuit{board: n.config.Board, readings: &n.readings, radio: sx1262.New(antenna{port, n.life}, n.radioNoise)}
	serial := engine.Derive(n.config.Seed, "board serial number", n.config.Name)
	config := nrf52840.Config{
		Flash: storage.internal(), VectorTable: n.config.Image.Base, Circuit: n.circuit,
		DeviceID: binary.LittleEndian.Uint64(serial[:]), Random: n.chipNoise,
		SoftReset: n.softReset, EveryCycle: n.config.EveryCycle, InstantFlash: n.config.InstantFlash,
	}
	if chip := n.config.Board.ExternalFlash; chip != nil {
		config.ExternalFlash = &nrf52840.SerialFlash{
			Memory: storage.memories[1], ID: chip.ID, EraseTime: chip.EraseTime, ProgramTime: chip.ProgramTime,
		}
	}
	n.chip, n.softReset = nrf52840.New(config), false
	n.circuit.connect(n.chip)
	n.wake(0)
	return nil
}

// Halt implements engine.Node. An erase or a write that is under way is left part done, unless the
// firmware has asked for the restart, through which the power stays on.
func (n *Node) Halt() {
	if n.life == nil {
		return
	}
	n.lastStacks = n.Stacks()
	if !n.softReset {
		n.storage.cutPower(n.ranUntil, n.damage)
	}
	n.saveErr = n.storage.save()
	n.life = nil
}

// WritingFlash implements nodes.FlashWriter.
func (n *Node) WritingFlash() bool {
	if n.life == nil || n.softReset {
		return false
	}
	end := n.storage.busyUntil()
	return end > 0 && n.ranUntil < end+flashRest
}

// FlashBusyFor implements nodes.FlashWriter.
func (n *Node) FlashBusyFor() time.Duration {
	if !n.WritingFlash() {
		return 0
	}
	return max(n.storage.busyUntil()-n.ranUntil, 0)
}

// Advance implements engine.Node.
func (n *Node) Advance(now time.Duration) error {
	if n.softReset {
		return nil
	}
	n.idling = now > n.wakeAt+step
	err := n.catchUp(now)
	if printed := n.chip.ReadSerial(); len(printed) > 0 {
		n.port.Print(printed)
	}
	if errors.Is(err, cortexm.ErrResetRequested) {
		n.softReset = true
		n.port.Reboot()
		return nil
	}
	if err == nil && !n.WritingFlash() {
		err = n.storage.save()
	}
	if err == nil {
		n.wake(n.next())
	}
	return err
}

// catchUp runs the board until now. It takes a step at a time even on a Rig that lets it idle, to watch over it.
func (n *Node) catchUp(now time.Duration) error {
	for {
		until := min(n.next(), now)
		stopped := n.chip.Run(until)
		n.ranUntil = until
		if errors.Is(stopped, cortexm.ErrResetRequested) {
			return stopped
		}
		if err := n.examine(until, stopped); err != nil {
			return err
		}
		n.applyInputs()
		if until == now {
			return nil
		}
	}
}

func (n *Node) applyInputs() {
	for len(n.inputs) > 0 && n.inputs[0].at <= n.ranUntil {
		n.circuit.withRadio(n.ranUntil, n.inputs[0].apply)
		n.inputs = n.inputs[1:]
	}
	if n.idling && n.sending {
		n.circuit.withRadio(n.ranUntil, n.sent)
	}
	n.inbox.serve(n.ranUntil, n.circuit)
}

// next returns when the board has to be looked at again.
func (n *Node) next() time.Duration {
	next := min(n.chip.Next(), n.hangsAt())
	if n.WritingFlash() || len(n.inbox.packets) > 0 {
		next = n.ranUntil // so that a power cut finds it at the right moment
	}
	next = (max(next, n.ranUntil+1) + step - 1).Truncate(step)
	if len(n.inputs) > 0 {
		return min(next, n.inputs[0].at)
	}
	return next
}

func (n *Node) wake(at time.Duration) {
	n.wakeAt = at
	n.port.Wake(at)
}

// expect has an input applied in Advance, so that the board uses its port nowhere else.
func (n *Node) expect(now time.Duration, apply func(now time.Duration)) {
	n.inputs = append(n.inputs, input{now, apply})
	n.wake(min(n.wakeAt, now))
}

// Detect implements engine.Node.
func (n *Node) Detect(now time.Duration) {
	n.detectedAt = now
	n.expect(now, n.circuit.radio.Detect)
}

// Receive implements engine.Node.
func (n *Node) Receive(now time.Duration, p *engine.Packet, s engine.Signal) {
	radio := n.circuit.radio
	receive := func(now time.Duration) { radio.Receive(now, p.Data, s) }
	if n.detectedAt < now {
		n.expect(now, receive)
	} else {
		n.expect(now, func(now time.Duration) {
			radio.Lose(now, nil) // it took no airtime, so the radio has heard nothing of it
			n.inbox.packets = append(n.inbox.packets, receive)
		})
	}
	n.detectedAt = engine.Never
}

// Lose implements engine.Node.
func (n *Node) Lose(now time.Duration, p *engine.Packet) {
	n.detectedAt = engine.Never
	n.expect(now, func(now time.Duration) { n.circuit.radio.Lose(now, p.Data) })
}

// Sent implements engine.Node.
func (n *Node) Sent(now time.Duration) { n.expect(now, n.sent) }

func (n *Node) sent(now time.Duration) {
	n.sending = false
	n.circuit.radio.Sent(now)
}

// Write implements engine.Node.
func (n *Node) Write(now time.Duration, data []byte) {
	data = bytes.Clone(data)
	n.expect(now, func(time.Duration) { n.chip.WriteSerial(data) })
}

// antenna is the air as the radio has it.
type antenna struct {
	engine.Port
	life *life
}

func (a antenna) Transmit(p *engine.Packet) {
	a.life.sending = true
	a.Port.Transmit(p)
}
