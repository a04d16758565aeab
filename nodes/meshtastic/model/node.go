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

	// bootDate is the date at uptime zero, in seconds, or 0 while nothing has set the clock.
	bootDate int64
	settings *mt.Settings
	channels wire.Channels
	identity *wire.Identity
	db       database

	client
	radio
	router
	admin
	// announced is when the node last sent its node info.
	announced time.Duration
	// fromPhone is the position that the app last sent.
	fromPhone *mt.Position
}

// job is something that the node does at a time of its own.
type job int

const (
	retune job = iota
	transmit
	announce
	sendPosition
	sendBattery
	sendWeather
	reportMetrics
	reportStats
	saveNodes
	reboot
	jobs
)

// longAgo is before every limit on how often a thing may be done.
const longAgo = -24 * time.Hour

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
		announced: longAgo, radio: newRadio(), admin: admin{passkeyAt: longAgo},
	}
	n.db.limit = int(cmp.Or(n.spec.MaxContacts, wire.DefaultNodes)) - 1
	if err := n.load(); err != nil {
		return err
	}
	n.due = [jobs]time.Duration{
		retune: engine.Never, transmit: engine.Never, saveNodes: engine.Never, reboot: engine.Never,
		announce: 30 * time.Second, sendPosition: 45 * time.Second, sendBattery: 60 * time.Second, sendWeather: 75 * time.Second,
		reportMetrics: engine.Never, reportStats: engine.Never,
	}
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
	case saveNodes:
		n.saveNodes()
	case reboot:
		n.port.Reboot()
	default:
		n.after(j, n.broadcast(j))
	}
}

func (n *node) after(j job, d time.Duration) { n.due[j] = n.now + d }

// sleep ends every call from the engine: it writes what waits for the app, and asks to be woken for the next job.
func (n *node) sleep() {
	n.drain()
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

// date returns the time in seconds since 1970, or 0 if the node does not know it.
func (n *node) date() uint32 {
	if n.bootDate == 0 {
		return 0
	}
	return uint32(n.bootDate + int64(n.uptime()))
}

func (n *node) uptime() uint32 { return uint32(n.now / time.Second) }

func (n *node) setDate(seconds uint32) {
	if seconds > 0 {
		n.bootDate = int64(seconds) - int64(n.uptime())
	}
}

func (n *node) randomBytes(size int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(n.random.Uint32())
	}
	return data
}
