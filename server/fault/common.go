package fault

import (
	"slices"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

var (
	// momentary is the kinds that are over once they are caused.
	momentary = []string{"reset", "stray", "inject", "reboot", "wipe_flash", "clock_offset", "full_contacts", "backlog", "raw_packet"}
	// eitherWay is the kinds that take a direction, and towardApp those that have only that one.
	eitherWay = []string{
		"silence", "half_open", "latency", "bandwidth", "split", "merge", "inject",
		"lose_bytes", "change_bytes", "cut_frames", "drop_frames", "delay_frames",
	}
	towardApp = []string{"stray", "debug_text", "mtu"}
)

// checkCommon refuses those of every fault's fields that this one's kind would ignore.
func checkCommon(f *pb.Fault) error {
	kind, direction := Kind(f), f.GetDirection()
	switch {
	case f.GetAt().AsDuration() < 0 || f.GetDuration().AsDuration() < 0:
		return apierr.Invalid.Errorf("a fault's at and duration cannot be negative")
	case f.GetDuration().AsDuration() > 0 && slices.Contains(momentary, kind):
		return apierr.Invalid.Errorf("%s happens once and cannot be lifted, so it takes no duration", kind)
	case kind == "" || direction == pb.Direction_DIRECTION_UNSPECIFIED || slices.Contains(eitherWay, kind):
	case !slices.Contains(towardApp, kind):
		return apierr.Invalid.Errorf("%s is not in the stream between the app and its node, so it takes no direction", kind)
	case direction != pb.Direction_DIRECTION_TO_APP:
		return apierr.Invalid.Errorf("%s goes only toward the app", kind)
	}
	return nil
}

// Standing reports whether a fault is a state for the app to find as it connects. A timeline that waits for
// the app does not hold such a fault back.
func Standing(f *pb.Fault) bool {
	return f.GetAt() == nil && f.GetNode() != "" && (f.GetBacklog() != nil || f.GetFullContacts() != nil || f.GetClockOffset() != nil)
}
