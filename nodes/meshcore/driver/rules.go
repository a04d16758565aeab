package driver

import (
	"time"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// relaying follows the settings by which a node relays, for traces. It only watches: a question of its own
// would change the run.
type relaying struct {
	rules wire.Rules
	// told is what the host has, which is nil while that is the fixture's.
	told *wire.Rules
	// order is the last command from the air, until the node's reply shows what came of it.
	order *order
}

// order is a command from a peer.
type order struct {
	from *node
	line string
	at   time.Duration
	// muddled says that the next reply may be to an earlier command.
	muddled bool
}

// replyWithin is more than a node takes to send its reply to a command, as a rule.
const replyWithin = time.Minute

// takeUpRules starts from the rules that an earlier session left. One of an older meshbench left none.
func (n *node) takeUpRules() {
	switch {
	case n.kept.Key == "": // the flash is blank
		n.rules = wire.DefaultRules(n.kind)
	case n.kept.Rules != nil:
		n.rules = *n.kept.Rules
	default:
		n.rules = wire.Rules{}
	}
	n.rules.Regions = n.rules.Saved
}

// presentRules leaves out what a command from the air may have changed.
func (n *node) presentRules() wire.Rules {
	rules := n.rules
	if n.order != nil {
		rules.Doubt(n.order.line)
	}
	if n.kind == wire.NodeCompanion {
		const repeatAt = 11 // in the command that tunes it, where it is optional
		rules = wire.DefaultRules(n.kind)
		if len(n.kept.Radio) > repeatAt {
			rules.Repeat.Value = min(n.kept.Radio[repeatAt], 1)
		}
	}
	return rules
}

// tellRules gives the host the rules, if they have changed.
func (n *node) tellRules() {
	host, records := n.host.(nodes.SettingsHost)
	if !records || !n.spec.SimulatedAir {
		return
	}
	rules, told := n.presentRules(), n.told
	if told == nil {
		told = new(wire.RulesOf(n.spec.Node))
	}
	if !rules.SameInForce(*told) {
		n.told = new(rules)
		host.Configured(rules.Encode())
	}
}

// followLine takes note of a line that the node has read while on the air.
func (n *node) followLine(line, reply string) {
	before := n.rules
	n.rules.Follow(bare(line), reply)
	n.tellRules()
	if !before.SameInForce(n.rules) || aboutRegions(line) {
		n.host.Keep()
	}
}

// followOrder takes note of a command from the air. The node replies only if it carries the command out.
func (n *node) followOrder(from *node, line string) {
	now := n.host.Now()
	muddled := n.order != nil && now-n.order.at < replyWithin
	n.rules = n.presentRules()
	n.order = &order{from, bare(line), now, muddled}
	n.tellRules()
}

// followReply looks for the reply to the last order in a packet that the node has sent.
func (n *node) followReply(p *wire.Parsed) {
	o := n.order
	if o == nil || o.muddled || p.CutShort() || p.Payload[1] != n.self.Public[0] {
		return
	}
	if reply, ok := wire.ParseText(n.open(p, o.from)); ok && reply.Type == wire.TextCommand {
		n.order = nil
		n.followLine(o.line, bare(reply.Text))
	}
}

// loseUnsavedRules follows a loss of power.
func (n *node) loseUnsavedRules() {
	n.rules, n.order = n.presentRules(), nil
	n.rules.Regions = n.rules.Saved
}
