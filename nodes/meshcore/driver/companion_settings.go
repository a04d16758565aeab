package driver

import (
	"slices"

	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// settings returns what the fixture says of the companion, in the order in which it is applied.
func (s *companionSetup) settings() ([]setting, error) {
	var list []setting
	add := func(name string, command, undo []byte) {
		list = append(list, setting{Name: name, Value: command, Undo: undo, commands: [][]byte{command}})
	}
	add("name", wire.CmdSetAdvertName.Frame([]byte(wire.AirName(s.spec.GetName()))), nil)
	if s.placed() {
		position := wire.PositionOf(s.spec.GetLat(), s.spec.GetLon())
		add("position", position.Append(wire.CmdSetAdvertLatLon.Frame()), wire.CmdSetAdvertLatLon.Frame(make([]byte, 8)))
	}
	if scope := wire.ScopeName(s.spec.GetScope()); scope != "" {
		add("scope", scopeCommand(scope), scopeCommand(""))
	}
	add("radio", tuneCommand(wire.ParamsOf(radioOf(s.spec.Node)), 0), nil)
	add("tx", wire.CmdSetRadioTXPower.Frame([]byte{byte(powerOf(s.spec.Node))}), nil)
	channels, err := s.placeChannels()
	if err != nil {
		return nil, err
	}
	for _, channel := range channels {
		const code = byte(wire.CmdSetChannel)
		add("channel "+channel.Name, channel.Encode(code), wire.Channel{Slot: channel.Slot}.Encode(code))
	}
	for _, line := range s.spec.GetCommands() {
		// The effect of these is saved. Unless they set a preference, they are typed at time zero as the others are.
		switch subject(line) {
		case "scope":
			list = append(list, ownLine(line, scopeCommand("")))
		case "set path.hash.mode":
			list = append(list, ownLine(line, wire.CmdSetPathHashMode.Frame([]byte{0, 0})))
		case "set radio", "set tx": // which the fields take back
			list = append(list, ownLine(line, nil))
		default:
			if setsPreference(line) {
				list = append(list, ownLine(line, nil))
			}
		}
	}
	return s.appendContacts(list)
}

func scopeCommand(name string) []byte {
	return wire.Scope{Name: name, Key: wire.RegionKeyOf(name)}.Encode(byte(wire.CmdSetDefaultFloodScope))
}

// placeChannels gives the fixture's channels their slots, in order. On kept flash they pass over the app's slots:
// those that it has filled, and those from which it has taken a channel that the fixture still has.
func (s *companionSetup) placeChannels() ([]wire.Channel, error) {
	channels, err := channelsOf(s.spec.Node)
	if err != nil {
		return nil, err
	}
	channels = channels[1:]
	if s.blank() {
		return channels, nil
	}
	if err := s.readChannels(); err != nil {
		return nil, err
	}
	taken := [256]bool{0: true}
	for _, channel := range s.channels {
		taken[channel.Slot] = true
	}
	var given []wire.Channel
	for _, old := range s.kept.Settings {
		if channel, ok := wire.ParseChannel(old.Value); ok && is(old.Undo, wire.CmdSetChannel) {
			given = append(given, channel)
		}
	}
	alike := func(a, b wire.Channel) bool { return a.Name == b.Name && a.Key == b.Key }
	if slices.EqualFunc(given, channels, alike) {
		return given, nil
	}
	for i := range channels {
		channels[i].Slot = 0
	}
	for _, old := range given {
		i := slices.IndexFunc(channels, func(c wire.Channel) bool { return c.Slot == 0 && alike(c, old) })
		switch {
		case slices.Contains(s.channels, old):
			taken[old.Slot] = false
		case i >= 0:
			channels[i].Slot, taken[old.Slot] = old.Slot, true
		default: // what the app has put in its place must not be cleared
			named := func(c setting) bool { return c.Name == "channel "+old.Name }
			s.kept.Settings = slices.DeleteFunc(s.kept.Settings, named)
		}
	}
	for i := range channels {
		if channels[i].Slot == 0 {
			slot := slices.Index(taken[:], false)
			channels[i].Slot, taken[slot] = byte(slot), true
		}
	}
	return channels, nil
}

// blank reports whether this is the first start on this flash.
func (s *companionSetup) blank() bool { return s.boot.Provision && s.boot.Kept == nil }
