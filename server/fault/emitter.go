package fault

import (
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func emitter(f *pb.EmitterFault) (Start, error) {
	snr := rf.DB(30)
	if f.SnrDb != nil {
		snr = rf.DB(f.GetSnrDb())
	}
	if duty := f.DutyPercent; !(snr >= -30 && snr <= 150) || duty != nil && !(*duty > 0 && *duty <= 100) {
		return nil, apierr.Invalid.Errorf("an emitter has snr_db from -30 to 150, and duty_percent above 0 and up to 100")
	}
	return onNode(func(env Env, node Node) (func(), error) { return node.PlaceEmitter(env.GetId(), snr, f.DutyPercent) }), nil
}
