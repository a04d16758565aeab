package nodes

import (
	"errors"
	"time"
)

// ErrDateNeedsRestart is FollowDate's answer, given at once, for firmware that takes the date only as it starts.
var ErrDateNeedsRestart = errors.New("its firmware takes a new date only as it starts")

// DateFollower is a Driver whose node's clock follows when the world's date leaps forward.
type DateFollower interface {
	// FollowDate says that Host.Date has just moved by that much. The clock keeps what faults have done to it.
	// A node that is off takes the date as it starts.
	FollowDate(by time.Duration, done func(error))
}
