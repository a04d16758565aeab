package model

import (
	"cmp"
	"math"
	"time"

	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// broadcasts is when the node last sent its node info, position and metrics. Flash keeps that through a restart.
type broadcasts struct {
	sentAt   map[mt.Port]time.Duration
	stored   *mt.Broadcasts
	storedAt time.Duration
}

func (n *node) forgetBroadcasts() {
	stored := &mt.Broadcasts{Version: flashVersion, SentAt: map[int32]uint32{}}
	n.broadcasts = broadcasts{sentAt: map[mt.Port]time.Duration{}, stored: stored, storedAt: longAgo}
}

// The use of the channel, in percent, above which a node keeps back what can wait and what should not.
const politeUse, mostUse = 25, 40

func (n *node) quiet(percent float64) bool { return n.channelUse.percent(n.now) < percent }

// noteSent records a broadcast. It writes the flash once in five minutes at most.
func (n *node) noteSent(port mt.Port) {
	n.sentAt[port], n.stored.SentAt[int32(port)] = n.now, n.seconds()
	if n.now >= n.storedAt+5*time.Minute {
		n.storedAt = n.now
		n.write(broadcastsFile, wire.Marshal(n.stored))
	}
}

// lastSent returns the uptime of the last broadcast on a port, which is negative for one before the restart.
// A stored date counts only once the node has a date, and a stored uptime only near the present one.
func (n *node) lastSent(port mt.Port) time.Duration {
	if at, ok := n.sentAt[port]; ok {
		return at
	}
	const firstDate, near = 1e9, 2 * time.Minute
	stamp := n.stored.SentAt[int32(port)]
	ago := time.Duration(int64(n.seconds())-int64(stamp)) * time.Second
	switch dated := n.source != noSource; {
	case dated && stamp >= firstDate && ago >= 0 && ago <= 24*time.Hour:
		return n.now - ago
	case !dated && stamp > 0 && ago.Abs() <= near:
		return n.now - max(ago, 0)
	}
	return longAgo
}

// interval returns a setting in seconds as a time, or the role's usual one in place of 0.
func (n *node) interval(seconds uint32) time.Duration {
	return min(time.Duration(cmp.Or(seconds, usualSeconds(n.device().Role)))*time.Second, longestInterval)
}

const longestInterval = math.MaxInt32 * time.Millisecond

// usualSeconds returns the time between a role's positions, and between its readings.
func usualSeconds(role mt.Role) uint32 {
	if routes(role) {
		return 12 * 3600
	}
	return 3600
}

// stretch lengthens an interval for each node beyond 40 that is online, the more the slower the modem.
// Routers, and the nodes that are there to report, keep theirs.
func (n *node) stretch(interval time.Duration) time.Duration {
	const crowd = 40
	if role := n.device().Role; len(n.db.peers) < crowd || routes(role) || tracks(role) || role == mt.Role_ROLE_SENSOR {
		return interval
	}
	each := float64(n.tuned.Symbols(1)) / float64(100*time.Millisecond)
	return min(time.Duration(float64(interval)*(1+each*float64(max(n.online(), crowd)-crowd))), longestInterval)
}

// overdue reports whether an interval, stretched for the crowd, has passed since a time.
func (n *node) overdue(since, interval time.Duration) bool {
	return n.now >= since+interval && n.now >= since+n.stretch(interval)
}

// online counts the nodes that were heard in the last two hours, and this one.
func (n *node) online() uint32 {
	count, now := uint32(1), n.seconds()
	for _, p := range n.db.peers {
		count += bit(p.LastHeard+2*3600 > now)
	}
	return count
}

// turnFrom returns the first time, not before at, of a job that starts at first and has a period.
func turnFrom(at, first, period time.Duration) time.Duration {
	return first + (max(at-first, 0)+period-1)/period*period
}

// publish broadcasts something of the node's own, and gives the app a copy.
func (n *node) publish(slot uint32, data *mt.Data, priority uint32) (id uint32) {
	p := n.originate(wire.Broadcast, slot, data)
	p.Priority = priority
	if n.submit(p) == mt.Reason_REASON_NONE {
		p.HopStart, p.RelayNode = p.HopLimit, uint32(wire.LastByte(n.num))
		n.toApp(p)
	}
	return p.Id
}
