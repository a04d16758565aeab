package decode

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/meshbenchd/meshbench/nodes/meshcore"
)

// policy is what a node relays, as its fixture sets it up.
type policy struct {
	repeat bool
	// limits are the hop limits, by their names on the console.
	limits map[string]int
	// regions has the regions whose floods are relayed, and `*` for floods with none.
	regions []string
}

func policyOf(m *member) policy {
	p := policy{
		repeat:  m.kind == meshcore.NodeRepeater,
		limits:  map[string]int{"flood.max": 64, "flood.max.unscoped": 64, "flood.max.advert": 8},
		regions: append(meshcore.RegionsOf(m.Node), "*"),
	}
	if m.FloodMaxAdvert != nil {
		p.limits["flood.max.advert"] = int(m.GetFloodMaxAdvert())
	}
	for _, line := range m.GetCommands() {
		words := append(strings.Fields(line), "", "", "")
		switch name := meshcore.RegionName(words[2]); words[0] + " " + words[1] {
		case "set repeat":
			p.repeat = words[2] != "off"
		case "set flood.max", "set flood.max.unscoped", "set flood.max.advert":
			p.limits[words[1]], _ = strconv.Atoi(words[2])
		case "region put", "region allowf", "region default":
			p.regions = append(p.regions, name)
		case "region denyf", "region remove":
			p.regions = slices.DeleteFunc(p.regions, func(old string) bool { return old == name })
		}
	}
	return p
}

// WhyNotRelayed implements nodes.Decoder.
func (d *Decoder) WhyNotRelayed(node string, data []byte) string {
	m := d.byName[node]
	if m == nil {
		return ""
	}
	p, err := meshcore.ParsePacket(data)
	switch rules := policyOf(m); {
	case m.kind == meshcore.NodeNone:
		return "it has no firmware"
	case err != nil:
		return "it cannot read the packet: " + err.Error()
	case m.kind == meshcore.NodeCompanion:
		return "a companion does not relay"
	case !rules.repeat:
		return fmt.Sprintf("it is a %v with repeat off", m.kind)
	case p.Route.Flood():
		if why := d.whyNotFlooded(m, p); why != "" {
			return why
		}
		return rules.refuses(d, m, p)
	default:
		return d.whyNotForwarded(m, p)
	}
}

func (d *Decoder) whyNotForwarded(m *member, p meshcore.Packet) string {
	ahead := p.Path.Hashes
	width := p.Path.Width()
	if trace, ok := meshcore.ParseTrace(p.Payload); ok && p.Type == meshcore.TypeTrace {
		width = trace.Width()
		ahead = trace.Hashes[min(len(p.Path.Hashes)*width, len(trace.Hashes)):]
	}
	switch {
	case len(ahead) < width:
		return "the packet is sent direct, and has no hops left"
	case !d.owns(m, ahead[:width]):
		return "the packet is sent direct, and its next hop is " + d.nameOf(ahead[:width], true)
	}
	return ""
}

// whyNotFlooded gives the reasons that lie in the packet.
func (d *Decoder) whyNotFlooded(m *member, p meshcore.Packet) string {
	e, sealed := meshcore.ParseEnvelope(p.Type, p.Payload)
	switch {
	case p.Type > meshcore.TypePath:
		return fmt.Sprintf("a %v packet is never flooded on", p.Type)
	case len(p.Path.Hashes)+p.Path.Width() > meshcore.MaxPath:
		return "the packet's path is full"
	case p.Type == meshcore.TypeAdvert:
		if advert, ok := meshcore.ParseAdvert(p.Payload); !ok || !advert.Verify() {
			return "the advert's signature is wrong"
		} else if d.owns(m, advert.Key[:]) {
			return "the advert is its own"
		}
	case p.Type == meshcore.TypeAck && len(p.Payload) < 4, p.Type != meshcore.TypeAck && !sealed:
		return "the packet is cut short"
	case p.Type == meshcore.TypeAnonRequest && d.owns(m, []byte{e.To}):
		if _, ok := e.Open(m.id.Shared(e.Sender)); ok {
			return "the packet is for it"
		}
	case sealed && p.Type != meshcore.TypeGroupText && p.Type != meshcore.TypeGroupData && d.owns(m, []byte{e.To}):
		if ends, _ := d.open(p.Type, e, nil); ends.to == m {
			return "the packet is for it"
		}
	}
	return ""
}

// refuses gives the reasons that lie in the node's settings. A sensor has only one of them, and a room no regions.
func (rules policy) refuses(d *Decoder, m *member, p meshcore.Packet) string {
	limits := []string{"flood.max"}
	if m.kind != meshcore.NodeSensor && !p.Route.Scoped() {
		limits = append(limits, "flood.max.unscoped")
	}
	if m.kind != meshcore.NodeSensor && p.Type == meshcore.TypeAdvert {
		limits = append(limits, "flood.max.advert")
	}
	for _, name := range limits {
		if p.Path.Hops() >= rules.limits[name] {
			return fmt.Sprintf("the packet has made %d hops, and its %s is %d", p.Path.Hops(), name, rules.limits[name])
		}
	}
	allows := func(name string) bool {
		if name == "*" || !p.Route.Scoped() {
			return name == "*" && !p.Route.Scoped()
		}
		return meshcore.RegionKeyOf(name).Code(p.Type, p.Payload) == p.Codes[0]
	}
	switch {
	case m.kind != meshcore.NodeRepeater || slices.ContainsFunc(rules.regions, allows):
		return ""
	case p.Route.Scoped():
		return fmt.Sprintf("the packet is scoped to %s, which is not one of its regions", d.regionOf(p))
	}
	return "it denies floods that have no region"
}
