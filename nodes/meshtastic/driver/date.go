package driver

import (
	"time"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

var _ nodes.DateFollower = (*driver)(nil)

// worthARestart is more than a large mesh takes to start, by which even a live one's date is behind.
const worthARestart = 5 * time.Minute

// FollowDate reads the clock first only if a fault may have shifted it, since an app would get in ahead of the
// setting meanwhile.
func (d *driver) FollowDate(by time.Duration, done func(error)) {
	switch {
	case !d.running, !d.spec.Modelled && by < worthARestart:
		done(nil)
		return
	case !d.spec.Modelled: // for hours after its clock was set, it ignores another time
		done(nodes.ErrDateNeedsRestart)
		return
	}
	var read uint32
	if d.kept.Shifted || len(d.waiting) > 0 {
		read = wire.OnlyConfig
	}
	d.edit(read, func() ([]*mt.AdminMessage, error) {
		date := d.host.Date().Unix()
		if d.kept.Shifted {
			date = max(date, int64(d.view.date())+int64(by/time.Second))
		}
		return []*mt.AdminMessage{setTime(date)}, nil
	}, done)
}
