package fault

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/protocols"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	ms = time.Millisecond
	// maxDrawn is the most faults in one schedule. It is small enough for a search to try every subset.
	maxDrawn = 4
	// LongestOutage bounds how long a drawn fault takes something away.
	LongestOutage = 5 * time.Second
	// atOnceIn says that one in so many faults has no time of its own, since much goes wrong in a handshake.
	atOnceIn = 3
	// startUpIn says that one in so many schedules counts from the attachment, and the rest from when the app is ready.
	startUpIn = 3
)

// Draw returns a seed's schedule, in the order of its times. Other spans give the same faults at other times.
// From 1 on, the first seeds have each kind alone and at once: when the app is ready, and then when it attaches.
func Draw(req *pb.DrawFaultsRequest) (*pb.DrawFaultsResponse, error) {
	protocol, err := checkDraw(req)
	if err != nil {
		return nil, err
	}
	milestones := []pb.Milestone{pb.Milestone_MILESTONE_ATTACH}
	if req.GetReady().AsDuration() > 0 {
		milestones = []pb.Milestone{pb.Milestone_MILESTONE_READY, pb.Milestone_MILESTONE_ATTACH}
	}
	seed, names := req.GetSeed(), req.GetKinds()
	d := draw{Rand: randomOf(seed, "chaos"), protocol: protocol}
	first := slices.Concat(names, req.GetOnlyAlone())
	d.alone = seed >= 1 && seed <= uint64(len(milestones)*len(first))
	since, size := milestones[0], 1+d.IntN(maxDrawn)
	if d.alone {
		round, i := int(seed-1)/len(first), int(seed-1)%len(first)
		since, size, names = milestones[round], 1, first[i:i+1]
	} else if randomOf(seed, "milestone").IntN(startUpIn) == 0 {
		since = pb.Milestone_MILESTONE_ATTACH
	}
	d.window = max(req.GetStartUp().AsDuration(), ms)
	if since == pb.Milestone_MILESTONE_READY {
		d.window = max(req.GetReady().AsDuration(), ms)
	}
	faults := make([]*pb.Fault, size)
	for i := range faults {
		name := pick(d, names)
		d.site = pick(d, kinds[name].sitesFor(req.GetSites()))
		f := kinds[name].draw(d)
		// A fault's own random choices follow from its id, so they stay the same as others are taken away.
		f.Id, f.Node = fmt.Sprintf("%s-%d%c", name, seed, 'a'+i), cmp.Or(f.Node, d.site.GetNode())
		f.Since = since
		if !d.alone && d.IntN(atOnceIn) > 0 {
			f.At = d.span(ms, d.window)
		}
		faults[i] = f
	}
	byTime := func(a, b *pb.Fault) int { return cmp.Compare(a.GetAt().AsDuration(), b.GetAt().AsDuration()) }
	slices.SortStableFunc(faults, byTime)
	return &pb.DrawFaultsResponse{Faults: faults}, nil
}

// checkDraw returns the protocol of the request's sites.
func checkDraw(req *pb.DrawFaultsRequest) (nodes.Protocol, error) {
	if len(req.GetKinds()) == 0 || len(req.GetSites()) == 0 {
		return nil, apierr.Invalid.Errorf("give kinds from bench.fault_kinds, and sites from bench.fault_site")
	}
	for _, name := range slices.Concat(req.GetKinds(), req.GetOnlyAlone()) {
		kind := kinds[name]
		if kind == nil {
			return nil, apierr.Invalid.Errorf("%q is no kind of fault; bench.fault_kinds lists those of a group", name)
		}
		if len(kind.sitesFor(req.GetSites())) == 0 {
			return nil, apierr.Invalid.Errorf("the fault %s %s", name, kind.needs.unmet)
		}
	}
	return protocols.Lookup(req.GetSites()[0].GetProtocol())
}

// randomOf hashes the seed, so that neighbouring seeds give unrelated schedules.
func randomOf(seed uint64, purpose string) *rand.Rand {
	key := sha256.Sum256(append(binary.BigEndian.AppendUint64(nil, seed), purpose+"\x00"...))
	return rand.New(rand.NewPCG(binary.BigEndian.Uint64(key[:]), binary.BigEndian.Uint64(key[8:])))
}

// draw is what the fields of one fault are drawn from.
type draw struct {
	*rand.Rand
	site     *Site
	protocol nodes.Protocol
	// window is the span in which the faults start.
	window time.Duration
	// alone says that the fault stands for its whole kind, so it is to be as hard as the kind gets.
	alone bool
}

// upTo returns a number from 1 to most.
func (d draw) upTo(most uint32) uint32 { return 1 + d.Uint32N(most) }

func pick[T any](d draw, from []T) T { return from[d.IntN(len(from))] }

func (d draw) either() bool { return d.IntN(2) == 0 }

// bytes returns 1 to most of them.
func (d draw) bytes(most uint32) []byte {
	data := make([]byte, d.upTo(most))
	for i := range data {
		data[i] = byte(d.Uint32())
	}
	return data
}

// span takes one number from the stream, whatever its bounds are.
func (d draw) span(least, most time.Duration) *durationpb.Duration {
	return durationpb.New((least + time.Duration(d.Float64()*float64(most-least))).Round(ms))
}

func (d draw) direction() pb.Direction { return pb.Direction(d.IntN(len(pb.Direction_name))) }

// shaping has a fault shape the stream for a good part of the window.
func (d draw) shaping(f *pb.Fault) *pb.Fault {
	length := max(d.window, time.Second)
	f.Direction, f.Duration = d.direction(), d.span(length/4, length)
	return f
}

// brief has a fault end soon enough for an app that tries again.
func (d draw) brief(f *pb.Fault) *pb.Fault {
	f.Duration = d.span(100*ms, min(max(d.window/2, 500*ms), LongestOutage))
	if d.alone {
		f.Duration = durationpb.New(LongestOutage)
	}
	return f
}

// toApp keeps damage out of the app's commands: a node cannot tell a changed one from one that was meant.
func toApp(f *pb.Fault) *pb.Fault {
	f.Direction = pb.Direction_DIRECTION_TO_APP
	return f
}
