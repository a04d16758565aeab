package wire

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Rules is what the bench knows of the settings by which a node relays. Firmware gives no reasons, so they are
// followed through the commands that the node takes. The zero value knows nothing. A copy shares nothing that changes.
// Recordings and kept state hold its JSON.
type Rules struct {
	Repeat           Setting `json:"repeat,omitzero"`
	FloodMax         Setting `json:"flood_max,omitzero"`
	FloodMaxUnscoped Setting `json:"flood_max_unscoped,omitzero"`
	FloodMaxAdvert   Setting `json:"flood_max_advert,omitzero"`
	LoopDetect       Setting `json:"loop_detect,omitzero"`
	// Regions are those in force, and Saved those that a restart brings back.
	Regions Regions `json:"regions,omitempty"`
	Saved   Regions `json:"saved,omitempty"`
}

// Setting is a small number that may not be known, and is then 0.
type Setting struct {
	Value byte `json:"value"`
	Known bool `json:"known"`
}

func known(value byte) Setting { return Setting{value, true} }

// Regions is a node's regions, with `*` for floods that have none. It is nil if they are not known.
type Regions []Region

// Region is a region, and whether its floods are relayed.
type Region struct {
	Name    string `json:"name"`
	Allowed bool   `json:"allowed"`
}

func (rs Regions) has(name string) bool {
	return slices.ContainsFunc(rs, func(r Region) bool { return r.Name == name })
}

func (rs Regions) without(name string) Regions {
	return slices.DeleteFunc(slices.Clone(rs), func(r Region) bool { return r.Name == name })
}

func (rs Regions) with(name string, allowed bool) Regions {
	if rs == nil {
		return nil
	}
	rs = append(rs.without(name), Region{name, allowed})
	slices.SortFunc(rs, func(a, b Region) int { return strings.Compare(a.Name, b.Name) })
	return rs
}

var noRegions = Regions{{"*", true}}

// DefaultRules returns those of a node with blank flash.
func DefaultRules(kind NodeType) Rules {
	r := Rules{
		Repeat: known(0), FloodMax: known(MaxPath), FloodMaxUnscoped: known(MaxPath), FloodMaxAdvert: known(8),
		LoopDetect: known(0), Regions: noRegions, Saved: noRegions,
	}
	if kind == NodeRepeater {
		r.Repeat = known(1)
	}
	return r
}

// RulesOf returns those that a fixture gives a node.
func RulesOf(n *pb.Node) Rules {
	r := DefaultRules(NodeTypeOf(n.GetRole()))
	if n.GetRole() == pb.Role_ROLE_COMPANION {
		return r
	}
	for _, name := range RegionsOf(n) {
		r.Regions = r.Regions.with(name, true)
	}
	if n.FloodMaxAdvert != nil {
		r.FloodMaxAdvert = known(byte(n.GetFloodMaxAdvert()))
	}
	for _, line := range n.GetCommands() {
		r.Follow(strings.TrimSpace(line), "OK")
	}
	r.Saved = r.Regions
	return r
}

// ParseRules reads what Encode wrote. What it cannot read knows nothing.
func ParseRules(data []byte) Rules {
	var r Rules
	if json.Unmarshal(data, &r) != nil {
		return Rules{}
	}
	return r
}

// Encode returns the rules that are in force, without what only a restart would need.
func (r Rules) Encode() []byte {
	r.Saved = nil
	data, _ := json.Marshal(r) // it has no value that JSON lacks
	return data
}

// SameInForce reports whether two nodes would relay alike.
func (r Rules) SameInForce(other Rules) bool {
	return r.settings() == other.settings() && slices.Equal(r.Regions, other.Regions)
}

func (r *Rules) settings() [5]Setting {
	return [...]Setting{r.Repeat, r.FloodMax, r.FloodMaxUnscoped, r.FloodMaxAdvert, r.LoopDetect}
}

// Named returns the setting with that name on the console, or nil.
func (r *Rules) Named(name string) *Setting {
	switch name {
	case "repeat":
		return &r.Repeat
	case "flood.max":
		return &r.FloodMax
	case "flood.max.unscoped":
		return &r.FloodMaxUnscoped
	case "flood.max.advert":
		return &r.FloodMaxAdvert
	case "loop.detect":
		return &r.LoopDetect
	}
	return nil
}

// Follow takes note of a console line that the node has read, and of its reply.
func (r *Rules) Follow(line, reply string) {
	verb, rest, _ := strings.Cut(line, " ")
	name, value, _ := strings.Cut(rest, " ")
	setting := r.Named(name)
	shown, isShown := strings.CutPrefix(reply, "> ")
	switch {
	case verb == "region":
		r.followRegion(name, strings.Fields(value), reply)
	case setting == nil:
	case verb == "set" && strings.HasPrefix(reply, "OK"):
		*setting = parseSetting(name, value)
	case verb == "get" && isShown:
		*setting = parseSetting(name, shown)
	}
}

// Doubt forgets whatever a line would change, for one that the node may or may not have carried out.
func (r *Rules) Doubt(line string) {
	words := append(strings.Fields(line), "", "")
	switch setting := r.Named(words[1]); {
	case words[0] == "set" && setting != nil:
		*setting = Setting{}
	case words[0] != "region":
	case words[1] == "save":
		r.Saved = nil
	case words[1] == "default":
		r.Regions, r.Saved = nil, nil
	case slices.Contains([]string{"put", "allowf", "denyf", "remove", "def", "load"}, words[1]):
		r.Regions = nil
	}
}

// parseSetting knows no value that is not written plainly, since the firmware reads those in ways of its own.
func parseSetting(name, value string) Setting {
	var words []string
	switch name {
	case "repeat":
		words = []string{"off", "on"}
	case "loop.detect":
		words = LoopModes
	default:
		if number, err := strconv.ParseUint(value, 10, 8); err == nil {
			return known(byte(number))
		}
	}
	if i := slices.Index(words, value); i >= 0 {
		return known(byte(i))
	}
	return Setting{}
}

func (r *Rules) followRegion(verb string, args []string, reply string) {
	name := ""
	if len(args) > 0 {
		name = RegionName(args[0])
	}
	switch refused := strings.HasPrefix(reply, "Err"); {
	case verb == "load", verb == "def" && refused: // which may have done a part
		r.Regions = nil
	case refused:
	case verb == "save":
		r.Saved = r.Regions
	case name == "":
	case verb == "def":
		for _, arg := range args {
			name, _, _ = strings.Cut(strings.ReplaceAll(arg, ",", "|"), "|")
			r.Regions = r.Regions.with(RegionName(name), true)
		}
	case verb == "put":
		r.Regions = r.Regions.with(name, true)
	case verb == "remove":
		r.Regions = r.Regions.without(name)
	case verb == "default":
		if chosen, ok := strings.CutPrefix(strings.TrimSpace(reply), "default scope is now "); ok {
			name = RegionName(chosen)
		}
		if name != "<null>" {
			r.Regions = r.Regions.with(name, true)
		}
		r.Saved = r.Regions
	case verb != "allowf" && verb != "denyf":
	case r.Regions.has(name):
		r.Regions = r.Regions.with(name, verb == "allowf")
	default: // the firmware took it for the start of a name
		r.Regions = nil
	}
}
