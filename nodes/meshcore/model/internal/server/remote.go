package server

import (
	"slices"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/core"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// openAnon returns the sender and the plaintext of an anonymous request, which is nil if it is for another node.
func (s *server) openAnon(p *mc.Parsed) (mc.PublicKey, []byte) {
	sender := mc.PublicKey(p.Payload[1:])
	plain, _ := p.Open(s.Secret(sender))
	return sender, plain
}

// openPeer returns the client who sent a packet and its plaintext, or nil.
func (s *server) openPeer(p *mc.Parsed) (*client, []byte) {
	for _, c := range s.clients.list {
		if c.Key[0] != p.Payload[1] {
			continue
		}
		if plain, opened := p.Open(s.Secret(c.Key)); opened {
			return c, plain
		}
	}
	return nil, nil
}

// peerHandler is what a role does with its clients' packets.
type peerHandler interface {
	onAnon(p *mc.Parsed, sender mc.PublicKey, plain []byte)
	onText(p *mc.Parsed, from *client, text mc.Text)
	onRequest(p *mc.Parsed, from *client, plain []byte)
	onPath(from *client, returned mc.ReturnedPath)
}

// handleSealed opens a packet that may be for this node, gives it to the role, and reports whether it was.
func (s *server) handleSealed(p *mc.Parsed, role peerHandler) bool {
	switch p.Type {
	case mc.TypeAnonRequest:
		sender, plain := s.openAnon(p)
		if plain != nil {
			role.onAnon(p, sender, plain)
		}
		return plain != nil
	case mc.TypeText, mc.TypeRequest, mc.TypeResponse, mc.TypePath:
	default:
		return false
	}
	from, plain := s.openPeer(p)
	switch {
	case from == nil:
		s.Decline(nodes.NotAClient)
		return false
	case p.Type == mc.TypeText:
		text, _ := mc.ParseText(plain)
		role.onText(p, from, text)
	case p.Type == mc.TypeRequest:
		role.onRequest(p, from, plain)
	case p.Type == mc.TypePath:
		returned, valid := mc.ParseReturnedPath(plain)
		if !valid {
			s.Decline(nodes.Unsupported)
			return false
		}
		from.Path, from.activeAt = &returned.Path, s.Date()
		role.onPath(from, returned)
	}
	return true
}

// admits reports whether a client's text passes three tests, and declines it for the first that it fails.
func (s *server) admits(permitted, supported, fresh bool) bool {
	switch {
	case !permitted:
		s.Decline(nodes.NotPermitted)
	case !supported:
		s.Decline(nodes.Unsupported)
	case !fresh:
		s.Decline(nodes.Replayed)
	}
	return permitted && supported && fresh
}

// isLogin tells a login from the other anonymous requests, whose first byte is a control character.
func isLogin(plain []byte) bool { return plain[4] == 0 || plain[4] >= ' ' }

// admit returns the client who may log in, or nil: a wrong password or a replay gets no answer.
// One who is on the access list needs no password.
func (s *server) admit(sender mc.PublicKey, login mc.Login) *client {
	if known := s.clients.find(sender); known != nil && login.Password == "" {
		return known
	}
	granted, allowed := s.grant(s, login.Password)
	if !allowed {
		s.Decline(nodes.WrongPassword)
		return nil
	}
	c := s.clients.put(sender, granted&^admin)
	if login.Timestamp <= c.lastStamp {
		s.Decline(nodes.Replayed)
		return nil
	}
	c.lastStamp, c.activeAt, c.Permissions = login.Timestamp, s.Date(), c.Permissions&^admin|granted.rank()
	c.Since, c.push = login.Since, push{}
	if granted != guest || s.room != nil {
		s.clientsChanged()
	}
	return c
}

// login answers a login, and reports whether it was good. A client who floods it has lost its path, so the node forgets its own.
func (s *server) login(p *mc.Parsed, sender mc.PublicKey, plain []byte) bool {
	login, _ := mc.ParseLogin(plain, s.kind)
	c := s.admit(sender, login)
	if c == nil {
		return false
	}
	if p.Route.Flood() {
		c.Path = nil
	}
	standing := core.Flag(c.isAdmin())
	if s.room != nil && c.Permissions == guest {
		standing = 2
	}
	response := append(core.Uint32s(nil, s.Stamp()), 0, 0, standing, byte(c.Permissions))
	way := s.floodBack(p)
	if s.sensor == nil {
		way = c.wayOr(way)
	}
	s.respond(p, sender, append(s.AppendRandom(response, 4), s.level), way)
	return true
}

// respond answers a flood with its path, and any other packet by the way given.
func (s *server) respond(p *mc.Parsed, to mc.PublicKey, response []byte, way core.Way) {
	if p.Route.Flood() {
		s.ReturnPath(
			to,
			mc.ReturnedPath{Path: p.Path, ExtraType: mc.TypeResponse, Extra: response},
			s.floodBack(p),
			core.ResponseDelay,
		)
	} else {
		s.Tell(mc.TypeResponse, to, response, way, core.ResponseDelay)
	}
}

// answer appends the response to one type of request, or returns nil for none.
type answer func(s *server, from *client, args *mc.Reader, b []byte) []byte

// answerRequest reports whether it answered.
func (s *server) answerRequest(p *mc.Parsed, from *client, plain []byte) bool {
	args := mc.NewReader(plain)
	tag, answer := slices.Clone(args.Bytes(4)), s.requests[mc.RequestType(args.U8())]
	if answer == nil {
		s.Decline(nodes.Unsupported)
		return false
	}
	response := answer(s, from, args, tag)
	if response == nil {
		s.Decline(nodes.NotPermitted)
		return false
	}
	s.respond(p, from.Key, response, from.wayOr(s.floodBack(p)))
	return true
}

// onRequest answers a request that is newer than the client's last packet.
func (s *server) onRequest(p *mc.Parsed, from *client, plain []byte) {
	stamp := mc.NewReader(plain).U32()
	if stamp <= from.lastStamp {
		s.Decline(nodes.Replayed)
		return
	}
	if s.answerRequest(p, from, plain) {
		from.lastStamp, from.activeAt = stamp, s.Date()
	}
}

// runRemote runs an admin's command, and sends the reply if there is one. stamp gives the reply's time.
func (s *server) runRemote(p *mc.Parsed, from *client, text mc.Text, stamp func() uint32) {
	reply := mc.Text{Type: mc.TextCommand, Text: s.execute(text.Text, text.Timestamp)}
	s.flushConsole()
	if reply.Text == "" || s.Frozen() {
		return
	}
	reply.Timestamp = stamp()
	if reply.Timestamp == text.Timestamp {
		reply.Timestamp++ // apps sort by it
	}
	s.Tell(mc.TypeText, from.Key, reply.Encode(), from.wayOr(s.floodBack(p)), s.commandDelay)
}

// appendStatus appends the part of a status that repeaters and rooms share.
func (s *server) appendStatus(b []byte) []byte {
	n := &s.Stats
	b = core.Uint16s(b, s.BatteryMV(), uint16(s.Queued()), uint16(s.NoiseFloor()), uint16(s.RSSI()))
	b = core.Uint32s(b, n.Received, n.Sent, uint32(n.SendTime/core.Second), uint32(s.Now()/core.Second),
		n.SentFlood, n.SentDirect, n.ReceivedFlood, n.ReceivedDirect)
	return core.Uint16s(b, n.Errors, uint16(s.SNR()), uint16(n.DirectDuplicates), uint16(n.FloodDuplicates))
}

// answerTelemetry gives a guest nothing from attached sensors.
func answerTelemetry(s *server, from *client, args *mc.Reader, b []byte) []byte {
	if from.Permissions.rank() == guest {
		return s.AppendTelemetry(b, 0)
	}
	return s.AppendTelemetry(b, ^args.U8())
}

func answerAccessList(s *server, from *client, args *mc.Reader, b []byte) []byte {
	if reserved := args.U16(); !from.isAdmin() || reserved != 0 {
		return nil
	}
	for _, c := range s.clients.list {
		if prefix := c.Key.Prefix(); s.listed(c) {
			b = append(append(b, prefix[:]...), byte(c.Permissions))
		}
	}
	return b
}
