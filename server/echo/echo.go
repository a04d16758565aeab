// Package echo makes the companions that a fixture marks with `echo` answer messages.
package echo

import (
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/server/session"
	"github.com/meshbenchd/meshbench/server/session/roster"
)

const (
	prefix = "Echo: "
	tries  = 3
	// delay and patience are in airtimes of a short message. The delay lets the node's own
	// acknowledgement clear the nearest repeaters, which cannot hear while they relay.
	delay    = 12
	patience = 30
)

// Attach is one of a session's Config.Attachments.
func Attach(st *session.State) {
	st.Roster.OnMessage(func(n *roster.Node, got nodes.Message) {
		if n.Spec().GetEcho() {
			bot{st.Roster, n}.hear(got)
		}
	})
}

type bot struct {
	roster *roster.Roster
	node   *roster.Node
}

// hear answers a direct message, or one on a channel that has the node's name in it. It never answers an echo.
func (b bot) hear(got nodes.Message) {
	from := b.roster.Named(got.From)
	if strings.HasPrefix(got.Text, prefix) || from != nil && from.Spec().GetEcho() {
		return
	}
	reply := nodes.Outgoing{To: got.From, Text: prefix + got.Text}
	if got.To == "" {
		if !strings.Contains(strings.ToLower(got.Text), strings.ToLower(b.node.Name())) {
			return
		}
		reply.To, reply.Channel = "", got.Channel
	}
	b.afterAirtimes(delay, func() { b.answer(reply, tries) })
}

// answer sends a reply, and a direct one again while it has not arrived, as an app would without its acknowledgement.
func (b bot) answer(reply nodes.Outgoing, tries int) {
	if !b.node.Running() {
		return
	}
	b.node.Driver().Send(reply, func(key string, err error) {
		bare, prefixed := strings.CutPrefix(reply.Text, prefix)
		switch {
		case err != nil && prefixed:
			reply.Text = bare // there may be no room for the prefix
			b.roster.World.After(0, func() { b.answer(reply, tries) })
		case err != nil:
			b.roster.Events.Warn(b.node.ID(), "%s could not answer: %v", b.node.Name(), err)
		case reply.To != "" && tries > 1:
			b.afterAirtimes(patience, func() {
				if sent := b.roster.Tally.Find(key); sent != nil && !sent.Acked && len(sent.Arrivals) == 0 {
					b.answer(reply, tries-1)
				}
			})
		}
	})
}

func (b bot) afterAirtimes(n time.Duration, f func()) {
	b.roster.World.After((n * b.node.Station().Radio().Airtime(32)).Round(time.Millisecond), f)
}
