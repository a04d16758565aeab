package record

import (
	"math"
	"time"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

func storePathLoss(e *event.Event) *pb.StoredPathLoss {
	l := e.PathLoss
	return &pb.StoredPathLoss{
		Fault: l.Fault, At: int64(e.At), Transmissions: l.Transmissions, Lifted: l.Lifted,
		Db: l.DB, Near: l.Near, Far: l.Far, ToAll: l.ToAll, OneWay: l.OneWay,
	}
}

// unsent is the id of a transmission that begins after all that is known.
const unsent = math.MaxUint64

// obstacle is the loss that one fault added to the transmissions with ids above after, and up to through.
type obstacle struct {
	event.Paths
	db             float64
	after, through uint64
}

type obstacles []obstacle

// obstaclesBy returns those that had begun by some time.
func (v *view) obstaclesBy(at time.Duration) (all obstacles) {
	byFault := map[string]int{}
	for _, l := range v.pathLosses {
		if time.Duration(l.GetAt()) > at {
			break
		}
		if !l.GetLifted() {
			paths := event.Paths{Near: l.GetNear(), Far: l.GetFar(), ToAll: l.GetToAll(), OneWay: l.GetOneWay()}
			byFault[l.GetFault()] = len(all)
			all = append(all, obstacle{paths, l.GetDb(), l.GetTransmissions(), unsent})
		} else if i, known := byFault[l.GetFault()]; known {
			all[i].through = l.GetTransmissions()
		}
	}
	return all
}

// metBy returns those that were in force as a transmission began.
func (all obstacles) metBy(transmission uint64) (met obstacles) {
	for _, o := range all {
		if transmission > o.after && transmission <= o.through {
			met = append(met, o)
		}
	}
	return met
}

// loss returns the dB that they add to a path.
func (all obstacles) loss(from, to int32) (db float64) {
	for _, o := range all {
		if o.Has(from, to) {
			db += o.db
		}
	}
	return db
}
