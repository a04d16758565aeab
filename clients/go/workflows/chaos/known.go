package chaos

import (
	"cmp"
	"slices"
	"strings"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// This file tells failures apart.

// withFailure returns the failures by seed, with one more in place of any that has its causes and more.
// An app's death gives way only to another death.
func withFailure(known []*pb.ChaosFailure, found *pb.ChaosFailure) []*pb.ChaosFailure {
	explained := func(f *pb.ChaosFailure) bool {
		return hasCauses(f.GetFaults(), found) && (found.GetDied() || !f.GetDied())
	}
	known = append(slices.DeleteFunc(slices.Clone(known), explained), found)
	slices.SortStableFunc(known, func(a, b *pb.ChaosFailure) int { return cmp.Compare(a.GetSeed(), b.GetSeed()) })
	return known
}

// Causes names a schedule's kinds and its milestone, as in "unplug and split at start-up".
func Causes(faults []*pb.Fault) string {
	if len(faults) == 0 {
		return "no faults"
	}
	var kinds []string
	for _, f := range faults {
		kinds = append(kinds, kindOf(f))
	}
	if faults[0].GetSince() == pb.Milestone_MILESTONE_READY {
		return strings.Join(kinds, " and ") + " once ready"
	}
	return strings.Join(kinds, " and ") + " at start-up"
}

// sameCause reports whether two faults are of one kind, and count from one milestone.
func sameCause(a, b *pb.Fault) bool { return kindOf(a) == kindOf(b) && a.GetSince() == b.GetSince() }

// hasCauses reports whether a schedule has faults like all those of a failure, which has some.
func hasCauses(schedule []*pb.Fault, failure *pb.ChaosFailure) bool {
	lacks := func(cause *pb.Fault) bool {
		return !slices.ContainsFunc(schedule, func(f *pb.Fault) bool { return sameCause(f, cause) })
	}
	return len(failure.GetFaults()) > 0 && !slices.ContainsFunc(failure.GetFaults(), lacks)
}

// withoutKnown takes a cause of each known failure out of a schedule, so that the failure cannot hide another.
func withoutKnown(schedule []*pb.Fault, known []*pb.ChaosFailure) []*pb.Fault {
	schedule = slices.Clone(schedule)
	for _, failure := range known {
		if hasCauses(schedule, failure) {
			cause := failure.GetFaults()[0]
			schedule = slices.DeleteFunc(schedule, func(f *pb.Fault) bool { return sameCause(f, cause) })
		}
	}
	return schedule
}
