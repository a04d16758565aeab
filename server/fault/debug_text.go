package fault

import (
	"cmp"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/link"
)

// bootMessage has a `>`, with which MeshCore's frames toward the app begin.
const bootMessage = "boot> ok\r\n"

var debugText = &Kind{
	directions: towardApp,
	check:      func(f *pb.Fault, _ *World) error { return printedBefore(f).checkProbability() },
	start:      func(env Env) (func(), error) { return printedBefore(env.Fault).pickFrames(env, printStage), nil },
	target:     func(env Env) Target { return printedBefore(env.Fault).frameTarget(env) },

	group: pb.FaultGroup_FAULT_GROUP_NOISE,
	draw: func(d draw) *pb.Fault {
		return &pb.Fault{Kind: &pb.Fault_DebugText{DebugText: &pb.DebugTextFault{Count: d.upTo(5)}}}
	},
}

func printedBefore(f *pb.Fault) choice {
	return choice{probability: f.GetDebugText().Probability, count: f.GetDebugText().GetCount()}
}

func printStage(s stream) frameStage {
	text := cmp.Or(s.GetDebugText().GetText(), bootMessage)
	return frameStage{strike: func(name string, frame link.Chunk) {
		s.Fired("printed %q before %s", text, name)
		s.next(link.Bytes([]byte(text)))
		s.next(frame)
	}}
}
