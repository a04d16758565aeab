// Package model is a model of a node that runs Meshtastic 2.7. It is not the firmware, and says
// so in the version that it gives apps.
package model

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// node is the board, which outlasts a restart.
type node struct {
	spec     *nodes.Spec
	num      uint32
	readings *pb.Readings
	boots    int
	ram
}

// ram is all that a restart loses.
type ram struct {
	port     engine.Port
	reporter engine.Reporter
	now      time.Duration
	due      [jobs]time.Duration
	random   *rand.Rand
	failure  error

	settings *mt.Settings
	// ui is the screen's settings as they were at the start.
	ui        *mt.DeviceUIConfig
	fileSizes map[string]int
	channels  wire.Channels
	identity  *wire.Identity // nil until the node has a region
	db        database

	clock
	polling
	client
	radio
	router
	admin
	broadcasts
	introductions
	positioning
	// statsAt is when the app was last given the node's counters.
	statsAt time.Duration
}

// job is something that the node does at a time of its own.
type job int

const (
	retune job = iota
	missPacket
	transmit
	announce
	sendPosition
	sendMetrics
	sendWeather
	serveApp
	reboot
	jobs
)

// longAgo is before every limit on how often a thing may be done.
const longAgo = -2 * longestInterval

// New returns a node that is switched off. It is also a nodes.Measurer.
func New(spec *nodes.Spec) (engine.Node, error) {
	n := &node{spec: spec, num: wire.NodeNum(spec.Seed, spec.Name), readings: &pb.Readings{BatteryMv: new(uint32(4100))}}
	n.SetReadings(spec.GetReadings())
	return n, nil
}

// SetReadings implements nodes.Measurer.
func (n *node) SetReadings(r *pb.Readings) { proto.Merge(n.readings, r) }

// Boot implements engine.Node.
func (n *node) Boot(port engine.Port) error {
	n.boots++
	n.ram = ram{
		port: port, reporter: engine.ReporterOf(port),
		radio: newRadio(), admin: admin{passkeyAt: longAgo}, positioning: positioning{sharedAt: longAgo, repliedAt: longAgo},
		client: client{starved: true}, statsAt: longAgo, fileSizes: map[string]int{},
	}
	n.db = newDatabase(int(cmp.Or(n.spec.MaxContacts, wire.DefaultNodes)) - 1)
	for j := range jobs {
		n.due[j] = engine.Never
	}
	if err := n.load(); err != nil {
		return err
	}
	n.due[announce], n.due[sendWeather] = 30*time.Second, firstWeatherTurn
	n.planPosition(0)
	n.planMetrics(0)
	n.tune()
	n.print(&mt.FromRadio{Frame: &mt.FromRadio_Rebooted{Rebooted: true}})
	n.sleep()
	return nil
}

// seed starts the random numbers, which differ at every boot so that packet ids do not come again.
func (n *node) seed(reboots uint32) {
	n.random = engine.Stream(n.spec.Seed, fmt.Sprint("meshtastic boot ", n.boots, " ", reboots), n.spec.Name)
}

// Halt implements engine.Node.
func (n *node) Halt() { n.ram = ram{} }

// Advance implements engine.Node.
func (n *node) Advance(now time.Duration) error {
	n.now = now
	n.retryDue()
	for j := range jobs {
		if n.due[j] <= now {
			n.due[j] = engine.Never
			n.do(j)
		}
	}
	n.sleep()
	return n.failure
}

func (n *node) do(j job) {
	switch j {
	case retune:
		n.tune()
	case transmit:
		n.transmitNext()
	case missPacket:
		n.receiving = false
		n.port.Miss()
	case announce:
		n.announce()
	case sendPosition:
		n.sharePosition()
	case sendMetrics:
		n.shareMetrics()
	case sendWeather:
		n.shareWeather()
	case reboot:
		n.port.Reboot()
	}
}

func (n *node) after(j job, d time.Duration) { n.due[j] = n.now + d }

// sleep ends every call from the engine: it writes what waits for the app, and asks to be woken for the next job.
func (n *node) sleep() {
	if n.due[serveApp] == engine.Never {
		n.drain()
	}
	if len(n.output) > 0 {
		output := n.output
		n.output = nil
		n.port.Print(output)
	}
	next := slices.Min(n.due[:])
	for _, r := range n.retries {
		next = min(next, r.at)
	}
	if n.failure != nil {
		next = n.now
	}
	n.port.Wake(next)
}

func (n *node) randomBytes(size int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(n.random.Uint32())
	}
	return data
}
