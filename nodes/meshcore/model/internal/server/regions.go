package server

import (
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/core"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// region is a place in the tree. Only its own flag decides whether its floods are relayed, not its parent's.
type region struct {
	ID, Parent uint16
	Allowed    bool
	// Key is zero for a private region, whose name starts with `$`: the firmware has no store for such keys yet.
	Key  mc.RegionKey
	Name string
}

func (r *region) bareName() string { return mc.RegionName(r.Name) }

// regions is a tree whose root, with ID 0, stands for floods that have no region.
type regions struct {
	Root                  region
	List                  []region
	LastID, Home, Default uint16
}

const (
	maxRegions                     = 32
	regionsFile core.File[regions] = "regions"
)

var noRegions = regions{Root: region{Name: "*", Allowed: true, Key: mc.RegionKeyOf("*")}}

func (t regions) clone() regions {
	t.List = slices.Clone(t.List)
	return t
}

func (s *server) loadRegions() {
	saved, found := regionsFile.Load(s.Node)
	if !found {
		saved = noRegions
	}
	s.regions = saved.clone()
	if chosen := s.regions.defaultRegion(); chosen != nil {
		s.scope = chosen.Key
	}
}

// saveRegions reports false on a sensor, which cannot.
func (s *server) saveRegions() bool {
	if s.sensor == nil {
		regionsFile.Save(s.Node, s.regions.clone())
	}
	return s.sensor == nil
}

// match returns the key of a flood's region, which is zero if it has none, and whether such floods are allowed.
func (t *regions) match(p *mc.Parsed) (mc.RegionKey, bool) {
	if p.Route != mc.RouteScopedFlood {
		return mc.RegionKey{}, p.Route == mc.RouteFlood && t.Root.Allowed
	}
	for i := range t.List {
		if r := &t.List[i]; r.Allowed && r.Key != (mc.RegionKey{}) && p.InRegion(r.Key) {
			return r.Key, true
		}
	}
	return mc.RegionKey{}, false
}

// first returns nil if no region fits. Like the results of the methods below, it is valid until the list changes.
func (t *regions) first(fits func(region) bool) *region {
	if i := slices.IndexFunc(t.List, fits); i >= 0 {
		return &t.List[i]
	}
	return nil
}

func (t *regions) byID(id uint16) *region {
	if id == 0 {
		return &t.Root
	}
	return t.first(func(r region) bool { return r.ID == id })
}

func (t *regions) defaultRegion() *region {
	if t.Default == 0 {
		return nil
	}
	return t.byID(t.Default)
}

func (t *regions) named(name string) *region {
	if name == t.Root.Name {
		return &t.Root
	}
	return t.first(func(r region) bool { return r.bareName() == mc.RegionName(name) })
}

// lookUp returns the region of that name, or else the last whose name starts so.
func (t *regions) lookUp(prefix string) *region {
	found := t.named(prefix)
	for i := len(t.List) - 1; i >= 0 && found == nil; i-- {
		if strings.HasPrefix(t.List[i].bareName(), mc.RegionName(prefix)) {
			found = &t.List[i]
		}
	}
	return found
}

func notInName(r rune) bool { return r < 'A' && !strings.ContainsRune("-$#"+decimalDigits, r) }

// put adds a region, or moves one that is there. It returns nil if it cannot. An ID of 0 asks for a new one.
func (t *regions) put(name string, parent, id uint16) *region {
	known := t.named(name)
	switch {
	case strings.ContainsFunc(name, notInName),
		known != nil && known.ID == parent,
		known == nil && len(t.List) == maxRegions:
		return nil
	case known != nil:
		known.Parent = parent
		return known
	case id == 0:
		t.LastID++
		id = t.LastID
	}
	added := region{ID: id, Parent: parent, Name: cut(name, mc.MaxRegionName)}
	if !strings.HasPrefix(name, "$") {
		added.Key = mc.RegionKeyOf("#" + added.bareName())
	}
	t.List = append(t.List, added)
	return &t.List[len(t.List)-1]
}

// remove reports false for the root, and for a region with children.
func (t *regions) remove(id uint16) bool {
	if id == 0 || t.first(func(r region) bool { return r.Parent == id }) != nil {
		return false
	}
	t.List = slices.DeleteFunc(t.List, func(r region) bool { return r.ID == id })
	return true
}

// longestReply is what the firmware's buffer for a reply holds.
const longestReply = 159

// tree returns a line for each region, indented by its depth, with ^ for home and F if its floods are allowed.
func (t *regions) tree() string {
	var out strings.Builder
	var write func(r *region, depth int)
	write = func(r *region, depth int) {
		out.WriteString(strings.Repeat(" ", depth) + r.bareName())
		if r.ID == t.Home {
			out.WriteString("^")
		}
		if r.Allowed {
			out.WriteString(" F")
		}
		out.WriteString("\n")
		for i := range t.List {
			if t.List[i].Parent == r.ID && out.Len() < longestReply {
				write(&t.List[i], depth+1)
			}
		}
	}
	write(&t.Root, 0)
	return cut(out.String(), longestReply)
}

// names lists the regions that are allowed, or those that are not, leaving out any that do not fit.
func (t *regions) names(allowed bool, space int) string {
	var list string
	for _, r := range append([]region{t.Root}, t.List...) {
		if name := r.bareName(); r.Allowed == allowed && len(list)+len(name)+2 < space {
			list += name + ","
		}
	}
	return strings.TrimSuffix(list, ",")
}
