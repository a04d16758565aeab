package server

import (
	"cmp"
	"fmt"
	"strings"

	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

const unknownRegion = "Err - unknown region"

// regionCommands follow `region`. The first is run that has the name and enough arguments.
var regionCommands = []struct {
	name  string
	least int
	run   func(s *server, args []string) string
}{
	{"put", 1, (*server).putRegion},
	{"allowf", 1, withRegion(func(_ *server, r *region) string { r.Allowed = true; return "OK" })},
	{"denyf", 1, withRegion(func(_ *server, r *region) string { r.Allowed = false; return "OK" })},
	{"get", 1, withRegion((*server).describeRegion)},
	{"remove", 1, (*server).removeRegion},
	{"list", 1, (*server).listRegions},
	{"home", 1, withRegion(func(s *server, r *region) string { s.regions.Home = r.ID; return " home is now " + r.Name })},
	{"home", 0, func(s *server, _ []string) string {
		return " home is " + cmp.Or(s.regions.byID(s.regions.Home), &s.regions.Root).Name
	}},
	{"default", 1, (*server).setDefaultRegion},
	{"default", 0, func(s *server, _ []string) string {
		return " default scope is " + cmp.Or(s.regions.defaultRegion(), &nullRegion).Name
	}},
	{"save", 0, (*server).saveRegionsCommand},
	{"load", 0, (*server).startRegionLoad},
}

var nullRegion = region{Name: "<null>"}

// region splits its line at single spaces, so two in a row make an empty word.
func (s *server) region(in input) string {
	if definition, found := strings.CutPrefix(in.args+" ", " def "); found {
		return s.defineRegions(definition)
	}
	words := strings.Split(strings.TrimSuffix(in.args, " "), " ")[1:]
	if len(words) == 0 {
		return s.regions.tree()
	}
	for _, c := range regionCommands {
		if c.name == words[0] && len(words) > c.least {
			return c.run(s, words[1:])
		}
	}
	return "Err - ??"
}

func withRegion(run func(*server, *region) string) func(*server, []string) string {
	return func(s *server, args []string) string {
		if r := s.regions.lookUp(args[0]); r != nil {
			return run(s, r)
		}
		return unknownRegion
	}
}

func (s *server) putRegion(args []string) string {
	parent := &s.regions.Root
	if len(args) > 1 {
		parent = s.regions.lookUp(args[1])
		if parent == nil {
			return "Err - unknown parent"
		}
	}
	r := s.regions.put(args[0], parent.ID, 0)
	if r == nil {
		return "Err - unable to put"
	}
	r.Allowed = true
	return "OK - (flood allowed)"
}

func (s *server) describeRegion(r *region) string {
	text := " " + r.Name + " "
	if parent := s.regions.byID(r.Parent); parent != nil && parent.ID != 0 {
		text += "(" + parent.Name + ") "
	}
	if r.Allowed {
		text += "F"
	}
	return text
}

func (s *server) removeRegion(args []string) string {
	switch r := s.regions.named(args[0]); {
	case r == nil:
		return "Err - not found"
	case !s.regions.remove(r.ID):
		return "Err - not empty"
	}
	return "OK"
}

func (s *server) listRegions(args []string) string {
	if args[0] != "allowed" && args[0] != "denied" {
		return "Err - use 'allowed' or 'denied'"
	}
	return cmp.Or(s.regions.names(args[0] == "allowed", longestReply+1), "-none-")
}

// setDefaultRegion adds the region if need be, and saves the whole tree.
func (s *server) setDefaultRegion(args []string) string {
	chosen := &nullRegion
	if args[0] == nullRegion.Name {
		s.scope = mc.RegionKey{}
	} else {
		chosen = s.regions.lookUp(args[0])
		if chosen == nil {
			chosen = s.regions.put(args[0], 0, 0)
		}
		if chosen == nil {
			return "Err - region table full"
		}
		chosen.Allowed, s.scope = true, cmp.Or(chosen.Key, s.scope)
	}
	s.regions.Default = chosen.ID
	s.saveRegions()
	return " default scope is now " + chosen.Name
}

func (s *server) saveRegionsCommand([]string) string {
	s.changedAt = s.Date()
	s.save()
	if !s.saveRegions() {
		return "Err - save failed"
	}
	return "OK"
}

// defineRegions is `region def a b|a c`: each name is a child of the one before, or of the one named after that one's bar.
func (s *server) defineRegions(definition string) string {
	words := strings.FieldsFunc(definition, func(r rune) bool { return r == ' ' })
	if len(words) == 0 {
		return "Err - empty def"
	}
	var parent uint16
	for _, word := range words {
		name, jump, bar := word, "", strings.IndexAny(word, "|,")
		if bar >= 0 {
			name, jump = word[:bar], word[bar+1:]
		}
		switch {
		case name == "":
			return "Err - empty name"
		case bar >= 0 && jump == "":
			return "Err - empty jump"
		}
		r := s.regions.put(name, parent, 0)
		if r == nil {
			return cut("Err - put failed: "+name, longestReply)
		}
		r.Allowed = true
		if jump != "" {
			r = s.regions.lookUp(jump)
			if r == nil {
				return cut("Err - unknown jump: "+jump, longestReply)
			}
		}
		parent = r.ID
	}
	return s.regions.tree()
}

// regionLoad is a tree that is being typed in as `region` prints one. It replaces the old one at a blank line.
type regionLoad struct {
	regions
	// parents has the ID of the latest region at each depth.
	parents map[int]uint16
}

const maxLoadDepth = 7

func (s *server) startRegionLoad([]string) string {
	if s.sensor == nil {
		s.console.loading = &regionLoad{noRegions, map[int]uint16{0: 0}}
		s.console.loading.LastID = s.regions.LastID
	}
	return ""
}

// loadRegionLine lets a region that the node already has keep its flag, whatever the line says.
func (s *server) loadRegionLine(line string) string {
	load, name := s.console.loading, strings.TrimLeft(line, " ")
	if name == "" {
		s.regions, s.console.loading = load.regions, nil
		return fmt.Sprintf("OK - loaded %d regions", len(load.List))
	}
	depth, marks := len(line)-len(name), ""
	if end := strings.IndexFunc(name, notInName); end >= 0 {
		name, marks = name[:end], name[end+1:]
	}
	parent, placed := load.parents[depth-1]
	if !placed || depth > maxLoadDepth || name == "" {
		return ""
	}
	old := cmp.Or(s.regions.named(name), &region{Allowed: strings.Contains(marks, "F")})
	if r := load.put(name, parent, old.ID); r != nil {
		r.Allowed, load.parents[depth] = old.Allowed, r.ID
	}
	return ""
}
