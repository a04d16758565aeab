package driver

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// command is a word of the console. The firmware has none, so each is made of what an app could send.
// It has one of show, edit and send, which run once the node has been read.
type command struct {
	usage, help string
	// listsNodes has the node database read too.
	listsNodes bool

	show func(d *driver, args string) (string, error)
	// edit changes what the flash holds.
	edit func(d *driver, args string) (*mt.AdminMessage, error)
	send func(d *driver, args string) (*mt.MeshPacket, error)
	// answer turns an answer to what was sent into the reply, or into "" if it is not the one awaited.
	answer func(d *driver, p *mt.MeshPacket) string
}

var commands = map[string]command{
	"ver":      {show: showVersion, help: "show the firmware's version"},
	"clock":    {show: showClock, help: "show the clock"},
	"nodes":    {show: showNodes, listsNodes: true, help: "list the node database"},
	"channels": {show: showChannels, help: "list the channels"},
	"idle":     {show: setIdle, usage: "DURATION|off", help: "set when a silent TCP client is cut off"},
	"get": {
		show: getSetting, usage: "GROUP[.FIELD]",
		help: "show owner, or a group such as device, position, lora, security or telemetry",
	},
	"set":      {edit: setSetting, usage: "GROUP.FIELD VALUE", help: "change one; name is short for owner.long_name"},
	"channel":  {edit: setChannel, usage: "SLOT KEY|off [NAME]", help: "set a channel"},
	"position": {edit: setPosition, usage: "LAT LON|off", help: "set the position that the node reports"},
	"forget":   {edit: forget, usage: "NODE", help: "remove a node from the database"},
	"favorite": {
		edit: favorite, usage: "NODE", listsNodes: true,
		help: "mark a favourite; a router takes no hop off a packet from a favourite router",
	},
	"unfavorite": {edit: unfavorite, usage: "NODE", help: "take that mark away"},
	"join": {
		edit: join, usage: "CHANNEL [KEY]",
		help: "add a channel, in the slot with its name or else the first free one",
	},
	"leave":  {edit: leave, usage: "CHANNEL", help: "remove a channel"},
	"newkey": {edit: newKey, help: "make a new key pair"},
	"reboot": {send: reboot, answer: acknowledged, help: "restart the node after 1 s"},
	"advert": {send: advert, help: "broadcast the node's names and key"},
	"trace":  {send: trace, answer: showRoute, usage: "NODE", help: "trace a route"},
}

func showVersion(d *driver, _ string) (string, error) { return d.Version(), nil }

const ok = "OK"

func cutWord(line string) (word, rest string) {
	word, rest, _ = strings.Cut(strings.TrimSpace(line), " ")
	return word, strings.TrimSpace(rest)
}

func findCommand(line string) (command, string, error) {
	word, args := cutWord(line)
	c, found := commands[word]
	switch {
	case strings.ContainsAny(strings.TrimSpace(line), "\r\n"):
		return c, "", apierr.Invalid.Errorf("a command is one line")
	case !found:
		return c, "", apierr.Invalid.Errorf(
			"a Meshtastic node has no command %s; `help` lists them%s",
			codec.Quote(word),
			apierr.Suggest(word, maps.Keys(commands)),
		)
	case (args == "") != (c.usage == ""):
		return c, "", apierr.Invalid.Errorf("the command is: %s", strings.TrimSpace(word+" "+c.usage))
	}
	return c, args, nil
}

func help() string {
	var lines []string
	for _, word := range slices.Sorted(maps.Keys(commands)) {
		lines = append(lines, fmt.Sprintf("%-29s %s", word+" "+commands[word].usage, commands[word].help))
	}
	return strings.Join(lines, "\n")
}

func (d *driver) Type(line string, timeout time.Duration, done func(reply string, err error)) {
	c, args, err := findCommand(line)
	if strings.TrimSpace(line) == "help" {
		done(help(), nil)
		return
	} else if err != nil {
		done("", err)
		return
	}
	reply, r := ok, &request{read: wire.OnlyConfig}
	if c.listsNodes {
		r.read = everything
	}
	if c.edit != nil {
		c.answer = acknowledged
	}
	r.build = func() (packets []*mt.MeshPacket, err error) {
		if c.show != nil {
			reply, err = c.show(d, args)
			return nil, err
		}
		p, err := c.packet(d, args)
		return []*mt.MeshPacket{p}, err
	}
	if c.answer != nil {
		r.answered = func(p *mt.MeshPacket) bool {
			reply = c.answer(d, p)
			return reply != ""
		}
	}
	d.submit(r, timeout, func(err error) {
		if errors.Is(err, apierr.Timeout) && c.send != nil {
			err = fmt.Errorf("%w; an answer from across the mesh needs a longer timeout", err)
		}
		if err != nil {
			reply = ""
		}
		done(reply, err)
	})
}

func (c command) packet(d *driver, args string) (*mt.MeshPacket, error) {
	if c.send != nil {
		return c.send(d, args)
	}
	m, err := c.edit(d, args)
	return d.adminPacket(m), err
}

func acknowledged(*driver, *mt.MeshPacket) string { return ok }

func showClock(d *driver, _ string) (string, error) {
	return time.Unix(int64(d.view.date()), 0).UTC().Format(time.RFC3339), nil
}

func showNodes(d *driver, _ string) (string, error) {
	lines := []string{fmt.Sprint(len(d.view.others), " nodes")}
	for _, info := range d.view.others {
		line := wire.ID(info.Num) + " " + cmp.Or(info.GetUser().GetLongName(), "(no name)")
		if info.HopsAway != nil {
			line += fmt.Sprintf(", hops %d, SNR %g dB", info.GetHopsAway(), info.Snr)
		}
		if len(info.GetUser().GetPublicKey()) == 0 {
			line += ", no key"
		}
		if info.IsFavorite {
			line += ", favorite"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n"), nil
}

func showChannels(d *driver, _ string) (string, error) {
	var lines []string
	for slot, c := range d.view.channels() {
		if c != nil {
			lines = append(lines, fmt.Sprintf("%d %s, hash %d", slot, c.Name, c.Hash))
		}
	}
	return strings.Join(lines, "\n"), nil
}

func setIdle(d *driver, args string) (string, error) {
	limit, err := codec.ParseDuration(args)
	if args != "off" && (err != nil || limit <= 0) {
		return "", apierr.Invalid.Errorf("idle takes a duration such as 15m, or off")
	}
	d.idleLimit = limit
	d.watchIdle()
	return ok, nil
}

func setChannel(_ *driver, args string) (*mt.AdminMessage, error) {
	number, rest := cutWord(args)
	key, name := cutWord(rest)
	slot, err := strconv.Atoi(number)
	if err != nil || slot < 0 || slot >= wire.MaxChannels || slot == 0 && key == "off" {
		return nil, apierr.Invalid.Errorf("a channel's slot is from 0 to %d, and slot 0 stays on", wire.MaxChannels-1)
	}
	c := &mt.Channel{Index: int32(slot), Settings: &mt.ChannelSettings{}}
	if key != "off" {
		psk, err := wire.ChannelKey(cmp.Or(name, number), key)
		if err != nil {
			return nil, apierr.Invalid.Errorf("%w", err)
		}
		c.Role = mt.ChannelRole_CHANNEL_ROLE_SECONDARY
		c.Settings = &mt.ChannelSettings{Name: name, Psk: psk}
	}
	if slot == 0 {
		c.Role, c.Settings.ModuleSettings = mt.ChannelRole_CHANNEL_ROLE_PRIMARY, &mt.ModuleSettings{PositionPrecision: 32}
	}
	return &mt.AdminMessage{Verb: &mt.AdminMessage_SetChannel{SetChannel: c}}, nil
}

func setPosition(_ *driver, args string) (*mt.AdminMessage, error) {
	if args == "off" {
		return &mt.AdminMessage{Verb: &mt.AdminMessage_RemoveFixedPosition{RemoveFixedPosition: true}}, nil
	}
	first, second := cutWord(args)
	lat, latErr := strconv.ParseFloat(strings.TrimSuffix(first, ","), 64)
	lon, lonErr := strconv.ParseFloat(second, 64)
	if latErr != nil || lonErr != nil || !wire.OnEarth(lat, lon) {
		return nil, apierr.Invalid.Errorf("position takes a latitude and a longitude in degrees, or off")
	}
	return &mt.AdminMessage{Verb: &mt.AdminMessage_SetFixedPosition{SetFixedPosition: wire.Place(lat, lon)}}, nil
}

func forget(d *driver, name string) (*mt.AdminMessage, error) {
	num, err := d.find(name)
	return forgetNode(num), err
}

func forgetNode(num uint32) *mt.AdminMessage {
	return &mt.AdminMessage{Verb: &mt.AdminMessage_RemoveByNodenum{RemoveByNodenum: num}}
}

// newKey gives the node a key from the seed, since the firmware neither shows nor saves one that it makes on request.
// A real radio's must be secret, so it is left to make its own.
func newKey(d *driver, _ string) (*mt.AdminMessage, error) {
	if !d.spec.Provisioned {
		return setSetting(d, "security.private_key")
	}
	old := d.view.config("security").GetSecurity().GetPrivateKey()
	key := engine.Derive(d.spec.Seed, "meshtastic next key", string(old))
	return setSetting(d, fmt.Sprintf("security.private_key %x", key))
}

func reboot(d *driver, _ string) (*mt.MeshPacket, error) {
	return d.adminPacket(&mt.AdminMessage{Verb: &mt.AdminMessage_RebootSeconds{RebootSeconds: 1}}), nil
}

func advert(d *driver, _ string) (*mt.MeshPacket, error) {
	return d.packet(wire.Broadcast, d.view.primary(), wire.Carry(mt.Port_PORT_NODEINFO, d.view.user())), nil
}

func trace(d *driver, name string) (*mt.MeshPacket, error) {
	to, err := d.find(name)
	return d.packet(to, d.view.primary(), &mt.Data{Portnum: mt.Port_PORT_TRACEROUTE, WantResponse: true}), err
}

func showRoute(d *driver, p *mt.MeshPacket) string {
	route := wire.Payload[mt.RouteDiscovery](p.GetDecoded(), mt.Port_PORT_TRACEROUTE)
	if route == nil {
		return ""
	}
	leg := func(from uint32, via []uint32, to uint32, snrs []int32) string {
		stops := []string{d.nameOf(from)}
		for i, num := range append(via, to) {
			stop := d.nameOf(num)
			if num == wire.Broadcast {
				stop = "(unknown)"
			} else if i < len(snrs) {
				stop = fmt.Sprintf("%s (%g dB)", stop, float64(snrs[i])/4)
			}
			stops = append(stops, stop)
		}
		return strings.Join(stops, " > ")
	}
	return leg(p.To, route.Route, p.From, route.SnrTowards) + "\n" + leg(p.From, route.RouteBack, p.To, route.SnrBack)
}
