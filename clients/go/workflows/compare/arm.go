package compare

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Arm is one side of a comparison.
type Arm struct {
	// Spec needs a Definition.
	Spec *pb.SessionSpec
	// Settings is console lines for every repeater. `WHO: LINE` is for the node with that name, or the nodes of that role.
	Settings []string
}

// spec returns what the arm runs. The label goes into the fixture's name, by which its sessions are listed.
func (a Arm) spec(label string) (*pb.SessionSpec, error) {
	spec := proto.CloneOf(a.Spec)
	f := spec.GetDefinition()
	spec.KeepState, spec.WaitAttach, f.WaitAttach = false, false, false // no app comes
	for _, setting := range a.Settings {
		nodes, line := addressed(f.GetNodes(), setting)
		if len(nodes) == 0 || strings.TrimSpace(line) == "" {
			return nil, apierr.Invalid.Errorf("the setting %q reaches no node of %s; write LINE for its repeaters, or NODE: LINE, or ROLE: LINE", setting, f.GetName())
		}
		for _, n := range nodes {
			n.Commands = append(n.Commands, strings.TrimSpace(line))
		}
	}
	f.Name = fmt.Sprintf("%s (%s)", f.GetName(), label)
	return spec, nil
}

// addressed returns the nodes that a setting is for, and its line.
func addressed(nodes []*pb.Node, setting string) (chosen []*pb.Node, line string) {
	for _, n := range nodes {
		if line, ok := strings.CutPrefix(setting, n.GetName()+":"); ok && fixtures.HasFirmware(n.GetRole()) {
			return []*pb.Node{n}, line
		}
	}
	word, line, found := strings.Cut(setting, ":")
	role, err := codec.ParseWord[pb.Role](word)
	if !found || err != nil {
		role, line = pb.Role_ROLE_REPEATER, setting
	}
	return slices.DeleteFunc(slices.Clone(nodes), func(n *pb.Node) bool { return n.GetRole() != role }), line
}

func (a Arm) describe(runs []*pb.TestResult) *pb.CompareArm {
	f := a.Spec.GetDefinition()
	arm := &pb.CompareArm{Fixture: f.GetName(), Firmware: runs[0].GetFirmware(), Settings: a.Settings, Runs: runs}
	for _, run := range runs {
		// A fixture without assertions has one failed verdict that says so, which is no failure here.
		if !run.GetPassed() && (len(f.GetAssertions()) > 0 || len(run.GetAssertions()) > 1) {
			arm.FailedSeeds = append(arm.FailedSeeds, run.GetSeed())
		}
	}
	return arm
}
