package driver

import (
	"fmt"
	"math"
	"time"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

var _ nodes.DateFollower = (*driver)(nil)

// dateEvery is how long the firmware ignores dates once it has taken one.
const dateEvery = 30 * time.Minute

// worthARestart is more than a large mesh takes to start, by which even a live one's date is behind.
const worthARestart = 5 * time.Minute

// FollowDate reads the clock first only if a fault may have shifted it, since an app would get in ahead of the
// setting meanwhile.
func (d *driver) FollowDate(by time.Duration, done func(error)) {
	switch {
	case !d.running, !d.takesDate && !d.spec.Modelled && by < worthARestart:
		done(nil)
		return
	case !d.takesDate && !d.spec.Modelled:
		d.keepShift = true
		done(nodes.ErrDateNeedsRestart)
		return
	}
	d.takesDate = false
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

func (d *driver) ShiftClock(by time.Duration, done func(error)) {
	var date int64
	shift := func() ([]*mt.AdminMessage, error) {
		date = int64(d.view.date()) + int64(by/time.Second)
		if date <= 0 || date > math.MaxUint32 {
			return nil, apierr.Invalid.Errorf("a Meshtastic node's clock runs from 1970 to 2106")
		}
		d.kept.Shifted, d.takesDate, d.shift = true, false, d.shift+by
		d.host.Keep()
		return []*mt.AdminMessage{setTime(date)}, nil
	}
	d.edit(wire.OnlyConfig, shift, func(err error) {
		if err != nil {
			done(err)
		} else {
			d.enforceDate(date, done)
		}
	})
}

// enforceDate restarts a node that has ignored a date, of which its answer says nothing, and gives it that date then.
func (d *driver) enforceDate(date int64, done func(error)) {
	d.submit(&request{read: wire.OnlyConfig}, answerWithin, func(err error) {
		if err == nil && int64(d.view.date()) < date {
			d.host.Warn(fmt.Sprintf("%s is restarted to move its clock, since its firmware takes one date in %s",
				d.spec.Name, codec.FormatDuration(dateEvery)))
			d.keepShift = true
			d.host.Reboot()
		}
		done(err)
	})
}
