package fault

import (
	"cmp"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const leastMTU, greatestMTU = 23, 517

var mtu = &Kind{
	directions: towardApp,
	check: func(f *pb.Fault, _ *World) error {
		if size := mtuSize(f); size < leastMTU || size > greatestMTU {
			return apierr.Invalid.Errorf("an MTU is %d to %d, not %d", leastMTU, greatestMTU, size)
		}
		return nil
	},
	start:  func(env Env) (func(), error) { return env.link.LimitMTU(env.GetId(), int(mtuSize(env.Fault))) },
	target: anyBytes,

	needs: &need{(*Site).GetHasMtu, "needs a BLE endpoint"},
	draw: func(d draw) *pb.Fault {
		return &pb.Fault{Kind: &pb.Fault_Mtu{Mtu: &pb.MtuFault{Size: leastMTU - 1 + d.upTo(150)}}}
	},
}

func mtuSize(f *pb.Fault) uint32 { return cmp.Or(f.GetMtu().GetSize(), leastMTU) }
