package server

import (
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/core"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

const (
	maxPosts    = 32
	maxPostText = 150
	// A post is passed on once it is this many seconds old.
	postAge     = 6
	maxFailures = 3

	// The room turns to its next client after these waits.
	waitAfterNews core.Millis = 2000
	waitAfterPush core.Millis = 1200
	waitIdle      core.Millis = 150
)

// room keeps the latest posts in RAM, and passes them on to its clients, one client a turn.
type room struct {
	server
	posts          []post // oldest first
	posted, pushed uint16

	turn   int
	turnAt core.Millis
	timer  core.Timer // stopped while no turn could do anything
}

type post struct {
	author mc.PublicKey
	stamp  uint32
	text   string
}

// push is the post that is on its way to a client.
type push struct {
	ack      uint32 // zero if there is none
	stamp    uint32
	deadline core.Millis
	failures byte
}

var roomProfile = profile{
	kind: mc.NodeRoom, title: "Room", word: "room_server", level: 1, longestLine: 151, commandDelay: core.ResponseDelay,
	defaults: func(s *server) { s.Prefs.Name = "Test BBS" },
	grant: func(s *server, password string) (permissions, bool) {
		switch password {
		case s.prefs.Password:
			return admin, true
		case s.prefs.GuestPassword:
			return readWrite, true
		}
		return guest, s.prefs.AllowReadOnly
	},
	requests: map[mc.RequestType]answer{
		mc.RequestTelemetry:  answerTelemetry,
		mc.RequestAccessList: answerAccessList,
		mc.RequestStatus: func(s *server, _ *client, _ *mc.Reader, b []byte) []byte {
			return core.Uint16s(s.appendStatus(b), s.room.posted, s.room.pushed)
		},
	},
}

// BootRoom starts a room server.
func BootRoom(n *core.Node) core.Role {
	r := &room{turnAt: 1}
	r.room = r
	r.boot(n, &roomProfile)
	return r
}

// Run implements core.Role.
func (r *room) Run() {
	r.skipIdleTurns()
	r.server.Run()
	if r.Now() >= r.turnAt && len(r.clients.list) > 0 {
		r.takeTurn()
	}
	r.awaitTurn()
}

// Handle implements core.Role.
func (r *room) Handle(a core.Arrival) (mine bool) {
	r.skipIdleTurns()
	if a.Type == mc.TypeAck {
		mine = r.onAck(a.Payload)
	} else {
		mine = r.handleSealed(a.Parsed, r)
	}
	if mine {
		r.awaitTurn()
	}
	return mine
}

// skipIdleTurns accounts for the turns that would have passed with nothing to do, so that later ones fall as the firmware's do.
func (r *room) skipIdleTurns() {
	if r.timer != 0 || r.turnAt >= r.Now() {
		return
	}
	if len(r.clients.list) == 0 {
		r.turnAt = r.Now()
		return
	}
	turns := (r.Now() - r.turnAt + waitIdle) / (waitIdle + 1)
	r.turnAt += turns * (waitIdle + 1)
	r.turn = int((core.Millis(r.turn) + turns) % core.Millis(len(r.clients.list)))
}

func (r *room) awaitTurn() {
	r.timer = 0
	owed := func(c *client) bool { return c.push.ack != 0 || c.reachable() && r.unread(c) > 0 }
	if slices.ContainsFunc(r.clients.list, owed) || len(r.clients.list) > 0 && owed(r.clients.at(r.turn)) {
		r.Start(&r.timer, max(0, r.turnAt-r.Now()-1))
	}
}

func (r *room) nextTurnAfter(wait core.Millis) { r.turnAt = r.Now() + wait + 1 }

func (c *client) reachable() bool { return c.activeAt != 0 && c.push.failures < maxFailures }

func (c *client) lacks(p post) bool { return p.stamp > c.Since && p.author != c.Key }

func (r *room) unread(c *client) (count byte) {
	for _, p := range r.posts {
		count += core.Flag(c.lacks(p))
	}
	return count
}

func (r *room) takeTurn() {
	for _, c := range r.clients.list {
		if c.push.ack != 0 && r.Now() > c.push.deadline {
			c.push.ack = 0
			c.push.failures++
		}
	}
	r.nextTurnAfter(waitIdle)
	c := r.clients.at(r.turn)
	i := slices.IndexFunc(r.posts, func(p post) bool { return c.lacks(p) && r.Date() >= p.stamp+postAge })
	if i >= 0 && c.push.ack == 0 && c.reachable() {
		r.pushPost(c, r.posts[i])
		r.nextTurnAfter(waitAfterPush)
	}
	r.turn = (r.turn + 1) % len(r.clients.list)
}

// pushPost gives each try a random attempt, so that most retries are new packets.
func (r *room) pushPost(to *client, p post) {
	text := mc.Text{
		Timestamp: p.stamp,
		Type:      mc.TextSigned,
		Attempt:   byte(r.Random(4)),
		Author:    [4]byte(p.author[:]),
		Text:      p.text,
	}
	if !r.Tell(mc.TypeText, to.Key, text.Encode(), to.wayOr(r.flood()), 0) {
		return
	}
	timeout := 12 * core.Second
	if to.Path != nil {
		timeout = core.Second * core.Millis(4+2*(to.Path.Hops()+1))
	}
	to.push.ack, to.push.stamp, to.push.deadline = text.Ack(to.Key), p.stamp, r.Now()+timeout
	r.pushed++
}

func (r *room) onAck(payload []byte) bool {
	code, whole := mc.ParseAck(payload)
	for _, c := range r.clients.list {
		if whole && code != 0 && c.push.ack == code {
			c.Since, c.push = c.push.stamp, push{}
			return true
		}
	}
	return false
}

func (r *room) addPost(author mc.PublicKey, text string) {
	if len(r.posts) == maxPosts {
		r.posts = slices.Delete(r.posts, 0, 1)
	}
	r.posts = append(r.posts, post{author, r.Stamp(), text[:min(len(text), maxPostText)]})
	r.posted++
	r.nextTurnAfter(waitAfterNews)
}

// postAsRoom is `room.post TEXT`.
func (s *server) postAsRoom(in input) string {
	text := strings.TrimLeft(in.args, " ")
	if text == "" {
		return "ERR empty message"
	}
	s.room.addPost(s.Self.Public, text)
	return "OK"
}

func (r *room) onAnon(p *mc.Parsed, sender mc.PublicKey, plain []byte) {
	if r.login(p, sender, plain) {
		r.nextTurnAfter(waitAfterNews)
	}
}

func (r *room) onPath(_ *client, returned mc.ReturnedPath) {
	if returned.ExtraType == mc.TypeAck {
		r.onAck(returned.Extra)
	}
}

// onText takes a post or an admin's command. A retry of a post is acknowledged again, and not kept again.
func (r *room) onText(p *mc.Parsed, from *client, text mc.Text) {
	if !r.admits(true, text.Type <= mc.TextCommand, text.Timestamp >= from.lastStamp) {
		return
	}
	retry, now := text.Timestamp == from.lastStamp, r.Stamp()
	from.lastStamp, from.activeAt, from.push.failures = text.Timestamp, now, 0
	switch {
	case text.Type == mc.TextCommand:
		if r.admits(from.isAdmin(), true, !retry) {
			r.runRemote(p, from, text, func() uint32 { return now })
		}
	case from.Permissions.rank() == guest:
		r.Decline(nodes.NotPermitted)
	default:
		if !retry {
			r.addPost(from.Key, text.Text)
		}
		r.Acknowledge(core.Uint32s(nil, text.Ack(from.Key)), from.wayOr(r.floodBack(p)))
	}
}

// onRequest also takes a keep-alive, which may say what the client has, and is acknowledged with how much it lacks.
func (r *room) onRequest(p *mc.Parsed, from *client, plain []byte) {
	args := mc.NewReader(plain)
	stamp, kind, since := args.U32(), mc.RequestType(args.U8()), args.U32()
	if stamp < from.lastStamp {
		r.Decline(nodes.Replayed)
		return
	}
	from.lastStamp, from.activeAt, from.push.failures = stamp, r.Date(), 0
	if kind != mc.RequestKeepAlive || p.Route.Flood() {
		r.answerRequest(p, from, plain)
		return
	}
	from.push.ack = 0
	if since > 0 {
		from.Since = since
	}
	if from.Path != nil {
		ack := core.Uint32s(nil, mc.AckCode(plain[:len(plain)-args.Len()], from.Key))
		r.Send(mc.TypeAck, append(ack, r.unread(from)), from.wayOr(core.ZeroHop), core.ResponseDelay)
	}
}
