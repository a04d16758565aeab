package chaos

import (
	"testing"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestATestThatReportsAPassHasNotPassedIfTheCommandFailed(t *testing.T) {
	run := suiteRun{
		reports: map[string]*pb.ReportTestResponse{"passes": {}, "fails": {Failure: "no reply"}},
		exit:    &pb.AssertionResult{Detail: "exit status 1"}, output: "its teardown failed",
	}
	tests := []*pb.SuitePlan_Test{{Name: "passes"}, {Name: "fails"}}
	if both := run.outcomes(tests); both[0] != nil || both[1].symptom() != "no reply" {
		t.Errorf("in one run they go %v and %v", both[0], both[1])
	}
	if alone := run.outcomes(tests[:1])[0]; !alone.failed() || alone.output != run.output {
		t.Errorf("alone it goes %v", alone)
	}
	run.exit.Passed = true
	if passed := run.outcomes(tests)[0]; passed == nil || passed.failed() {
		t.Errorf("with a command that succeeds, it goes %v", passed)
	}
}
