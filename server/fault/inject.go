package fault

import (
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

var inject = &Kind{
	directions: eitherWay,
	momentary:  true,
	check: func(f *pb.Fault, _ *World) error {
		if len(injected(f)) == 0 {
			return apierr.Invalid.Errorf("inject needs text, or data in hex")
		}
		return nil
	},
	start: func(env Env) (func(), error) {
		return nil, env.write(injected(env.Fault), env.GetDirection() == pb.Direction_DIRECTION_TO_NODE)
	},

	group: pb.FaultGroup_FAULT_GROUP_DAMAGE,
	draw:  drawInject,
}

func injected(f *pb.Fault) []byte {
	return append([]byte(f.GetInject().GetText()), f.GetInject().GetData()...)
}

// drawInject writes random bytes, or else the start of a frame of them whose end never comes.
func drawInject(d draw) *pb.Fault {
	const longest = 32
	data := d.bytes(longest)
	if d.either() {
		frame := d.protocol.Framing(d.site.GetRole()).Wrap(data, false)
		data = frame[:d.upTo(uint32(max(len(frame)-1, 1)))]
	}
	return toApp(&pb.Fault{Kind: &pb.Fault_Inject{Inject: &pb.InjectFault{Data: data}}})
}
