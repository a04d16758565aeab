package fault

import (
	"cmp"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const leastMTU, greatestMTU = 23, 517

func mtu(f *pb.MtuFault) (Start, error) {
	size := cmp.Or(f.GetSize(), leastMTU)
	if size < leastMTU || size > greatestMTU {
		return nil, apierr.Invalid.Errorf("an MTU is %d to %d, not %d", leastMTU, greatestMTU, size)
	}
	return onLink(func(_ Env, l Link) (func(), error) { return l.SetMTU(int(size)) }), nil
}
