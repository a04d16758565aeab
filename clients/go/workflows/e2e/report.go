package e2e

import (
	"fmt"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/clients/go/workflows/report"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Line returns a loop's verdict as one line, such as `LOOP inbound PASS token=E2E-… latency=812ms hops=1`.
func Line(l *pb.LoopResult) string {
	head, hops := "LOOP "+l.GetName()+" "+strings.ToUpper(codec.Word(l.GetVerdict())), "-"
	if l.GetVerdict() == pb.LoopVerdict_LOOP_VERDICT_SKIP {
		return head + " " + l.GetDetail()
	}
	if l.Hops != nil {
		hops = fmt.Sprint(l.GetHops())
	}
	return fmt.Sprintf("%s token=%s latency=%dms hops=%s", head, l.GetToken(), l.GetLatencyMs(), hops)
}

// Suite returns a result as a report. Each of its problems is a case that failed.
func Suite(r *pb.LoopsResult) report.Suite {
	s := report.Suite{
		Name: "e2e " + r.GetFixture(),
		Took: time.Duration(r.GetWallS() * float64(time.Second)),
		Properties: []report.Property{
			{Name: "seed", Value: fmt.Sprint(r.GetSeed())}, {Name: "firmware", Value: r.GetFirmware()},
			{Name: "recording", Value: r.GetRecording()}, {Name: "node", Value: r.GetNode()}, {Name: "peer", Value: r.GetPeer()},
		},
	}
	for _, warning := range r.GetWarnings() {
		s.Properties = append(s.Properties, report.Property{Name: "warning", Value: warning})
	}
	for _, l := range r.GetLoops() {
		c := report.Case{
			Name:    l.GetName(),
			Took:    time.Duration(l.GetLatencyMs()) * time.Millisecond,
			Detail:  l.GetDetail(),
			Passed:  l.GetVerdict() == pb.LoopVerdict_LOOP_VERDICT_PASS,
			Skipped: l.GetVerdict() == pb.LoopVerdict_LOOP_VERDICT_SKIP,
		}
		if c.Passed {
			c.Detail = Line(l)
		} else if !c.Skipped {
			c.Explanation = fmt.Sprintf("%s\n%s\n%s", Line(l), strings.Join(l.GetSteps(), "\n"), l.GetFolder())
		}
		s.Cases = append(s.Cases, c)
	}
	for _, problem := range r.GetProblems() {
		s.Cases = append(s.Cases, report.Case{Name: "the run counts", Detail: problem})
	}
	return s
}
