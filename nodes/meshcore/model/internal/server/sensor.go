package server

import (
	"encoding/binary"
	"slices"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/core"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// In seconds.
const (
	readInterval   = 60
	recordInterval = 5 * 60
)

const alertTimeout = 8 * core.Second

// sensor is the firmware's example: it reads its battery once a minute, keeps a day of that, and warns when it is low.
// It wakes only for a reading that will change an alarm, and makes up the others when it next has work.
type sensor struct {
	server
	volts    float32 // the battery since the last Run
	readAt   uint32
	nextRead core.Timer

	history    [24 * 60 * 60 / recordInterval]float32 // volts, newest first
	recordedAt uint32

	raised     [len(alarms)]bool
	alerts     []*alert // the first is being sent
	alertTimer core.Timer
}

type alarm struct {
	belowVolts float32
	text       string
	audience   permissions
	// Attempts are counted from here to 3.
	firstAttempt byte
}

var alarms = [...]alarm{{3.4, "Battery is critical!", highAlerts, 0}, {3.6, "Battery is low", lowAlerts, 3}}

// alert is an alarm on its way to each client in turn.
type alert struct {
	*alarm
	next    int // in the access list
	to      *client
	message mc.Text
	acks    []uint32
}

var sensorProfile = profile{
	kind: mc.NodeSensor, title: "Sensor", word: "sensor", level: 1, longestLine: 159, commandDelay: core.Second,
	defaults: func(s *server) {
		s.Prefs.Name = "sensor"
		s.prefs.RxGain, s.prefs.FloodAdvertHours, s.prefs.FloodMaxUnscoped, s.prefs.FloodMaxAdvert = false, 0, 0, 0
	},
	grant: func(s *server, password string) (permissions, bool) {
		return admin | lowAlerts | highAlerts, password != "" && password == s.prefs.Password
	},
	requests: map[mc.RequestType]answer{
		mc.RequestAccessList: answerAccessList,
		mc.RequestAverages:   answerAverages,
		mc.RequestTelemetry: func(s *server, _ *client, args *mc.Reader, b []byte) []byte {
			wanted := ^args.U8()
			return s.AppendWeather(s.AppendThermometer(s.AppendBattery(b), wanted), wanted)
		},
	},
}

// BootSensor starts a sensor.
func BootSensor(n *core.Node) core.Role {
	s := &sensor{}
	s.sensor, n.PlainRelay = s, true
	s.boot(n, &sensorProfile)
	return s
}

// Refuses implements core.Role. A sensor that is set to relay heeds only flood.max.
func (s *sensor) Refuses(p *mc.Parsed) nodes.Reason {
	if why := s.server.Refuses(p); why == nodes.RepeatOff || why == nodes.FloodMax {
		return why
	}
	return 0
}

// Run implements core.Role.
func (s *sensor) Run() {
	s.catchUp()
	s.server.Run()
	s.volts = float32(mc.ParseLPP(s.AppendBattery(nil))[0].Value)
	if s.Date()-s.readAt >= readInterval { // it has just started, or its clock was set
		s.read(s.Date())
	}
	s.nextRead = core.Timer(s.Now() - s.Now()%core.Second + core.Millis(s.readAt+readInterval-s.Date())*core.Second)
	for i, raised := range s.raised {
		if raised != (s.volts < alarms[i].belowVolts) {
			s.Due(&s.nextRead) // to be run then
		}
	}
	s.Due(&s.alertTimer)
	if s.alertTimer == 0 {
		s.sendAlerts()
	}
}

// catchUp makes the readings that have come due.
func (s *sensor) catchUp() {
	for s.nextRead != 0 && core.Millis(s.nextRead) <= s.Now() {
		s.read(s.readAt + readInterval)
		s.nextRead += core.Timer(readInterval * core.Second)
	}
}

func (s *sensor) read(date uint32) {
	s.readAt = date
	if s.readAt-s.recordedAt >= recordInterval {
		copy(s.history[1:], s.history[:])
		s.history[0], s.recordedAt = s.volts, s.readAt
	}
	for i := range alarms {
		low := s.volts < alarms[i].belowVolts
		if low && !s.raised[i] {
			s.alerts = append(s.alerts, &alert{alarm: &alarms[i]})
		} else if !low {
			s.alerts = slices.DeleteFunc(s.alerts, func(a *alert) bool { return a.alarm == &alarms[i] })
		}
		s.raised[i] = low
	}
}

// sendAlerts makes the next attempt: at the same client, at the next who wants the alert, or at the next alert.
func (s *sensor) sendAlerts() {
	for len(s.alerts) > 0 {
		switch a := s.alerts[0]; {
		case a.to != nil && a.message.Attempt <= 3:
			a.acks = append(a.acks, a.message.Ack(s.Self.Public))
			s.Tell(mc.TypeText, a.to.Key, a.message.Encode(), a.to.wayOr(s.flood()), 0)
			a.message.Attempt++
			s.Start(&s.alertTimer, alertTimeout)
			return
		case a.next >= len(s.clients.list):
			s.alerts = s.alerts[1:]
		default:
			if c := s.clients.list[a.next]; c.Permissions&a.audience != 0 {
				a.to, a.acks, a.message = c, nil, mc.Text{Timestamp: s.Stamp(), Attempt: a.firstAttempt, Text: a.text}
			}
			a.next++
		}
	}
}

// Handle implements core.Role.
func (s *sensor) Handle(a core.Arrival) bool {
	s.catchUp()
	switch a.Type {
	case mc.TypeAck:
		if code, _ := mc.ParseAck(a.Payload); len(s.alerts) > 0 && slices.Contains(s.alerts[0].acks, code) {
			s.alerts[0].to, s.alertTimer = nil, 0
			s.RunSoon()
			return true
		}
	case mc.TypeControl:
		if query, asked := parseDiscovery(a.Payload); asked {
			s.answerDiscovery(query, a.SNR)
		}
	}
	return s.handleSealed(a.Parsed, s)
}

func (s *sensor) onAnon(p *mc.Parsed, sender mc.PublicKey, plain []byte) {
	if isLogin(plain) {
		s.login(p, sender, plain)
	} else {
		s.Decline(nodes.Unsupported)
	}
}

func (s *sensor) onText(p *mc.Parsed, from *client, text mc.Text) {
	if s.admits(from.isAdmin(), text.Type == mc.TextCommand, text.Timestamp > from.lastStamp) {
		from.lastStamp, from.activeAt = text.Timestamp, s.Date()
		s.runRemote(p, from, text, s.Stamp)
	}
}

// onPath ignores an ACK that comes with the path, so an alert that was flooded is sent once more.
func (s *sensor) onPath(from *client, _ mc.ReturnedPath) {
	if from.isAdmin() {
		s.clientsChanged()
	}
}

// answerAverages gives the least, the most and the mean of the battery's records between two ages.
// Records from before the node started count as zero.
func answerAverages(s *server, from *client, args *mc.Reader, b []byte) []byte {
	oldest, newest, reserved := args.U32(), args.U32(), args.U16()
	if from.Permissions.rank() == guest {
		return nil
	}
	b = core.Uint32s(b, s.Date())
	if reserved != 0 {
		return b
	}
	var records []float32
	var total float32
	for i, volts := range &s.sensor.history {
		if age := s.Date() - s.sensor.recordedAt + uint32(i*recordInterval); age >= newest && age < oldest {
			records, total = append(records, volts), total+volts
		}
	}
	if records == nil {
		records = []float32{0}
	}
	b = append(b, mc.LPPSelf, byte(mc.LPPVoltage))
	for _, volts := range []float32{slices.Min(records), slices.Max(records), total / float32(len(records))} {
		b = binary.BigEndian.AppendUint16(b, uint16(float32(volts*100)))
	}
	return b
}
