package compare

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// gap is a reason why some settings do not do on the bench what they do on a radio.
type gap struct {
	// settings has their names, or with a dot at the end the start of some.
	settings []string
	// check is the one in which a build shows the gap. Without one, every node has it.
	check string
	why   string
}

var gaps = []gap{
	{[]string{"rxdelay", "int.thresh"}, "sees_signal", "it cannot see how strong a signal is; use --firmware builtin"},
	{[]string{"rxdelay", "neighbor.remove"}, "limits_numbers", "its min() gives nonsense; use --firmware builtin"},
	{[]string{"cad", "int.thresh"}, "listen_before_talk", "it never finds the channel busy; use --firmware builtin"},
	{[]string{"cad", "int.thresh"}, "no_phantom_packets", "it is never told of a busy channel; use --firmware builtin"},
	{[]string{"int.thresh"}, "measures_channel", "its radio finds all packets equally strong while they are on the air"},
	{[]string{"radio.rxgain", "radio.fem."}, "", "the radio model has no amplifiers; change noise_figure_db"},
	{[]string{"agc.reset.interval"}, "", "a simulated receiver never goes deaf"},
	{[]string{"powersaving"}, "", "the bench does not model the current that a node draws"},
	{[]string{"extra.sf"}, "", "a simulated radio hears one spreading factor"},
	{[]string{"bridge.", "lora.ignore_mqtt", "lora.config_ok_to_mqtt"}, "", "the bench has no bridges and no MQTT"},
	{[]string{"gps", "position.gps_mode"}, "", "a simulated node has no GPS"},
}

// concerns reports whether a console line sets one of the gap's settings.
func (g gap) concerns(line string) bool {
	name, _ := nameAndValue(line)
	return slices.ContainsFunc(g.settings, func(s string) bool {
		return name == s || strings.HasSuffix(s, ".") && strings.HasPrefix(name, s)
	})
}

// turnsOff reports whether a line turns its feature off, which every node can honour.
func turnsOff(line string) bool {
	name, value := nameAndValue(line)
	number, err := strconv.ParseFloat(value, 64)
	return !strings.HasPrefix(name, "radio.") && (value == "off" || value == "false" || err == nil && number == 0)
}

// use is a line that is typed at a node.
type use struct{ node, line string }

// uses returns the lines of an arm that a gap concerns, from its settings and from its fixture.
func (t *trial) uses(g gap) (all []use) {
	f := t.spec.GetDefinition()
	for _, n := range f.GetNodes() {
		for _, line := range n.GetCommands() {
			all = append(all, use{n.GetName(), line})
		}
	}
	for _, traffic := range f.GetTraffic() {
		all = append(all, use{traffic.GetFrom(), traffic.GetCommand()})
	}
	return slices.DeleteFunc(all, func(u use) bool { return !g.concerns(u.line) })
}

// unhonoured says which of some lines a node cannot honour, and why, or returns "".
func (t *trial) unhonoured(g gap, uses []use) string {
	byName := map[string]*pb.NodeState{}
	for _, n := range t.after {
		byName[n.GetName()] = n
	}
	for _, u := range uses {
		switch n := byName[u.node]; {
		case turnsOff(u.line):
		case g.check == "":
			return fmt.Sprintf("`%s` does nothing here: %s.", u.line, g.why)
		case t.shows(n, g.check):
			return fmt.Sprintf("Firmware %s cannot honour `%s` (check %s): %s.", n.GetFirmware(), u.line, g.check, g.why)
		}
	}
	return ""
}

// shows reports whether a node's build fails a check, or has its note.
func (t *trial) shows(n *pb.NodeState, check string) bool {
	found := func(c *pb.BuildCheck) bool { return c.GetName() == check && (!c.GetPassed() || c.GetNote()) }
	return slices.ContainsFunc(t.builds, func(b *pb.Build) bool {
		return b.GetLabel() == n.GetFirmware() && b.GetRole() == n.GetRole() && slices.ContainsFunc(b.GetChecks(), found)
	})
}

// settingGaps returns the gaps that the arms' lines meet. If the arms differ in such a line, it is the
// question itself that cannot be answered.
func settingGaps(a, b *trial) (caveats []caveat) {
	for _, g := range gaps {
		usesA, usesB := a.uses(g), b.uses(g)
		for _, text := range []string{a.unhonoured(g, usesA), b.unhonoured(g, usesB)} {
			if text != "" {
				caveats = append(caveats, caveat{text: text, withholds: !slices.Equal(usesA, usesB)})
			}
		}
	}
	return caveats
}

// buildFaults returns the faults of an arm's builds that the bench cannot make up for.
func (t *trial) buildFaults() (caveats []caveat) {
	for _, build := range t.builds {
		for _, c := range build.GetChecks() {
			// No app comes, so no one misses a list of contacts.
			if !c.GetPassed() && c.GetEffect() != "" && c.GetName() != "lists_contacts" {
				text := fmt.Sprintf("Firmware %s has %s; see `meshctl firmware check`.", build.GetLabel(), c.GetEffect())
				caveats = append(caveats, caveat{text: text})
			}
		}
	}
	return caveats
}

// modelGaps returns what limits a comparison across kinds of node.
func modelGaps(a, b *trial) []caveat {
	modelled := func(t *trial) bool {
		return slices.ContainsFunc(t.after, func(n *pb.NodeState) bool { return n.GetTraits().GetModelled() })
	}
	isImage := func(build *pb.Build) bool { return build.GetBoard() != "" }
	switch {
	case modelled(a) == modelled(b):
		return nil
	case slices.ContainsFunc(slices.Concat(a.builds, b.builds), isImage):
		return []caveat{{text: "One arm has built-in nodes. They model one version of the firmware, and take no time " +
			"to compute or to save, where a board does."}}
	}
	return []caveat{{text: "One arm has built-in nodes, whose figures may be 5% off those of a sound build."}}
}
