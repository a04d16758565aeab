package driver

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

// command is a line that the bench understands for a companion, which has no console of its own.
type command struct {
	name, arguments, help string
	run                   func(c *companion, call *call, arguments string)
	// check refuses arguments that no node would take, before run. It may be nil.
	check func(arguments string) error
}

func commands() []command {
	list := []command{
		{"advert", "", "send an advert to the nodes in range", advert(0), nil},
		{"floodadv", "", "flood an advert", advert(1), nil},
		{"public", "TEXT", "send on the first channel", (*companion).typePublic, nil},
		{"chan", "CHANNEL TEXT", "send on a channel, by slot or name", (*companion).typeChannel, nil},
		{"msg", "NAME TEXT", "send a direct message, or post to a room", (*companion).typeMessage, nil},
		{"login", "NAME [PASSWORD]", "log in to a repeater, room or sensor", (*companion).typeLogin, nil},
		{"req_status", "NAME", "ask a node for its status, once logged in", (*companion).typeStatus, nil},
		{"cmd", "NAME LINE", "run a line on a node's console, once logged in as admin", (*companion).typeRemote, nil},
		{"scope", "REGION", "send floods to a region, or with * to none", (*companion).typeScope, nil},
		{"join", "CHANNEL [KEY]", "add a channel", (*companion).typeJoin, checkJoin},
		{"leave", "CHANNEL", "remove a channel, by slot or name", (*companion).typeLeave, nil},
		{"contacts", "", "list the contacts", (*companion).typeContacts, nil},
		{"channels", "", "list the channels", (*companion).typeChannels, nil},
		{"clock", "", "show the clock", (*companion).typeClock, nil},
		{"ver", "", "show the firmware's version", (*companion).typeVersion, nil},
		{"get name", "", "show the name on the air", get(func(s wire.SelfInfo) any { return s.Name }), nil},
		{"get radio", "", "show MHz, kHz, spreading factor and coding rate", get(radioSetting), nil},
		{"get tx", "", "show the power in dBm", get(func(s wire.SelfInfo) any { return s.Power }), nil},
		{"get public.key", "", "show the public key", get(keySetting), nil},
		{"set radio", "MHZ,KHZ,SF,CR", "tune the radio at once", (*companion).typeRadio, parses(parseRadio)},
		{"set tx", "DBM", "set the power", (*companion).typePower, parses(parseCompanionPower)},
		{"set path.hash.mode", "0-2", "send floods with path hashes of 1, 2 or 3 bytes", (*companion).typePathMode, nil},
	}
	for _, pref := range allPreferences {
		list = append(list, pref.commands()...)
	}
	return append(list,
		command{"reboot", "", "restart the node", (*companion).typeReboot, nil},
		command{"help", "", "list these commands", (*companion).typeHelp, nil})
}

func parses[T any](parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		_, err := parse(text)
		return err
	}
}

func (c command) usage() string { return strings.TrimSpace(c.name + " " + c.arguments) }

// findCommand returns the command of a line, and its arguments.
func findCommand(line string) (command, string, error) {
	line = strings.TrimLeft(line, " ")
	var names []string
	for _, c := range commands() {
		names = append(names, c.name)
		rest, ok := strings.CutPrefix(line, c.name)
		if !ok || rest != "" && rest[0] != ' ' {
			continue
		}
		rest = strings.TrimLeft(rest, " ")
		if (rest == "") != (c.arguments == "") {
			return c, "", apierr.Invalid.Errorf("%q does not fit `%s`", line, c.usage())
		}
		if c.check == nil {
			return c, rest, nil
		}
		if err := c.check(rest); err != nil {
			return c, "", apierr.Invalid.Errorf("%w", err)
		}
		return c, rest, nil
	}
	return command{}, "", apierr.Invalid.Errorf(
		"a companion has no command %q (`help` lists them)%s",
		line,
		apierr.Suggest(subject(line), slices.Values(names)),
	)
}

func (c *companion) Type(line string, timeout time.Duration, done func(string, error)) {
	line, err := oneLine(line, c.spec.GetRole())
	if err != nil {
		done("", err)
		return
	}
	if command, arguments, err := findCommand(line); err != nil {
		done("", err)
	} else if call := c.begin(timeout, done); call != nil {
		command.run(c, call, arguments)
	}
}

// splitName takes a name from the front of some arguments: the one in quotes, or the longest run of
// words that is known, or else one word.
func splitName(arguments string, known func(string) bool) (name, rest string) {
	if quoted, ok := strings.CutPrefix(arguments, `"`); ok {
		if name, rest, ok := strings.Cut(quoted+" ", `" `); ok {
			return name, strings.TrimSuffix(rest, " ")
		}
	}
	for end := len(arguments); end > 0; end = strings.LastIndexByte(arguments[:end], ' ') {
		if known(arguments[:end]) {
			return arguments[:end], strings.TrimPrefix(arguments[end:], " ")
		}
	}
	name, rest, _ = strings.Cut(arguments, " ")
	return name, rest
}

func (c *companion) knows(name string) bool {
	return c.mesh.named(name) != nil ||
		slices.ContainsFunc(c.strangers, func(s wire.Contact) bool { return s.Name == name })
}

func advert(flood byte) func(*companion, *call, string) {
	return func(c *companion, call *call, _ string) {
		c.command(call, wire.CmdSendSelfAdvert.Frame([]byte{flood}), func([]byte) { call.answer("OK") })
	}
}

func (c *companion) typePublic(call *call, text string) { c.typeSend(call, nodes.Outgoing{Text: text}) }

func (c *companion) typeChannel(call *call, arguments string) {
	c.withChannels(call, func() {
		channel, text := splitName(arguments, func(name string) bool {
			_, err := c.findChannel(name)
			return err == nil
		})
		c.typeSend(call, nodes.Outgoing{Channel: channel, Text: text})
	})
}

func (c *companion) typeMessage(call *call, arguments string) {
	name, text := splitName(arguments, c.knows)
	if name == "" {
		call.fail(apierr.Invalid.Errorf("`msg NAME TEXT` needs a name"))
		return
	}
	c.typeSend(call, nodes.Outgoing{To: name, Text: text})
}

func (c *companion) typeSend(call *call, m nodes.Outgoing) {
	c.send(call, m, func(string) { call.answer("OK") })
}

func (c *companion) typeScope(call *call, name string) {
	name = wire.ScopeName(strings.TrimSpace(name))
	if err := checkRegion(name); err != nil {
		call.fail(apierr.Invalid.Errorf("%w", err))
		return
	}
	c.command(call, scopeCommand(name), func([]byte) { call.answer("OK") })
}

func (c *companion) typePathMode(call *call, text string) {
	mode := slices.Index([]string{"0", "1", "2"}, strings.TrimSpace(text))
	if mode < 0 {
		call.fail(apierr.Invalid.Errorf("path.hash.mode is 0, 1 or 2, not %q", text))
		return
	}
	c.command(call, wire.CmdSetPathHashMode.Frame([]byte{0, byte(mode)}), func([]byte) { call.answer("OK") })
}

func (c *companion) typeContacts(call *call, _ string) {
	c.submit(&request{exchange: ask(getContacts), call: call, done: func(replies [][]byte) {
		var lines []string
		for _, contact := range contactsIn(replies) {
			way := "flood"
			if contact.PathLen != wire.NoPath {
				way = fmt.Sprint(contact.PathLen&63, " hops")
			}
			lines = append(lines, fmt.Sprintf("%.12s  %-9v  %-7s  %s", contact.Key, contact.Type, way, c.nameOf(contact.Key[:])))
		}
		call.answer(strings.Join(lines, "\n"))
	}})
}

func (c *companion) typeClock(call *call, _ string) {
	c.command(call, getTime, func(reply []byte) {
		call.answer(time.Unix(int64(wire.NewReader(reply[1:]).U32()), 0).UTC().Format(time.RFC3339))
	})
}

// typeVersion does not ask again, since the query would set the protocol version.
func (c *companion) typeVersion(call *call, _ string) {
	call.answer(fmt.Sprintf("%s (Build: %s)", c.version, wire.Readable(c.device.BuildDate)))
}

func get(field func(wire.SelfInfo) any) func(*companion, *call, string) {
	return func(c *companion, call *call, _ string) {
		c.command(call, appStart, func(reply []byte) {
			info, _ := wire.ParseSelfInfo(reply)
			call.answer(wire.Readable(fmt.Sprint("> ", field(info))))
		})
	}
}

func keySetting(s wire.SelfInfo) any   { return strings.ToUpper(s.Key.String()) }
func radioSetting(s wire.SelfInfo) any { return radioWords(s.Radio.Radio()) }

func (c *companion) typeReboot(call *call, _ string) {
	c.submit(&request{exchange: ask(rebootCommand), call: call, done: func([][]byte) { call.answer("") }})
}

func (c *companion) typeHelp(call *call, _ string) {
	var lines []string
	for _, command := range commands() {
		lines = append(lines, fmt.Sprintf("%-29s %s", command.usage(), command.help))
	}
	call.answer(strings.Join(lines, "\n"))
}
