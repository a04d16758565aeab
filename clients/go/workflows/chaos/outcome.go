package chaos

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/clients/go/workflows"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// outcome is one run of the command.
type outcome struct {
	*pb.TestResult
	took   time.Duration // in simulated time
	output string
	// acted has the drawn faults that acted while the command ran.
	acted []*pb.Fault
	// report is nil for a test of a suite that was not heard of.
	report *pb.ReportTestResponse
	// excused says that it failed under an outage which nobody asked for, and which the app has outlived.
	excused bool
	// exit and cpu are of the command, and are left out for a test of a suite.
	exit *pb.AssertionResult
	cpu  time.Duration
}

// symptom says in a line what went wrong in a run that has failed.
func (o outcome) symptom() string {
	verdict := o.decisive()
	words, _, _ := strings.Cut(verdict.GetDetail(), ". ")
	if o.exit != nil && verdict.GetName() != o.exit.GetName() { // it is one of the fixture's assertions
		words = fmt.Sprintf("%s, where it wants %s", words, verdict.GetName())
	}
	return cmp.Or(o.report.GetDeath(), o.report.GetAbsence(), words)
}

func (o outcome) died() bool { return o.report.GetDeath() != "" }

// LongAbsence is more than an app that dials again is likely to wait after a short outage.
const LongAbsence = 30 * time.Second

// gone reports whether the app exited, or was thrown off and stayed away.
func (o outcome) gone() bool { return o.died() || o.report.GetAway().AsDuration() >= LongAbsence }

// decisive returns the verdict by which the run has not passed, or nil. It leaves out those on the timeline: the run
// with no faults has shown that the fixture's own can happen, and a drawn fault may well get in its way.
func (o outcome) decisive() *pb.AssertionResult {
	onTimeline := func(a *pb.AssertionResult) bool { return a.GetTimelineEntry() != "" }
	return workflows.Decisive(slices.DeleteFunc(slices.Clone(o.GetAssertions()), onTimeline))
}

// failed reports whether the run counts against the app.
func (o outcome) failed() bool {
	v := o.decisive()
	return v != nil && !v.GetInconclusive() && !o.excused
}

// survived reports whether the run counts for the app.
func (o outcome) survived() bool { return len(o.acted) > 0 && o.decisive() == nil }
