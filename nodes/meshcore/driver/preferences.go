package driver

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

// preferences are the settings of a companion that share a frame with others, so that they are read before one is set.
type preferences struct {
	self wire.SelfInfo
	// autoAdd has overwriteOldest, and a bit for each type of node.
	autoAdd byte
	// hopLimit is one more than the most hops of an advert that adds a contact, or 0 for any.
	hopLimit byte
}

const (
	// onlyListedTypes is the bit of SelfInfo.ManualAdd without which every type of node is added.
	onlyListedTypes = 1
	overwriteOldest = 1
)

// addable has the roles in the order of their bits in autoAdd, which follow overwriteOldest.
var addable = []string{"companion", "repeater", "room", "sensor"}

// preference is one of them, as the console has it.
type preference struct {
	name, values, help string
	// factory is the value on blank flash.
	factory string
	get     func(p *preferences) string
	// set reports whether it knows the value.
	set func(p *preferences, value string) bool
}

var allPreferences = []preference{
	{"multi.acks", "0|1", "send one more ACK for a direct message, on a known path", "0", getMultiAcks, setMultiAcks},
	{"autoadd", "all|none|ROLE,...", "choose whose adverts add a contact", "all", getAutoAdd, setAutoAdd},
	{"autoadd.hops", "any|0-63", "add contacts only from so many repeaters away", "any", getAddHops, setAddHops},
	{"autoadd.overwrite", "on|off", "in a full table, replace the stalest that is no favourite", "off", getOverwrite, setOverwrite},
}

func getMultiAcks(p *preferences) string { return fmt.Sprint(p.self.MultiAcks) }

func setMultiAcks(p *preferences, value string) bool {
	extra := slices.Index([]string{"0", "1"}, value)
	p.self.MultiAcks = byte(extra)
	return extra >= 0
}

func getAutoAdd(p *preferences) string {
	if p.self.ManualAdd&onlyListedTypes == 0 {
		return "all"
	}
	var roles []string
	for i, role := range addable {
		if p.autoAdd&(2<<i) != 0 {
			roles = append(roles, role)
		}
	}
	if roles == nil {
		return "none"
	}
	return strings.Join(roles, ",")
}

func setAutoAdd(p *preferences, value string) bool {
	p.autoAdd &= overwriteOldest
	if value == "all" {
		p.self.ManualAdd &^= onlyListedTypes
		return true
	}
	p.self.ManualAdd |= onlyListedTypes
	if value == "none" {
		return true
	}
	for role := range strings.SplitSeq(value, ",") {
		i := slices.Index(addable, strings.TrimSpace(role))
		if i < 0 {
			return false
		}
		p.autoAdd |= 2 << i
	}
	return true
}

func getAddHops(p *preferences) string {
	if p.hopLimit == 0 {
		return "any"
	}
	return fmt.Sprint(p.hopLimit - 1)
}

func setAddHops(p *preferences, value string) bool {
	if value == "any" {
		p.hopLimit = 0
		return true
	}
	hops, err := strconv.Atoi(value)
	p.hopLimit = byte(hops + 1)
	return err == nil && hops >= 0 && hops < maxHops
}

func getOverwrite(p *preferences) string {
	if p.autoAdd&overwriteOldest != 0 {
		return "on"
	}
	return "off"
}

func setOverwrite(p *preferences, value string) bool {
	p.autoAdd &^= overwriteOldest
	if value == "on" {
		p.autoAdd |= overwriteOldest
	}
	return value == "on" || value == "off"
}

var readPreferences = [][]byte{appStart, wire.CmdGetAutoAddConfig.Frame()}

// parsePreferences takes the replies to readPreferences. Firmware that refuses the second has the factory's values.
func parsePreferences(replies [][]byte) (p preferences) {
	p.self, _ = wire.ParseSelfInfo(replies[0])
	if is(replies[1], wire.RespAutoAddConfig) {
		r := wire.NewReader(replies[1][1:])
		p.autoAdd, p.hopLimit = r.U8(), r.U8()
	}
	return p
}

// changeTo returns the commands that set what differs, and then read everything back.
func (p preferences) changeTo(want preferences) (commands [][]byte) {
	if s := want.self; s != p.self {
		fields := []byte{s.ManualAdd, s.TelemetryModes, s.LocationPolicy, s.MultiAcks}
		commands = append(commands, wire.CmdSetOtherParams.Frame(fields))
	}
	if want.hopLimit != p.hopLimit {
		commands = append(commands, wire.CmdSetAutoAddConfig.Frame([]byte{want.autoAdd, want.hopLimit}))
	} else if want.autoAdd != p.autoAdd { // some builds spoil any limit that they are sent
		commands = append(commands, wire.CmdSetAutoAddConfig.Frame([]byte{want.autoAdd}))
	}
	return append(commands, readPreferences...)
}

// confirm takes the replies to changeTo's commands, and returns an error unless the node now has these preferences.
func (p preferences) confirm(replies [][]byte) error {
	got := parsePreferences(replies[len(replies)-len(readPreferences):])
	for _, pref := range allPreferences {
		if have, want := pref.get(&got), pref.get(&p); have != want {
			return apierr.Unsupported.Errorf("its firmware cannot keep `set %s %s`, and reads back %s; "+
				"see `meshctl firmware check`, or use a built-in node", pref.name, want, have)
		}
	}
	return nil
}

// commands returns the console's `get` and `set` for it.
func (pref preference) commands() []command {
	return []command{
		{name: "set " + pref.name, arguments: pref.values, help: pref.help, run: pref.typeSet, check: pref.check},
		{name: "get " + pref.name, help: "show that setting", run: pref.typeGet},
	}
}

func (pref preference) check(value string) error {
	if pref.set(&preferences{}, strings.TrimSpace(value)) {
		return nil
	}
	values := strings.Replace(pref.values, "ROLE,...", "some of "+strings.Join(addable, ","), 1)
	return fmt.Errorf("%s is %s, not %q", pref.name, strings.ReplaceAll(values, "|", " or "), value)
}

func (pref preference) typeGet(c *companion, call *call, _ string) {
	c.submit(&request{exchange: ask(readPreferences...), call: call, done: func(replies [][]byte) {
		call.answer("> " + pref.get(new(parsePreferences(replies))))
	}})
}

func (pref preference) typeSet(c *companion, call *call, value string) {
	c.submit(&request{exchange: ask(readPreferences...), call: call, done: func(replies [][]byte) {
		have := parsePreferences(replies)
		want := have
		pref.set(&want, strings.TrimSpace(value))
		c.submitNext(&request{exchange: ask(have.changeTo(want)...), call: call, done: func(replies [][]byte) {
			if err := want.confirm(replies); err != nil {
				call.fail(fmt.Errorf("%s: %w", c.spec.GetName(), err))
			} else {
				call.answer("OK")
			}
		}})
	}})
}

// setsPreference reports whether a line of the fixture's is one that applyPreferences applies.
func setsPreference(line string) bool {
	return slices.ContainsFunc(allPreferences, func(pref preference) bool { return subject(line) == "set "+pref.name })
}

// applyPreferences applies those that have changed in the fixture, and takes back those that it no longer has.
// It comes before the wanted settings are noted as applied.
func (s *companionSetup) applyPreferences(wanted []setting, changed []*setting) error {
	values := map[string]string{}
	for _, pref := range allPreferences {
		sets := func(line setting) bool { return line.own() && line.Topic() == pref.name }
		if slices.ContainsFunc(s.kept.Settings, sets) && !slices.ContainsFunc(wanted, sets) {
			values[pref.name] = pref.factory
		}
		for _, line := range changed {
			if sets(*line) {
				_, values[pref.name], _ = findCommand(string(line.Value)) // Check has passed
			}
		}
	}
	if len(values) == 0 {
		return nil
	}
	replies, err := s.ask(readPreferences...)
	if err != nil {
		return err
	}
	have := parsePreferences(replies)
	want := have
	for _, pref := range allPreferences {
		if value, ok := values[pref.name]; ok {
			pref.set(&want, strings.TrimSpace(value))
		}
	}
	if replies, err = s.ask(have.changeTo(want)...); err != nil {
		return err
	}
	return want.confirm(replies)
}
