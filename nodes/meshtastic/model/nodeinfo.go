package model

import (
	"bytes"
	"cmp"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// introductions is what the node remembers of the node infos that it has sent and been asked for.
type introductions struct {
	// lastIntroduction is the id of the last that it sent of its own accord.
	lastIntroduction uint32
	// hurried shortens the pause between two. It outlasts a hurried one that was held back.
	hurried bool
	// newcomer says that the node has started with blank flash, and not yet announced itself.
	newcomer bool
}

// The least time between two node infos, and the same when an app or a NAK asks for one.
const introductionPause, hurriedPause = 10 * time.Minute, time.Minute

// announce is the job that broadcasts the node's info.
func (n *node) announce() {
	if n.device().Role != mt.Role_ROLE_CLIENT_HIDDEN && n.dutyLeft(0.5) {
		n.introduce(wire.Broadcast, 0, n.newcomer, false)
	}
	n.newcomer = false
	n.after(announce, n.interval(cmp.Or(n.device().NodeInfoBroadcastSecs, 3*3600)))
}

// introduce sends the node's names and key, unless it has lately done so. Either way it takes back one that waits.
func (n *node) introduce(to, slot uint32, ask, hurried bool) {
	n.cancel(wire.Key(n.num, n.lastIntroduction))
	n.hurried = hurried
	data := n.ownerData()
	if data == nil {
		return
	}
	role := n.device().Role
	data.WantResponse = ask && role != mt.Role_ROLE_SENSOR && role != mt.Role_ROLE_TRACKER
	p := n.originate(to, slot, data)
	p.Priority = background
	if hurried {
		p.Priority = ordinary
	}
	n.lastIntroduction, n.hurried = p.Id, false
	n.submit(p)
}

// ownerData returns the node's info and counts it as sent, or returns nil if it is too soon or the air too busy.
func (n *node) ownerData() *mt.Data {
	last := n.lastSent(mt.Port_PORT_NODEINFO)
	due := n.overdue(last, introductionPause) || n.hurried && n.now >= last+hurriedPause
	if !due || !n.quiet(mostUse) {
		return nil
	}
	n.noteSent(mt.Port_PORT_NODEINFO)
	return wire.Carry(mt.Port_PORT_NODEINFO, n.settings.Owner)
}

// readUser takes in a node info, whoever it is for, and reports whether the packet goes any further.
func (n *node) readUser(a *arrival) bool {
	user := wire.Payload[mt.User](a.data, mt.Port_PORT_NODEINFO)
	switch {
	case user == nil || !wire.Fits(user):
		return false
	case a.From == n.num:
		return true
	case user.IsLicensed != n.settings.Owner.IsLicensed:
		return false
	}
	if p := n.db.byNum[a.From]; p != nil && a.wantsResponse() {
		a.askedLately = p.askedAt != nil && n.now < *p.askedAt+12*time.Hour
		p.askedAt = new(n.now)
	}
	if id := wire.ID(a.From); user.Id != id {
		user.Id = id
		n.rewrite(a, user)
	}
	if n.learnUser(a.From, user, a.slot) && !n.isFor(a) {
		n.toApp(n.forApp(a))
	}
	return true
}

// learnUser stores a node's info, and reports whether that was news. The first key that was heard for a node stays,
// so an info with another key is ignored whole.
func (n *node) learnUser(num uint32, user *mt.User, slot uint32) bool {
	info := n.db.entry(num)
	if len(user.PublicKey) > 0 && bytes.Equal(user.PublicKey, n.settings.Owner.PublicKey) {
		n.warnOfTwin(user)
		return false
	}
	if known := info.GetUser().GetPublicKey(); len(known) > 0 && !bytes.Equal(known, user.PublicKey) {
		return false
	}
	user = storedUser(num, user)
	if info.Channel == slot && proto.Equal(info.User, user) {
		return false
	}
	info.User, info.Channel = user, slot
	n.saveNews()
	return true
}

// saveNews writes the node database, unless that was done for other news in the last minute. Nothing makes up for it.
func (n *node) saveNews() {
	if n.now >= n.db.learntAt+time.Minute {
		n.db.learntAt = n.now
		n.saveNodes()
	}
}

func (n *node) warnOfTwin(user *mt.User) {
	if !n.db.twinKnown {
		n.db.twinKnown = true
		n.warn(nil, "Remote device "+user.LongName+" has advertised your public key. "+
			"This may indicate a compromised key. You may need to regenerate your public keys.")
	}
}

// askStranger asks the sender of a packet who it is, if the node does not know and has room to.
func (n *node) askStranger(a *arrival, info *mt.NodeInfo) {
	hops, _ := a.hops()
	switch {
	case info.User != nil, serves(n.device().Role), n.db.full():
	case a.data.Portnum == mt.Port_PORT_TELEMETRY && a.data.RequestId != 0:
	case n.quiet(politeUse) && uint32(hops) <= n.lora().HopLimit+2:
		n.introduce(a.From, a.slot, true, false)
	}
}
