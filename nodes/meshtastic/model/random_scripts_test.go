package model_test

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// recordedSeeds is how many random scripts of each role have a transcript.
const recordedSeeds = 2

const randomSteps = 100

func randomScripts(seeds int) (all []script) {
	for _, role := range roles {
		for seed := range uint64(seeds) {
			all = append(all, script{fmt.Sprint("random-", seed), role, func(b *bench) {
				c := &chance{bench: b, Rand: rand.New(rand.NewPCG(seed, uint64(role)))}
				for range randomSteps {
					c.act()
				}
				b.look()
			}})
		}
	}
	return all
}

// chance picks a bench's inputs.
type chance struct {
	*bench
	*rand.Rand
	heard []packet
	// away says that no app is connected.
	away bool
}

func pick[T any](c *chance, options ...T) T { return options[c.IntN(len(options))] }

func (c *chance) act() {
	switch roll := c.IntN(100); {
	case roll < 50:
		c.fromAir()
	case roll < 53:
		c.cutPower()
		c.away = true
	case c.away:
		c.connect()
		c.away = false
		return
	case roll < 75:
		c.fromApp()
	case roll < 90:
		c.admin(c.adminMessage())
	case roll < 93:
		c.write(heartbeat(c.Uint32N(2)))
	case roll < 96:
		c.lookInTwo()
	default:
		c.write(disconnect)
		c.away = true
	}
	c.away = c.end() || c.away
}

func (c *chance) data(sender *peer) *mt.Data {
	data := pick(c,
		text(strings.Repeat("w", 1+c.IntN(60))), text("hi"), sender.info(0).data, battery(), trace(nil),
		position(place(56+c.Float64(), -3+c.Float64())), raw(mt.Port_PORT_WAYPOINT, ""), raw(256, "private"),
		wire.Verdict(1+c.Uint32N(c.ids), pick(c, mt.Reason_REASON_NONE, mt.Reason_REASON_NO_CHANNEL)),
	)
	data.WantResponse, data.Bitfield = c.IntN(4) == 0, nil
	return data
}

func (c *chance) fromApp() {
	data := c.data(alice)
	if data.Portnum == mt.Port_PORT_NODEINFO {
		data = text("not an info")
	}
	c.send(pick(c, wire.Broadcast, wire.Broadcast, alice.num, bob.num, carol.num), data, func(p *mt.MeshPacket) {
		p.WantAck, p.Channel, p.HopLimit = c.IntN(2) == 0, pick[uint32](c, 0, 0, 1, 4), 1+c.Uint32N(wire.MaxHops)
	})
}

func (c *chance) fromAir() {
	c.signal = engine.Signal{RSSI: rf.DBm(-100 - 30*c.Float64()), SNR: rf.DB(-18 + 12*c.Float64())}
	sender := pick(c, peers...)
	p := sender.says(pick(c, wire.Broadcast, wire.Broadcast, self, self, bob.num), c.data(sender)).id(c.newID())
	if p.To == bob.num && p.data.Portnum == mt.Port_PORT_NODEINFO {
		// After a restart the firmware now and then takes a known info for news, and shows its app one that is for another.
		p.To = wire.Broadcast
	}
	p.WantAck, p.HopStart = c.IntN(3) == 0, uint8(1+c.IntN(wire.MaxHops))
	p.HopLimit = p.HopStart
	if p.channel != nil {
		p.channel = pick(c, longFast, longFast, longFast, club, foreign)
	}
	if c.IntN(5) == 0 {
		p = p.through(pick(c, self, self, mast.num))
	}
	if len(c.heard) > 0 && c.IntN(6) == 0 {
		p = pick(c, c.heard...)
	}
	c.heard = append(c.heard, p)
	copyOf := func() packet {
		relayed := p
		for relayed.HopLimit > 0 && c.IntN(2) == 0 {
			relayed = relayed.via(pick(c, peers...))
		}
		return relayed
	}
	c.hear(copyOf())
	if c.IntN(3) == 0 {
		c.hear(copyOf())
	}
}

func (c *chance) adminMessage() *mt.AdminMessage {
	someone := pick(c, peers...)
	radio := lora(mt.Region_REGION_US)
	radio.HopLimit, radio.ConfigOkToMqtt = 1+c.Uint32N(wire.MaxHops), c.IntN(2) == 0
	return pick(c,
		verb("get_config_request", c.Uint32N(10)), verb("get_channel_request", c.Uint32N(10)),
		verb("get_owner_request", true), verb("set_owner", &mt.User{LongName: fmt.Sprint("Name ", c.IntN(3))}),
		verb(pick[protoreflect.Name](c, "set_favorite_node", "remove_favorite_node", "remove_by_nodenum"), someone.num),
		verb(pick[protoreflect.Name](c, "set_ignored_node", "remove_ignored_node", "toggle_muted_node"), someone.num),
		verb("add_contact", &mt.SharedContact{NodeNum: someone.num, User: someone.user()}),
		verb("set_fixed_position", place(50+c.Float64(), 4)), verb("remove_fixed_position", true),
		setChannel(1, club.Name, club.Key, pick[uint32](c, 0, 10, 32)), setConfig(radio),
		setConfig(&mt.TelemetryConfig{DeviceTelemetryEnabled: c.IntN(2) == 0}),
		verb("reboot_seconds", int32(5)), beginEdit, commitEdit,
	)
}
