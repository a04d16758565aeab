package compare

import (
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Arm is one side of a comparison.
type Arm struct {
	// Spec needs a Definition.
	Spec *pb.SessionSpec
	// Settings is console lines for every repeater, for every companion if only those have the setting, or for the
	// whole mesh if they tune the radio. `WHO: LINE` is for a node by its name, the nodes of a role, or `all`.
	Settings []string
}

// setting is a console line, and the nodes that it is for.
type setting struct {
	// given is how the user wrote it.
	given, line string
	nodes       []string
	// wholeMesh says that it is for every node with firmware.
	wholeMesh bool
}

// tuning has the settings that nodes must share to hear each other.
var tuning = []string{
	"radio", "lora.region", "lora.modem_preset", "lora.use_preset", "lora.bandwidth", "lora.spread_factor",
	"lora.coding_rate", "lora.channel_num", "lora.override_frequency", "lora.frequency_offset",
}

// companionsOwn has the settings that are of no use to a repeater.
var companionsOwn = []string{"autoadd", "autoadd.hops", "autoadd.overwrite", "join"}

// parseSetting finds the nodes that a setting is for.
func parseSetting(given string, mesh []*pb.NodeState) (setting, error) {
	line, isFor, wholeMesh := addressee(given, mesh)
	s := setting{given: given, line: strings.TrimSpace(line), wholeMesh: wholeMesh}
	for _, n := range mesh {
		if hasFirmware(n) && (wholeMesh || isFor(n)) {
			s.nodes = append(s.nodes, n.GetName())
		}
	}
	if len(s.nodes) == 0 || s.line == "" {
		return s, apierr.Invalid.Errorf("the setting %q reaches no node; "+
			"write LINE for the repeaters, or NODE: LINE, ROLE: LINE or all: LINE", given)
	}
	return s, nil
}

func addressee(given string, mesh []*pb.NodeState) (line string, isFor func(*pb.NodeState) bool, wholeMesh bool) {
	for _, named := range mesh {
		if line, ok := strings.CutPrefix(given, named.GetName()+":"); ok {
			return line, func(n *pb.NodeState) bool { return n == named }, false
		}
	}
	if line, ok := strings.CutPrefix(given, "all:"); ok {
		return line, nil, true
	}
	word, line, found := strings.Cut(given, ":")
	role, err := codec.ParseWord[pb.Role](word)
	if !found || err != nil {
		name, _ := nameAndValue(given)
		role, line, wholeMesh = pb.Role_ROLE_REPEATER, given, slices.Contains(tuning, name)
		if slices.Contains(companionsOwn, name) {
			role = pb.Role_ROLE_COMPANION
		}
	}
	return line, func(n *pb.NodeState) bool { return n.GetRole() == role }, wholeMesh
}

func hasFirmware(n *pb.NodeState) bool { return n.GetFirmware() != "" }

// nameAndValue splits `set NAME VALUE`, or else `NAME VALUE`.
func nameAndValue(line string) (name, value string) {
	name, value, _ = strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "set "), " ")
	return name, strings.TrimSpace(value)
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
