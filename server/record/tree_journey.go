package record

import (
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// maxSteps keeps the journeys of an answer within maxAnswer.
const maxSteps = 12_000

// journey gives the tree for the API. Past most steps, it leaves out spare ones first.
func (tr *tree) journey(most int) *pb.Journey {
	out := &pb.Journey{Packet: tr.head, Answer: tr.isAnswer, Reached: uint32(len(tr.holders))}
	room, roomForSpares := most, most
	for _, h := range tr.hops {
		if h.shown {
			roomForSpares -= h.needed
		}
	}
	for _, h := range tr.hops {
		if !h.shown {
			continue
		}
		if room < 0 || len(out.Hops) == most {
			out.Omitted += uint32(h.size)
			continue
		}
		hop := tr.apiHop(h, &roomForSpares)
		out.Hops, room = append(out.Hops, hop), room-len(hop.Steps)
		out.Omitted += uint32(h.size - len(hop.Steps))
	}
	return out
}

func (tr *tree) apiHop(h *hop, roomForSpares *int) *pb.Hop {
	out := &pb.Hop{Id: h.id(), Node: tr.name(h.node()), At: durationpb.New(h.at())}
	if h.cause != nil {
		out.Parent = h.cause.hop.id()
	}
	if h.needed == 0 && *roomForSpares <= 0 {
		return out
	}
	for s := range h.steps {
		if tr.spare(s) {
			if *roomForSpares <= 0 {
				continue
			}
			*roomForSpares--
		}
		step := &pb.Step{Reception: tr.reception(s.got, s.rival), Fate: s.fate, Delivered: s.delivered}
		step.Reason, step.Basis = tr.why(s)
		out.Steps = append(out.Steps, step)
	}
	return out
}
