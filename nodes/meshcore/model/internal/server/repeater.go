package server

import (
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/core"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

type repeater struct {
	server
	neighbours             neighbours
	discoveries, strangers rateLimit
}

var repeaterProfile = profile{
	kind: mc.NodeRepeater, title: "Repeater", word: "repeater", level: 2, longestLine: 159, commandDelay: 600,
	defaults: func(s *server) { s.Prefs.Name, s.Prefs.DirectTxDelay, s.prefs.Repeat = "repeater", 0.3, true },
	grant: func(s *server, password string) (permissions, bool) {
		if password == s.prefs.Password {
			return admin, true
		}
		return guest, password == s.prefs.GuestPassword
	},
	requests: map[mc.RequestType]answer{
		mc.RequestTelemetry:  answerTelemetry,
		mc.RequestAccessList: answerAccessList,
		mc.RequestNeighbours: answerNeighbours,
		mc.RequestStatus: func(s *server, _ *client, _ *mc.Reader, b []byte) []byte {
			return core.Uint32s(s.appendStatus(b), uint32(s.Stats.ReceiveTime/core.Second), s.Stats.Damaged)
		},
		mc.RequestOwnerInfo: func(s *server, _ *client, _ *mc.Reader, b []byte) []byte {
			return append(b, core.Version+"\n"+s.Prefs.Name+"\n"+s.prefs.Owner...)
		},
	},
}

// BootRepeater starts a repeater.
func BootRepeater(n *core.Node) core.Role {
	r := &repeater{discoveries: rateLimit{seconds: 120}, strangers: rateLimit{seconds: 180}}
	r.repeater = r
	r.boot(n, &repeaterProfile)
	return r
}

// Refuses implements core.Role.
func (r *repeater) Refuses(p *mc.Parsed) nodes.Reason {
	if why := r.server.Refuses(p); why != 0 || !p.Route.Flood() {
		return why
	}
	if _, allowed := r.regions.match(p); !allowed {
		return nodes.RegionDenied
	}
	if p.Path.Loops(&r.Self.Public, r.prefs.LoopDetect) {
		return nodes.Looped
	}
	return 0
}

// Handle implements core.Role.
func (r *repeater) Handle(a core.Arrival) bool {
	switch a.Type {
	case mc.TypeAdvert:
		r.onAdvert(a)
	case mc.TypeControl:
		if query, asked := parseDiscovery(a.Payload); asked && r.prefs.Repeat && r.discoveries.allows(r.Date()) {
			r.answerDiscovery(query, a.SNR)
		}
		r.onDiscovered(a)
	}
	return r.handleSealed(a.Parsed, r)
}

// The requests that need no login.
const (
	anonRegions = 1 + iota
	anonOwner
	anonClock
)

// onAnon answers a login, or a direct request that brings the path for its response.
func (r *repeater) onAnon(p *mc.Parsed, sender mc.PublicKey, plain []byte) {
	if isLogin(plain) {
		r.login(p, sender, plain)
		return
	}
	args := mc.NewReader(plain)
	tag, kind, pathLen := args.U32(), args.U8(), args.U8()
	if kind > anonClock || p.Route.Flood() {
		r.Decline(nodes.Unsupported)
		return
	}
	if !r.strangers.allows(r.Date()) {
		r.Decline(nodes.RateLimited)
		return
	}
	if _, valid := mc.PathSize(pathLen); !valid {
		r.Decline(nodes.Unsupported)
		return
	}
	response := core.Uint32s(nil, tag, r.Date())
	switch kind {
	case anonRegions:
		response = append(response, r.regions.names(true, mc.MaxPayload-12)...)
	case anonOwner:
		response = append(response, r.Prefs.Name+"\n"+r.prefs.Owner...)
	case anonClock:
		response = append(response, core.Flag(!r.prefs.Repeat)<<7)
	}
	r.respond(p, sender, response, core.Direct(pathLen, args.Rest()))
}

// onText runs an admin's command, unless it is a retry. One sent as a plain text is acknowledged too.
func (r *repeater) onText(p *mc.Parsed, from *client, text mc.Text) {
	if !r.admits(from.isAdmin(), text.Type <= mc.TextCommand, text.Timestamp >= from.lastStamp) {
		return
	}
	retry := text.Timestamp == from.lastStamp
	from.lastStamp, from.activeAt = text.Timestamp, r.Date()
	if text.Type == mc.TextPlain {
		r.Send(mc.TypeAck, core.Uint32s(nil, text.Ack(from.Key)), from.wayOr(r.floodBack(p)), core.AckDelay)
	}
	if !retry {
		r.runRemote(p, from, text, r.Stamp)
	}
}

func (*repeater) onPath(*client, mc.ReturnedPath) {}

// rateLimit allows a few things in each period, which starts with the first of them.
type rateLimit struct {
	seconds, start, count uint32
}

func (l *rateLimit) allows(date uint32) bool {
	const most = 4
	if date >= l.start+l.seconds {
		l.start, l.count = date, 0
	}
	l.count++
	return l.count <= most
}
