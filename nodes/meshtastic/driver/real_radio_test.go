package driver_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/driver"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// cable gives a node's output to its driver a millisecond for each frame later, as a real radio's comes.
type cable struct {
	engine.Node
	engine.Port
	bench   *bench
	frames  wire.Stream
	inWorld bool
	free    time.Duration
}

func (c *cable) Boot(port engine.Port) error {
	c.Port, c.inWorld = port, false
	return c.Node.Boot(c)
}

func (c *cable) Print(data []byte) {
	if !c.inWorld {
		c.Port.Print(data)
		return
	}
	c.frames.Feed(data, func(token []byte) {
		c.free = max(c.free, c.bench.Now()) + time.Millisecond
		token = bytes.Clone(token)
		c.bench.After(c.free-c.bench.Now(), func() { c.Port.Print(token) })
	})
}

// attachAsReal gives a node the driver of a real radio, behind a cable.
func (r *radio) attachAsReal() *cable {
	r.powerOff()
	c := &cable{Node: r.node, bench: r.bench}
	r.node = c
	spec := &nodes.Spec{Node: client("usb"), Traits: nodes.Traits{RestartsItself: true}}
	r.Driver = driver.Protocol.NewMesh(1).Add(spec, host{r})
	r.powerOn(nodes.Boot{})
	c.inWorld = true
	return c
}

func TestARealRadiosHeldPacketsOutlastItsReconnection(t *testing.T) {
	b := start(t, "A-B", client("A"), client("B"))
	alice := b.named("A")
	alice.attachAsReal()
	alice.Serve()
	b.named("B").say("A", "held")
	alice.do("set name Renamed")
	alice.restart()
	want(t, "the name", alice.do("get name"), "Renamed")
	alice.connect()
	b.run(time.Second)
	want(t, "texts for the app", len(alice.packets(mt.Port_PORT_TEXT)), 1)
	want(t, "messages reported", len(alice.received), 1)
}

func TestANewClientGetsNothingOfTheLastOnesHandshake(t *testing.T) {
	b := start(t, "A-B", client("A"), client("B"))
	alice := b.named("A")
	alice.attachAsReal()
	alice.connect()
	b.run(time.Second)
	whole := len(alice.frames)

	alice.handshake(78)
	b.run(5 * time.Millisecond)
	alice.Detach()
	alice.Attach()
	alice.frames = nil
	alice.handshake(79)
	b.run(time.Second)
	want(t, "frames", len(alice.frames), whole)
	want(t, "the first is my_info", alice.frames[0].GetMyInfo() != nil, true)
	want(t, "the nonce", alice.frames[len(alice.frames)-1].GetConfigCompleteId(), 79)
}

func TestFramesThatOverflowWhileTheBenchReadsTheNodeAreWarnedOf(t *testing.T) {
	b := start(t, "A-B", client("A"), client("B"))
	alice := b.named("A")
	alice.attachAsReal()
	alice.connect()
	b.run(time.Second)
	alice.Type("nodes", time.Minute, func(string, error) {})
	b.run(time.Millisecond)
	alice.FromApp(bytes.Repeat(wire.Wrap(make([]byte, 500)), 2500))
	want(t, "warnings", len(alice.warnings), 1)
}
