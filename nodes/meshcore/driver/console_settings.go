package driver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// consoleSettings returns what a fixture says of a repeater, room or sensor, in the order in which it is applied.
func consoleSettings(spec *nodes.Spec) []setting {
	list := make([]setting, 0, 12)
	add := func(name, undo string, lines ...string) {
		s := setting{Name: name, Value: []byte(lines[0])}
		for _, line := range lines {
			s.commands = append(s.commands, []byte(line))
		}
		if undo != "" {
			s.Undo = []byte(undo)
		}
		list = append(list, s)
	}
	add("radio", "", "set radio "+radioWords(radioOf(spec.Node)))
	add("name", "", "set name "+wire.AirName(spec.GetName()))
	if spec.Lat != nil && spec.Lon != nil {
		add("lat", "set lat 0", fmt.Sprintf("set lat %.6f", spec.GetLat()))
		add("lon", "set lon 0", fmt.Sprintf("set lon %.6f", spec.GetLon()))
	}
	edition, savesRegions := regionsEdition(spec.Node), spec.GetRole() != pb.Role_ROLE_SENSOR
	if savesRegions { // a sensor cannot use them either
		for _, name := range wire.RegionsOf(spec.Node) {
			add("region "+name+edition, "region remove "+name, "region put "+name, "region allowf "+name, saveRegions)
		}
		if scope := wire.ScopeName(spec.GetScope()); scope != "" {
			add("scope"+edition, "region default <null>", "region default "+scope)
		}
	}
	if spec.FloodMaxAdvert != nil {
		usual := usualFloodAdverts
		if spec.GetRole() == pb.Role_ROLE_SENSOR {
			usual = 0
		}
		const set = "set flood.max.advert "
		add("flood.max.advert", fmt.Sprint(set, usual), fmt.Sprint(set, spec.GetFloodMaxAdvert()))
	}
	// Saving a setting turns the adverts of a new node off, but leaves the timer of its first one running.
	add("advert.interval", "", "set advert.interval 0")
	add("tx", "", fmt.Sprint("set tx ", powerOf(spec.Node)))
	if password := spec.GetAdminPassword(); password != "" {
		add("password", "password password", "password "+password)
	}
	if password := spec.GetGuestPassword(); password != "" {
		add("guest.password", "set guest.password ", "set guest.password "+password)
	}
	own := spec.GetCommands()
	if edition != "" && savesRegions {
		own = append(slices.Clip(own), saveRegions) // since they are not typed again after a restart
	}
	for _, line := range own {
		line, _ = oneLine(line, spec.GetRole())
		if !needsAir(line) && !restarts(line) {
			s := ownLine(line, undoOf(line))
			if aboutRegions(line) {
				s.Name += edition
			}
			list = append(list, s)
		}
	}
	return list
}

// openingLines returns the fixture's own lines that wait until the node is on the air.
func openingLines(spec *nodes.Spec) []string {
	return slices.DeleteFunc(slices.Clone(spec.GetCommands()), func(line string) bool { return !needsAir(line) })
}

// radioWords returns the radio's settings as a console writes them.
func radioWords(r rf.Radio) string {
	return fmt.Sprintf("%g,%g,%d,%d", r.Freq.MHz(), r.Bandwidth.KHz(), r.SF, r.CR)
}

// undoOf returns the lines that take back one of a fixture's own, or nil. For `set`, the node is asked.
func undoOf(line string) []byte {
	given := strings.Fields(bare(line))
	words := slices.Concat(given, []string{"", ""})
	switch words[0] {
	case "region":
		if lines := regionUndo(words[1], given[min(2, len(given)):]); lines != nil {
			return []byte(strings.Join(lines, "\r"))
		}
	case "powersaving":
		if words[1] != "" {
			return []byte("powersaving off")
		}
	case "setperm":
		return []byte("setperm " + words[1] + " 0")
	case "password":
		return []byte("password password")
	}
	return nil
}

// subject returns what a line sets: `set tx` for `set tx 14`.
func subject(line string) string {
	words := strings.Fields(bare(line))
	if len(words) > 1 && words[0] == "set" {
		return "set " + words[1]
	}
	return cmp.Or(append(words, "")...)
}

// bare returns a line as the firmware reads it: without leading spaces, or the tag that an app may put first.
func bare(line string) string {
	line = strings.TrimLeft(line, " ")
	if len(line) > 4 && line[2] == '|' {
		return line[3:]
	}
	return line
}

func startsWith(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// restarts reports whether the firmware takes a line as an order to restart.
func restarts(line string) bool { return startsWith(bare(line), "reboot", "clkreboot") }

// leavesNoReply reports whether a board never returns from a line. A native build does, and may then
// print whatever was in its memory, which differs from run to run.
func leavesNoReply(line string) bool {
	return restarts(line) || startsWith(bare(line), "poweroff", "shutdown")
}

// needsAir reports whether a line does something once, and is no setting.
func needsAir(line string) bool {
	return startsWith(bare(line), "advert", "discover.neighbors", "room.post", "tempradio ", "time ", "log ")
}

// accepted reports whether a reply is one by which the firmware takes a setting.
func accepted(reply string) bool {
	return startsWith(reply, "OK", "(OK", "password now", "default scope is now")
}

// refusal reports whether a reply is one by which the firmware turns a line down.
func refusal(reply string) bool {
	return startsWith(strings.ToLower(strings.TrimPrefix(reply, "(")), "err", "unknown", "??", "can't")
}
