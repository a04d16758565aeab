package fault

import (
	"cmp"
	"math"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

var weakenLink = &Kind{
	scope: onNode,
	check: func(f *pb.Fault, w *World) error {
		return cmp.Or(checkLink(f.GetWeakenLink(), w), checkLoss("weaken_link", f.GetWeakenLink().GetDb()))
	},
	start: func(env Env) (func(), error) {
		return addLinkLoss(env, env.GetWeakenLink(), env.GetWeakenLink().GetDb())
	},
	target: func(env Env) Target { return linkTarget(env, env.GetWeakenLink()) },

	group: pb.FaultGroup_FAULT_GROUP_AIR,
	needs: aLink,
	draw:  drawWeakenLink,
}

// drawWeakenLink leaves a link within spreadDB of the least that can be decoded, on either side.
func drawWeakenLink(d draw) *pb.Fault {
	const spreadDB = 6
	l := pick(d, d.site.GetLinks())
	db := math.Round(l.GetMarginDb()) + float64(d.IntN(2*spreadDB+1)-spreadDB)
	weaken := &pb.WeakenLinkFault{To: l.GetTo(), Db: min(max(db, 1), cutDB), OneWay: d.either()}
	return d.brief(&pb.Fault{Node: l.GetFrom(), Kind: &pb.Fault_WeakenLink{WeakenLink: weaken}})
}
