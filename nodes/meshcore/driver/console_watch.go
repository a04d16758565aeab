package driver

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// What a console's node is told, at its UART or over the air, and what the bench must do about it.
// A native build can neither restart itself nor report its power.

// remote is the state of what comes over the air.
type remote struct {
	// stamps has the stamp of each peer's last command. It outlasts a restart, so that a late copy of
	// the order to restart does nothing.
	stamps map[*node]uint32
	// ordered is the order to restart that the node is about to carry out.
	ordered string
	// restartHeard says that it has heard such an order, from a peer that may be an admin.
	restartHeard bool
	// unacked has the posts that a room has heard and not acknowledged, oldest first.
	unacked []heardPost
}

type heardPost struct {
	nodes.Message
	ack     uint32
	author  wire.PublicKey
	rawText string
}

// answered is called with each line that the node has carried out.
func (c *console) answered(line, reply string) {
	line = bare(line)
	words := strings.Fields(line)
	c.room.follow(line)
	switch {
	case !c.spec.Provisioned:
	case c.room != nil && strings.HasPrefix(line, "room.post ") && accepted(reply):
		c.postedOwn(strings.TrimLeft(strings.TrimPrefix(line, "room.post "), " "))
	case restarts(line):
		c.restart(line)
	case line == "erase" && !c.spec.RestartsItself:
		c.erase()
	case strings.HasPrefix(line, "set tx "):
		c.followPower()
	case strings.HasPrefix(line, "set prv.key "):
		c.rekeyed = true
	case len(words) > 1 && words[0] == "time" && strings.Contains(reply, "OK"):
		if seconds, err := strconv.ParseUint(words[1], 10, 32); err == nil {
			c.clock.set(c.host.Date(), uint32(seconds))
			c.host.Keep()
		}
	case len(words) > 2 && words[0] == "region" && (words[1] == "put" || words[1] == "default") && !refusal(reply):
		c.learnRegion(wire.RegionName(words[2]), wire.RegionKeyOf(words[2]))
	}
}

func (c *console) restart(line string) {
	if !c.spec.RestartsItself {
		c.closing, c.ordered = true, line
		c.host.Reboot()
	}
}

// MayRestart implements nodes.RestartWatcher.
func (c *console) MayRestart() bool {
	return c.spec.RestartsItself || c.closing || c.restartHeard || c.current != nil && restarts(c.current.line())
}

func (c *console) followPower() {
	if !c.spec.ReportsPower {
		c.Type("get tx", patience, func(reply string, _ error) {
			if power, ok := parsePower(reply); ok {
				c.host.SetPower(power)
			}
		})
	}
}

// erase clears the flash of a native node, whose own file system cannot.
func (n *node) erase() {
	if err := n.spec.Flash.Erase(); err != nil {
		n.host.Log(fmt.Sprint("erasing the flash: ", err))
	}
	n.forget()
	n.host.Keep()
}

func (c *console) Heard(packet *engine.Packet) {
	p := wire.Read(packet)
	if p == nil || p.Type != wire.TypeText { // most packets need nothing of the node's
		return
	}
	if !c.textFor(p) || len(c.writers) == 0 {
		return
	}
	switch text, peer := c.openText(p, c.writers); {
	case peer == nil:
	case text.Type == wire.TextPlain && c.kind == wire.NodeRoom:
		m := nodes.Message{
			Key: wire.DirectKey(
				peer.listed.Prefix(),
				c.self.Public.Prefix(),
				text,
			),
			From: peer.spec.GetName(),
			To:   c.spec.GetName(),
			Text: wire.Readable(text.Text),
			Hops: c.mesh.hopsOf(p),
		}
		heard := heardPost{m, text.Ack(peer.listed), peer.listed, text.Text}
		c.unacked = append(c.unacked[max(len(c.unacked)-maxPosts, 0):], heard)
	case text.Type == wire.TextCommand || text.Type == wire.TextPlain && c.kind == wire.NodeRepeater:
		if text.Timestamp > c.stamps[peer] {
			if c.stamps == nil {
				c.stamps = map[*node]uint32{}
			}
			c.stamps[peer] = text.Timestamp
			c.followOrder(peer, text.Text)
			c.commanded(peer, text)
		}
	}
}

// commandTime is more than a node takes over a command that it has heard.
const commandTime = 20 * time.Millisecond

// commanded follows a command from a peer, once the node has had time to carry it out.
func (c *console) commanded(peer *node, text wire.Text) {
	line := bare(text.Text)
	if !restarts(line) && !startsWith(line, "set tx ", "set prv.key ", "time ", "clock sync", "region put ") {
		return
	}
	c.restartHeard = c.restartHeard || restarts(line)
	if restarts(line) && c.spec.RestartsItself {
		// A built-in node restarts at once if the peer is an admin, and so cannot be asked.
		c.ordered = line
		c.after(commandTime, func() { c.ordered = "" })
		return
	}
	if strings.HasPrefix(line, "clock sync") {
		line = fmt.Sprint("time ", text.Timestamp+1)
	}
	c.after(commandTime, func() {
		c.Type("get acl", patience, func(list string, err error) {
			if isAdmin(list, peer.listed) {
				c.answered(line, "OK")
			} else if err == nil && restarts(line) {
				c.restartHeard = false
			}
		})
	})
}

// isAdmin reads an access list, which has a line of permissions and key for each client.
func isAdmin(list string, key wire.PublicKey) bool {
	for line := range strings.Lines(list) {
		permissions, client, _ := strings.Cut(strings.TrimSpace(line), " ")
		if bits, err := strconv.ParseUint(permissions, 16, 8); err == nil && strings.EqualFold(client, key.String()) {
			return bits&3 == 3
		}
	}
	return false
}

func (c *console) Transmitted(packet *engine.Packet) {
	p := wire.Read(packet)
	if p == nil || p.Type == wire.TypeGroupText { // the commonest packet needs nothing of the node's
		return
	}
	c.transmitted(p)
	switch {
	case p.Type == wire.TypeText:
		c.followReply(p)
	case p.Type == wire.TypeAck && len(p.Payload) >= 4:
		c.acknowledged(binary.LittleEndian.Uint32(p.Payload))
	}
}

// acknowledged reports the post that an ACK is for, which the room is then known to have.
func (c *console) acknowledged(code uint32) {
	i := slices.IndexFunc(c.unacked, func(p heardPost) bool { return p.ack == code })
	if i < 0 {
		return
	}
	p := c.unacked[i]
	c.unacked = slices.DeleteFunc(c.unacked, func(p heardPost) bool { return p.ack == code })
	c.room.hold(p.Key, p.author, p.rawText)
	c.host.Received(p.Message)
}
