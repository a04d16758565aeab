package roster

import (
	"errors"
	"time"

	"github.com/meshbenchd/meshbench/nodes"
)

// SetDate moves the world's date forward, and the clocks of the bench's own nodes with it.
func (r *Roster) SetDate(date time.Time) {
	by := date.Sub(r.date())
	r.Epoch = r.Epoch.Add(by)
	for _, n := range r.All() {
		follower, ok := n.driver.(nodes.DateFollower)
		if !ok || !n.spec.Provisioned {
			continue
		}
		follower.FollowDate(by, func(err error) {
			if errors.Is(err, nodes.ErrDateNeedsRestart) {
				err = n.Restart(Restart{Why: err.Error()})
			}
			if err != nil && n.life == On { // else it gets the date as it starts
				r.Events.Warn(n.ID(), "the clock of %s could not be brought up to date: %v", n.Name(), err)
			}
		})
	}
}
