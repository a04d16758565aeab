// Package server is the roles that have a console and let clients log in: repeater, room and sensor.
package server

import (
	"fmt"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/core"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

const buffers = 32

// profile is how one role differs from the others.
type profile struct {
	kind mc.NodeType
	// title is in the banner, and word is the reply to `get role`.
	title, word string
	// level tells a client which requests the role knows.
	level byte
	// longestLine is what the console's buffer holds.
	longestLine int
	// commandDelay is the wait before the reply to a remote command.
	commandDelay core.Millis
	// defaults sets what differs from the settings of the other roles.
	defaults func(*server)
	// grant returns what a password allows, or false.
	grant func(s *server, password string) (permissions, bool)
	// requests are those that the role answers.
	requests map[mc.RequestType]answer
}

// server is what the roles share. Each of them embeds it.
type server struct {
	*core.Node
	*profile
	prefs   prefs
	regions regions
	// scope is the key of the default region, as it was when that was last chosen.
	scope   mc.RegionKey
	clients clients
	console console

	localAdvert, floodAdvert core.Timer
	trial                    *radioTrial
	// changedAt is the date of the last `region save`. Discovery can ask only for nodes changed since some date.
	changedAt uint32

	// One of these is set: the role that embeds the server.
	repeater *repeater
	room     *room
	sensor   *sensor
}

// prefs are the settings that a companion does not have.
type prefs struct {
	Repeat                                     bool
	FloodMax, FloodMaxUnscoped, FloodMaxAdvert byte
	LoopDetect                                 byte
	AdvertMinutes, FloodAdvertHours            byte
	AGCResetQuarters                           byte // of the interval in seconds
	AllowReadOnly, RxGain, PowerSaving         bool
	Password, GuestPassword, Owner             string
}

type savedPrefs struct {
	Common core.Prefs
	Own    prefs
}

const prefsFile core.File[savedPrefs] = "prefs"

// A node that no one has set up adverts often, until a setting is first saved.
const (
	unconfiguredAdvertMinutes = 2
	leastAdvertMinutes        = 60
)

func (s *server) boot(n *core.Node, p *profile) {
	s.Node, s.profile, n.Buffers = n, p, buffers
	if saved, found := prefsFile.Load(n); found {
		n.Prefs, s.prefs = saved.Common.Stored(), saved.Own
	} else {
		s.prefs = prefs{
			Password: "password", RxGain: true, AdvertMinutes: unconfiguredAdvertMinutes, FloodAdvertHours: 47,
			FloodMax: mc.MaxPath, FloodMaxUnscoped: mc.MaxPath, FloodMaxAdvert: 8,
		}
		p.defaults(s)
	}
	s.loadClients()
	s.loadRegions()
	s.restartLocalAdvert()
	s.restartFloodAdvert()
	n.Print(fmt.Appendf(nil, "%s ID: %X\r\n", p.title, n.Self.Public[:]))
}

// save saves the settings, and ends the adverts of a node that was not set up after the next.
func (s *server) save() {
	if s.prefs.AdvertMinutes < leastAdvertMinutes {
		s.prefs.AdvertMinutes = 0
	}
	s.saveAsIs()
}

func (s *server) saveAsIs() { prefsFile.Save(s.Node, savedPrefs{s.Prefs, s.prefs}) }

func (s *server) every(t *core.Timer, period core.Millis) {
	*t = 0
	if period > 0 {
		s.Start(t, period)
	}
}

func (s *server) restartLocalAdvert() {
	s.every(&s.localAdvert, core.Millis(s.prefs.AdvertMinutes)*core.Minute)
}

func (s *server) restartFloodAdvert() {
	s.every(&s.floodAdvert, core.Millis(s.prefs.FloodAdvertHours)*core.Hour)
}

// Run implements core.Role.
func (s *server) Run() {
	s.readConsole()
	if s.Frozen() {
		return
	}
	if s.Due(&s.floodAdvert) {
		s.advertise(s.flood(), 0)
		s.restartFloodAdvert()
		s.restartLocalAdvert()
	}
	if s.Due(&s.localAdvert) {
		s.advertise(core.ZeroHop, 0)
		s.restartLocalAdvert()
	}
	if s.Due(&s.clients.saveTimer) {
		s.saveClients()
	}
	s.runTrial()
}

func (s *server) advertise(way core.Way, delay core.Millis) {
	s.Send(mc.TypeAdvert, s.Advert(s.kind, true), way, delay)
}

// flood returns the way of a flood that answers nothing. A sensor scopes none.
func (s *server) flood() core.Way {
	if s.sensor != nil {
		return core.Flood(mc.RegionKey{}, s.Prefs.PathMode)
	}
	return core.Flood(s.scope, s.Prefs.PathMode)
}

// floodBack returns the way of a flood that answers a packet: in the packet's region if the node allows it, or else in the default one.
func (s *server) floodBack(p *mc.Parsed) core.Way {
	scope, allowed := s.regions.match(p)
	switch {
	case s.sensor != nil:
		scope = mc.RegionKey{}
	case !allowed:
		scope = s.scope
	}
	return core.Flood(scope, p.Path.Mode)
}

// Refuses implements core.Role, by the settings that repeaters and rooms share. A room pays no heed to regions.
func (s *server) Refuses(p *mc.Parsed) nodes.Reason {
	switch {
	case !s.prefs.Repeat:
		return nodes.RepeatOff
	case !p.Route.Flood():
		return 0
	}
	limits := mc.HopLimits{
		Any: int(s.prefs.FloodMax), Unscoped: int(s.prefs.FloodMaxUnscoped), Advert: int(s.prefs.FloodMaxAdvert),
	}
	return limits.Reached(&p.Packet)
}

// radioTrial is settings that the radio has for a while, without their being saved.
type radioTrial struct {
	radio      core.Radio
	start, end core.Timer
}

func (s *server) runTrial() {
	if s.trial == nil {
		return
	}
	if s.Due(&s.trial.start) {
		s.Tune(s.trial.radio)
	}
	if s.Due(&s.trial.end) {
		s.Tune(s.Prefs.Radio)
		s.trial = nil
	}
}
