package load

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// The limits of a stream.
const (
	MaxPackets = 200_000
	MaxRate    = 100_000
	maxPass    = 365 * 24 * time.Hour
)

const packetsPerNode = 12

// Play implements nodes.Loader.
func (f *Feed) Play(r *pb.PlayRequest, pulse func(flowing bool)) error {
	source := f.generated
	if len(r.Frames) > 0 {
		source = f.recorded
	}
	crowd, script, rate, err := source(r)
	if err != nil {
		return err
	}
	if err := pace(script, r, rate); err != nil {
		return err
	}
	f.stream.end()
	f.adopt(crowd, r.Without)
	f.stream = &stream{feed: f, script: script, loop: r.Loop, pulse: pulse, shift: f.random.Uint32()}
	f.stream.follow(f.listening)
	return nil
}

// generated returns the nodes and the packets that a request asks for, and their rate by default.
func (f *Feed) generated(r *pb.PlayRequest) (crowd []*mt.NodeInfo, script []cue, rate float64, err error) {
	p, found := presets[cmp.Or(r.Preset, defaultPreset)]
	if !found {
		return nil, nil, 0, apierr.Invalid.Errorf(
			"preset %q is not one of %s",
			r.Preset,
			strings.Join(slices.Sorted(maps.Keys(presets)), ", "),
		)
	}
	for kind := range p.mix {
		if slices.Contains(r.Without, pb.TrafficKind(kind)) {
			p.mix[kind] = 0
		}
	}
	switch {
	case p.mix == mix{}:
		return nil, nil, 0, apierr.Invalid.Errorf(
			"every kind of traffic is turned off; to add nodes alone, use load.populate",
		)
	case r.Packets > MaxPackets:
		return nil, nil, 0, apierr.Limit.Errorf("a pass has at most %d packets; loop it for more", MaxPackets)
	}
	if r.Preset == "" && len(f.crowd) > 0 {
		p.nodes = uint32(len(f.crowd))
	}
	if crowd, err = f.makeCrowd(cmp.Or(r.Nodes, p.nodes)); err != nil {
		return nil, nil, 0, err
	}
	return crowd, f.generate(p, crowd, cmp.Or(int(r.Packets), packetsPerNode*len(crowd))), p.rate, nil
}

// recorded returns the nodes that a node once listed, and the packets that it had from others.
// What was addressed to it is now for this node. Its ACKs and admin answers belong to requests that are gone.
func (f *Feed) recorded(r *pb.PlayRequest) (crowd []*mt.NodeInfo, script []cue, rate float64, err error) {
	if r.Preset != "" || r.Nodes+r.Packets > 0 {
		return nil, nil, 0, apierr.Invalid.Errorf("preset, nodes and packets are for generated traffic, not for a recording")
	}
	var recorder uint32
	listed := map[uint32]bool{}
	for _, frame := range r.Frames {
		m := &mt.FromRadio{}
		if !wire.Unframe(frame.Data, m) {
			continue
		}
		recorder = cmp.Or(m.GetMyInfo().GetMyNodeNum(), recorder)
		if info := m.GetNodeInfo(); info != nil && info.Num != recorder && !listed[info.Num] && len(crowd) < MaxNodes {
			if _, inSession, _ := f.node.Find(wire.ID(info.Num)); inSession == nil {
				listed[info.Num], crowd = true, append(crowd, info)
			}
		}
		if p := m.GetPacket(); p != nil && p.From != recorder && p.From != f.node.Num() && replayable(p, r.Without) {
			if p.To != wire.Broadcast {
				p.To = f.node.Num()
			}
			script = append(script, cue{frame.At.AsDuration(), p})
		}
	}
	switch {
	case len(script) == 0:
		err = apierr.Invalid.Errorf("the recording has no Meshtastic packets from other nodes to play")
	case len(script) > MaxPackets:
		err = apierr.Limit.Errorf("the recording has %d packets, and a pass has at most %d", len(script), MaxPackets)
	case !slices.IsSortedFunc(script, func(a, b cue) int { return cmp.Compare(a.at, b.at) }):
		err = apierr.Invalid.Errorf("the frames must be in the order of their times")
	}
	return crowd, script, 0, err
}

func replayable(p *mt.MeshPacket, without []pb.TrafficKind) bool {
	port := p.GetDecoded().GetPortnum()
	return port != mt.Port_PORT_ROUTING && port != mt.Port_PORT_ADMIN && !slices.Contains(without, kindOf(p))
}

// pace gives a script the times that a request asks for, or else those of a rate, or at rate 0 its own.
// The last packet ends the pass.
func pace(script []cue, r *pb.PlayRequest, rate float64) error {
	count, duration := float64(len(script)), r.Duration.AsDuration().Seconds()
	given := slices.DeleteFunc([]float64{r.Rate, duration, r.Speed}, func(f float64) bool { return f == 0 })
	if len(given) > 1 || len(given) == 1 && !(given[0] > 0) {
		return apierr.Invalid.Errorf("give one of rate, duration and speed, and make it more than 0")
	}
	place := func(i int) float64 { return float64(i+1) / count }
	seconds := cmp.Or(duration, count/cmp.Or(r.Rate, rate, 1))
	if r.Speed > 0 || len(given) == 0 && rate == 0 {
		// The gap before the first packet, which is also the one between passes, is the mean.
		first, span := script[0].at.Seconds(), script[len(script)-1].at.Seconds()-script[0].at.Seconds()
		gap := cmp.Or(span/max(count-1, 1), 1)
		place = func(i int) float64 { return (script[i].at.Seconds() - first + gap) / (span + gap) }
		seconds = (span + gap) / cmp.Or(r.Speed, 1)
	}
	switch {
	case count/seconds > MaxRate*(1+1e-9):
		return apierr.Limit.Errorf("that is %.7g packets a second, and the limit is %d", count/seconds, MaxRate)
	case seconds > maxPass.Seconds():
		return apierr.Limit.Errorf("a pass would take more than a year")
	}
	for i := range script {
		script[i].at = time.Duration(place(i)*seconds*float64(time.Second) + 0.5)
	}
	return nil
}
