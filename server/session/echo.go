package session

import (
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/nodes"
)

const (
	echoPrefix = "Echo: "
	echoTries  = 3
	// echoDelay and echoPatience are in airtimes of a short message. The delay lets the node's own
	// acknowledgement clear the nearest repeaters, which cannot hear while they relay.
	echoDelay    = 12
	echoPatience = 30
)

// echo answers a direct message, or one on a channel that has the node's name in it. It never answers an echo.
func (m *member) echo(got nodes.Message) {
	if from := m.session.byName[got.From]; strings.HasPrefix(got.Text, echoPrefix) || from != nil && from.spec.GetEcho() {
		return
	}
	reply := nodes.Outgoing{To: got.From, Text: echoPrefix + got.Text}
	if got.To == "" {
		if !strings.Contains(strings.ToLower(got.Text), strings.ToLower(m.name())) {
			return
		}
		reply.To, reply.Channel = "", got.Channel
	}
	m.afterAirtimes(echoDelay, func() { m.answer(reply, echoTries) })
}

// answer sends a reply, and a direct one again while it has not arrived, as an app would without its acknowledgement.
func (m *member) answer(reply nodes.Outgoing, tries int) {
	if !m.running {
		return
	}
	m.driver.Send(reply, func(key string, err error) {
		bare, prefixed := strings.CutPrefix(reply.Text, echoPrefix)
		switch {
		case err != nil && prefixed:
			reply.Text = bare // there may be no room for the prefix
			m.After(0, func() { m.answer(reply, tries) })
		case err != nil:
			m.session.warn(m.id(), "%s could not answer: %v", m.name(), err)
		case reply.To != "" && tries > 1:
			m.afterAirtimes(echoPatience, func() {
				if sent := m.session.tally.Find(key); sent != nil && !sent.Acked && len(sent.Arrivals) == 0 {
					m.answer(reply, tries-1)
				}
			})
		}
	})
}

func (m *member) afterAirtimes(n time.Duration, f func()) {
	m.After((n * m.station.Radio().Airtime(32)).Round(time.Millisecond), f)
}
