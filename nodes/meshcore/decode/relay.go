package decode

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

func rulesOf(m *member, at nodes.Receiver) wire.Rules {
	if at.Settings != nil {
		return wire.ParseRules(at.Settings)
	}
	return wire.RulesOf(m.Node)
}

// WhyNotRelayed implements nodes.Decoder. It tries the reasons in the firmware's order,
// and gives up at a setting that is not known, since that may have been the reason.
func (d *Decoder) WhyNotRelayed(at nodes.Receiver, data []byte) nodes.Reason {
	m := d.byName[at.Name]
	p, err := wire.ParsePacket(data)
	switch {
	case m == nil:
		return 0
	case m.kind == wire.NodeNone:
		return nodes.NoFirmware
	case err != nil:
		return nodes.Malformed
	}
	if why := d.whyNoOneWould(m, &p); why != 0 {
		return why
	}
	rules := rulesOf(m, at)
	off := rules.Repeat.Value == 0
	switch {
	case !rules.Repeat.Known:
		return 0
	case off && m.kind == wire.NodeCompanion:
		return nodes.Companion
	case off:
		return nodes.RepeatOff
	case m.kind == wire.NodeCompanion || !p.Route.Flood():
		return 0
	}
	return d.whyNotFlooded(m, &p, rules)
}

// whyNoOneWould gives the reasons that lie in the packet and the node's key, whatever its settings.
func (d *Decoder) whyNoOneWould(m *member, p *wire.Packet) nodes.Reason {
	if !p.Route.Flood() {
		switch next := nextHop(p); {
		case next == nil && d.isFor(m, p):
			return nodes.Addressed
		case next == nil:
			return nodes.PathEnded
		case !d.owns(m, next):
			return nodes.NotNextHop
		}
		return 0
	}
	if why := p.Unreadable(); why != 0 {
		return why
	}
	advert, _ := wire.ParseAdvert(p.Payload)
	switch isAdvert := p.Type == wire.TypeAdvert; {
	case p.Type == wire.TypeMultipart:
		return nodes.NeverFlooded
	case isAdvert && d.owns(m, advert.Key[:]):
		return nodes.OwnPacket
	case isAdvert && !d.signed(p, &advert):
		return nodes.BadSignature
	case d.isFor(m, p):
		return nodes.Addressed
	case len(p.Path.Hashes)+p.Path.Width() > wire.MaxPath:
		return nodes.PathFull
	}
	return 0
}

// nextHop returns the hash of the node that is to relay a direct packet, or nil at the end of its path.
func nextHop(p *wire.Packet) []byte {
	ahead, width := p.Path.Hashes, p.Path.Width()
	if trace, ok := wire.ParseTrace(p.Payload); ok && p.Type == wire.TypeTrace {
		width = trace.Width()
		ahead = trace.Hashes[min(len(p.Path.Hashes)*width, len(trace.Hashes)):]
	}
	if len(ahead) < width {
		return nil
	}
	return ahead[:width]
}

// isFor reports whether a packet is sealed for the node.
func (d *Decoder) isFor(m *member, p *wire.Packet) bool {
	e, sealed := wire.ParseEnvelope(p.Type, p.Payload)
	if !sealed || !d.owns(m, []byte{e.To}) {
		return false
	}
	switch p.Type {
	case wire.TypeAnonRequest:
		_, opened := e.Open(m.id.Shared(e.Sender))
		return opened
	case wire.TypeText, wire.TypeRequest, wire.TypeResponse, wire.TypePath:
		ends, _ := d.open(p.Type, e, nil)
		return ends.to == m
	}
	return false
}

// whyNotFlooded gives the reasons that lie in the settings. A sensor heeds only flood.max, and a room no regions.
func (d *Decoder) whyNotFlooded(m *member, p *wire.Packet, rules wire.Rules) nodes.Reason {
	// A limit that is not known is 0 here, so that it counts as reached.
	limits := wire.HopLimits{Any: int(rules.FloodMax.Value), Unscoped: math.MaxInt, Advert: math.MaxInt}
	if m.kind != wire.NodeSensor {
		limits.Unscoped, limits.Advert = int(rules.FloodMaxUnscoped.Value), int(rules.FloodMaxAdvert.Value)
	}
	allows := func(r wire.Region) bool {
		if r.Name == "*" || !p.Route.Scoped() {
			return r.Allowed && r.Name == "*" && !p.Route.Scoped()
		}
		return r.Allowed && wire.RegionKeyOf(r.Name).Code(p.Type, p.Payload) == p.Codes[0]
	}
	switch why := limits.Reached(p); {
	case why != 0 && limitOf(rules, why).Known:
		return why
	case why != 0 || m.kind != wire.NodeRepeater || rules.Regions == nil:
	case !slices.ContainsFunc(rules.Regions, allows):
		return nodes.RegionDenied
	case p.Path.Loops(&d.identity(m).Public, rules.LoopDetect.Value):
		return nodes.Looped
	}
	return 0
}

var limitNames = map[nodes.Reason]string{
	nodes.FloodMax: "flood.max", nodes.FloodMaxUnscoped: "flood.max.unscoped", nodes.FloodMaxAdvert: "flood.max.advert",
}

func limitOf(rules wire.Rules, why nodes.Reason) wire.Setting {
	return *rules.Named(limitNames[why])
}

// Explain implements nodes.Decoder.
func (d *Decoder) Explain(at nodes.Receiver, data []byte, why nodes.Reason) string {
	m := d.byName[at.Name]
	p, err := wire.ParsePacket(data)
	switch {
	case err != nil && why == nodes.Malformed:
		return "it cannot read the packet: " + err.Error()
	case err != nil || m == nil:
	case why == nodes.RepeatOff:
		return fmt.Sprintf("it is a %v with repeat off", m.kind)
	case why == nodes.NeverFlooded:
		return fmt.Sprintf("a %v packet is never flooded on", p.Type)
	case why == nodes.NotNextHop && nextHop(&p) != nil:
		return "the packet is sent direct, and its next hop is " + d.nameOf(nextHop(&p), true)
	case why == nodes.RegionDenied && p.Route.Scoped():
		return fmt.Sprintf("the packet is scoped to %s, which is not one of its regions", d.regionOf(p))
	case limitNames[why] != "":
		return explainLimit(&p, limitNames[why], limitOf(rulesOf(m, at), why))
	case why == nodes.Looped:
		return d.explainLoop(m, p.Path)
	}
	return nodes.Words(why)
}

func explainLimit(p *wire.Packet, name string, limit wire.Setting) string {
	made := fmt.Sprintf("the packet has made %d hops", p.Path.Hops())
	if p.Path.Hops() == 1 {
		made = "the packet has made 1 hop"
	}
	if !limit.Known {
		return fmt.Sprintf("%s, which is its %s or more", made, name)
	}
	return fmt.Sprintf("%s, and its %s is %d", made, name, limit.Value)
}

// explainLoop names the other relays that can have put the repeater's prefix in the path.
func (d *Decoder) explainLoop(m *member, path wire.Path) string {
	const mostNamed = 3
	prefix := d.identity(m).Public[:path.Width()]
	var others []string
	for _, other := range d.owners(prefix) {
		if other.GetName() != m.GetName() && other.kind != wire.NodeCompanion {
			others = append(others, other.GetName())
		}
	}
	words := fmt.Sprintf("loop detection: the path has its prefix %x", prefix)
	switch {
	case len(others) > mostNamed:
		return fmt.Sprintf("%s, which it shares with %d other nodes", words, len(others))
	case len(others) > 0:
		return words + ", which it shares with " + strings.Join(others, ", ")
	}
	return words
}
