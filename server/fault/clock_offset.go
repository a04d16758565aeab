package fault

import (
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

var clockOffset = &Kind{
	scope:     onNode,
	momentary: true,
	standing:  true,
	check: func(f *pb.Fault, _ *World) error {
		if offset := f.GetClockOffset().GetOffset().AsDuration(); offset < time.Second || offset > 20*365*24*time.Hour {
			return apierr.Invalid.Errorf("clock_offset needs an offset from 1s to 20 years; " +
				"firmware never sets its clock back, so for a slow clock give the session an earlier epoch")
		}
		return nil
	},
	start: onCompanion(func(env Env, driver nodes.Breakable) func() {
		driver.ShiftClock(env.GetClockOffset().GetOffset().AsDuration(), env.Failed)
		return nil
	}),
	target: anAppThatLeft,

	group: pb.FaultGroup_FAULT_GROUP_STATE,
	needs: aCompanion,
	draw: func(d draw) *pb.Fault {
		ahead := &pb.ClockOffsetFault{Offset: durationpb.New(time.Duration(d.upTo(48)) * time.Hour)}
		return &pb.Fault{Kind: &pb.Fault_ClockOffset{ClockOffset: ahead}}
	},
}
