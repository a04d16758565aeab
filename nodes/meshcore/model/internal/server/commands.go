package server

import (
	"fmt"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/core"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// NotModelled is the reply to a command of the firmware whose effect a built-in node does not have.
const NotModelled = "Error: not modelled by meshbench's built-in nodes"

// command is a line of a table. The first that matches is run, and as a rule a line matches if it starts with the name.
type command struct {
	name  string
	flags flags
	run   func(*server, input) string
}

type flags byte

const (
	// word: a space or the end must follow the name. exact: the end must.
	word flags = 1 << iota
	exact
	// local: only from the UART.
	local
	onlyRepeater
	onlyRoom
	onlySensor
)

var roleFlags = [...]flags{mc.NodeRepeater: onlyRepeater, mc.NodeRoom: onlyRoom, mc.NodeSensor: onlySensor}

// input is what a command is given.
type input struct {
	// args is the line after the command's name.
	args string
	// stamp is the time at which an admin sent it, or zero from the UART.
	stamp uint32
}

func (c *command) matches(line string, kind mc.NodeType, remote bool) bool {
	args, starts := strings.CutPrefix(line, c.name)
	role := c.flags & (onlyRepeater | onlyRoom | onlySensor)
	switch {
	case !starts, role != 0 && role != roleFlags[kind], c.flags&local != 0 && remote:
		return false
	case args == "":
		return true
	}
	return c.flags&exact == 0 && (c.flags&word == 0 || args[0] == ' ')
}

func (s *server) dispatch(table []command, line string, stamp uint32) (reply string, known bool) {
	for i := range table {
		if c := &table[i]; c.matches(line, s.kind, stamp != 0) {
			return c.run(s, input{line[len(c.name):], stamp}), true
		}
	}
	return "", false
}

// says is a command that only replies.
func says(reply string) func(*server, input) string {
	return func(*server, input) string { return reply }
}

// does is a command without arguments whose reply is always the same.
func does(action func(*server), reply string) func(*server, input) string {
	return func(s *server, _ input) string {
		action(s)
		return reply
	}
}

const commandAdvertDelay core.Millis = 1500

var commands = []command{
	{"set ", 0, (*server).set},
	{"get acl", exact | local, (*server).printClients},
	{"get ", 0, (*server).get},
	{"region", 0, (*server).region},
	{"setperm ", 0, (*server).setPermissions},
	{"password ", 0, (*server).setPassword},

	{"time ", 0, (*server).setTime},
	{"clock sync", 0, (*server).syncClock},
	{"clock", 0, func(s *server, _ input) string { return s.clockText() }},

	{
		"advert.zerohop",
		word,
		does(func(s *server) { s.advertise(core.ZeroHop, commandAdvertDelay) }, "OK - zerohop advert sent"),
	},
	{"advert", 0, does(func(s *server) { s.advertise(s.flood(), commandAdvertDelay) }, "OK - Advert sent")},
	{"neighbors", 0, (*server).listNeighbours},
	{"neighbor.remove ", 0, (*server).removeNeighbours},
	{"discover.neighbors", onlyRepeater, (*server).discoverNeighbours},
	{"tempradio ", 0, (*server).tryRadio},
	{"room.post", onlyRoom, (*server).postAsRoom},

	{"ver", 0, says(core.Version + " (Build: " + core.BuildDate + ")")},
	{"board", 0, says(core.Board)},
	{"stats-core", word | local, (*server).coreStats},
	{"stats-radio", word | local, (*server).radioStats},
	{"stats-packets", word | local, (*server).packetStats},
	{"clear stats", 0, does((*server).clearStats, "(OK - stats reset)")},
	{"log start", 0, does((*server).startLog, "   logging on")},
	{"log stop", 0, does(func(s *server) { s.Tap = nil }, "   logging off")},
	{"log erase", 0, does(func(s *server) { logFile.Save(s.Node, nil) }, "   log erased")},
	{"log", local, does((*server).printLog, "   EOF")},

	{"reboot", 0, does(func(s *server) { s.Reboot(0) }, "")},
	{"clkreboot", 0, does(func(s *server) { s.Reboot(0) }, "")}, // the clock has no battery, so any restart resets it
	{"poweroff", 0, does(func(s *server) { s.PowerOff() }, "")},
	{"shutdown", 0, does(func(s *server) { s.PowerOff() }, "")},
	{"erase", exact | local, does(func(s *server) { s.Erase() }, "File system erase: OK")},
	// Between packets the processor sleeps, which nothing outside it can tell.
	{"powersaving on", 0, does(func(s *server) { s.setPowerSaving(true) }, "on - Immediate effect")},
	{"powersaving off", 0, does(func(s *server) { s.setPowerSaving(false) }, "off")},
	{"powersaving", 0, func(s *server, _ input) string { return onOff(s.prefs.PowerSaving) }},

	// The board has no sensor with settings, and no pins.
	{"sensor get ", 0, says("null")},
	{"sensor set ", 0, says("can't find custom var")},
	{"sensor list", 0, says("no custom var")},
	{"io", onlySensor, says("0")},
	{"magic", exact | onlySensor, says("**Magic now done**")},

	{"start ota", 0, says(NotModelled)},
	{"gps", 0, says(NotModelled)},
}

// Commands returns the start of every line that a role knows, for the test of what the comparison with firmware covers.
func Commands(kind mc.NodeType) (lines []string) {
	for _, table := range []struct {
		prefix   string
		commands []command
	}{{"", commands}, {"get ", getters}, {"set ", setters}} {
		for _, c := range table.commands {
			if c.matches(c.name, kind, false) {
				lines = append(lines, table.prefix+c.name)
			}
		}
	}
	for _, c := range regionCommands {
		lines = append(lines, "region "+c.name+strings.Repeat(" ", c.least))
	}
	return lines
}

func (s *server) setPassword(in input) string {
	s.prefs.Password = cut(in.args, mc.MaxPassword)
	s.save()
	return "password now: " + s.prefs.Password
}

func (s *server) setPowerSaving(on bool) {
	s.prefs.PowerSaving = on
	s.save()
}

func (s *server) date() time.Time { return time.Unix(int64(s.Date()), 0).UTC() }

func (s *server) clockText() string { return s.date().Format("15:04 - 2/1/2006 UTC") }

func (s *server) moveClock(date uint32) string {
	s.SetDate(date)
	s.RunSoon() // a sensor reads by the clock
	return "OK - clock set: " + s.clockText()
}

func (s *server) setTime(in input) string {
	if date := digits(in.args); date > s.Date() {
		return s.moveClock(date)
	}
	return "(ERR: clock cannot go backwards)"
}

// syncClock takes the time from the stamp of the admin's packet.
func (s *server) syncClock(in input) string {
	if in.stamp > s.Date() {
		return s.moveClock(in.stamp + 1)
	}
	return "ERR: clock cannot go backwards"
}

// parseRadio reads FREQ,BANDWIDTH,SF,CR and one more number.
func parseRadio(args string) (core.Radio, int32) {
	var f [5]string
	copy(f[:], strings.Split(args, ","))
	return core.Radio{
		FreqMHz: float32(atof(f[0])), BandwidthKHz: float32(atof(f[1])), SF: byte(atoi(f[2])), CR: byte(atoi(f[3])),
	}, atoi(f[4])
}

// tryRadio waits a little before it retunes, so that its reply can go out first.
func (s *server) tryRadio(in input) string {
	const grace = 2 * core.Second
	radio, minutes := parseRadio(in.args)
	if !radio.Valid() || minutes <= 0 {
		return "Error, invalid params"
	}
	s.trial = &radioTrial{radio: radio}
	s.Start(&s.trial.start, grace)
	s.Start(&s.trial.end, grace+core.Millis(minutes)*core.Minute)
	return fmt.Sprintf("OK - temp params for %d mins", minutes)
}
