package feed

import (
	"cmp"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes/protocols"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/session"
	"github.com/meshbenchd/meshbench/server/session/roster"
)

const (
	// readyPoll is how often a capture that waits for an app looks for one.
	readyPoll = 100 * time.Millisecond
	// longestCapture keeps every time of a capture within a Duration, at any speed.
	longestCapture             = 366 * 24 * time.Hour
	slowestSpeed, fastestSpeed = 0.01, 1e6
)

// playback is a capture that is played to a node. Once it has started it keeps its pace, as the mesh would,
// whether or not the app stays.
type playback struct {
	state   *session.State
	node    *roster.Node
	packets []*pb.PlayCaptureRequest_Packet
	speed   float64

	timer   *engine.Timer // nil once it has ended
	waiting bool          // for an app
	start   time.Duration
	next    int
	missed  int // while the node was off
}

func (fs *feeds) playCapture(req *pb.PlayCaptureRequest) (*pb.LoadState, error) {
	n, err := fs.target(req.GetNode())
	switch {
	case err != nil:
		return nil, err
	case fs.state.Roster.Protocol.Name() != protocols.Default:
		return nil, apierr.Unsupported.Errorf("a capture has MeshCore packets, and %s is a %s node; "+
			"`load play` plays a recording to it", n.Name(), fs.state.Roster.Protocol.Name())
	case n.Driver() == nil || !n.Spec().SimulatedAir:
		return nil, apierr.Unsupported.Errorf("%s has no firmware on the simulated air, so nothing can be played to it",
			n.Name())
	}
	p := &playback{state: fs.state, node: n, packets: req.GetPackets(), speed: cmp.Or(req.GetSpeed(), 1)}
	if err := p.check(); err != nil {
		return nil, err
	}
	fs.captures[n].stop()
	fs.captures[n] = p
	if req.GetAtOnce() {
		p.begin()
	} else {
		p.awaitApp()
	}
	state := p.describe()
	if n.Spec().FixedSignal {
		warning := n.Name() + "'s firmware reports the same SNR and RSSI for every packet, and not the capture's; " +
			"a built-in node reports those"
		fs.state.Events.Warn(n.ID(), "%s", warning)
		state.Warnings = []string{warning}
	}
	return state, nil
}

func (p *playback) check() error {
	const longestPacket = 255
	if !(p.speed >= slowestSpeed && p.speed <= fastestSpeed) {
		return apierr.Invalid.Errorf("speed is %g, and must be from %g to %.0f", p.speed, slowestSpeed, fastestSpeed)
	}
	var last time.Duration
	for i, packet := range p.packets {
		at, snr, rssi := packet.GetAt().AsDuration(), packet.GetSnrDb(), packet.GetRssiDbm()
		switch {
		case at < last:
			return apierr.Invalid.Errorf("packet %d is earlier than the start or the one before; give the oldest first", i+1)
		case at > longestCapture:
			return apierr.Invalid.Errorf("packet %d is over a year after the start; check the capture's times", i+1)
		case len(packet.GetData()) == 0 || len(packet.GetData()) > longestPacket:
			return apierr.Invalid.Errorf("packet %d has %d bytes, and must have 1 to %d",
				i+1, len(packet.GetData()), longestPacket)
		case !(snr >= -32 && snr <= 32 && rssi >= -200 && rssi <= 0):
			return apierr.Invalid.Errorf("packet %d needs an snr_db from -32 to 32, and an rssi_dbm from -200 to 0", i+1)
		}
		last = at
	}
	return nil
}

func (p *playback) awaitApp() {
	link := p.state.Links.Existing(p.node)
	if link != nil && link.Attached() && p.state.Tally.Nodes[p.node.ID()].TimesReady > 0 {
		p.begin()
		return
	}
	p.waiting, p.timer = true, p.state.Roster.World.After(readyPoll, p.awaitApp)
}

func (p *playback) begin() {
	p.waiting, p.start = false, p.state.Now()
	p.schedule(0)
}

// schedule has the next packet handed over at its time, but no sooner than after the gap.
func (p *playback) schedule(gap time.Duration) {
	p.timer = nil
	if p.next < len(p.packets) {
		due := p.start + time.Duration(float64(p.packets[p.next].GetAt().AsDuration())/p.speed)
		p.timer = p.state.Roster.World.After(max(gap, due-p.state.Now()), p.handOver)
	} else if p.missed > 0 {
		p.state.Events.Warn(p.node.ID(), "%s was off for %d of the capture's %d packets, and missed them",
			p.node.Name(), p.missed, len(p.packets))
	}
}

func (p *playback) handOver() {
	packet := p.packets[p.next]
	if !p.node.Running() {
		p.missed++
		p.next++
		p.schedule(0)
		return
	}
	signal := engine.Signal{RSSI: rf.DBm(packet.GetRssiDbm()), SNR: rf.DB(packet.GetSnrDb())}
	heard := p.node.Hear(packet.GetData(), signal)
	if heard {
		p.next++
	}
	p.schedule(roster.HandOverGap)
}

// stop may be called on nil.
func (p *playback) stop() {
	if p != nil {
		p.timer.Stop()
		p.timer, p.waiting = nil, false
	}
}

func (p *playback) describe() *pb.LoadState {
	link := p.state.Links.Existing(p.node)
	return &pb.LoadState{
		Node: p.node.Name(), Listening: !p.waiting && link != nil && link.Attached(), Playing: p.timer != nil,
		PacketsTotal: uint64(len(p.packets)), PacketsSent: uint64(p.next - p.missed), Capture: true,
	}
}

// captureOf returns the latest capture of the named node, or else of the one that is or would be served, or nil.
func (fs *feeds) captureOf(name string) *playback {
	n, _ := fs.target(name) // the error comes again from the node's feed
	return fs.captures[n]
}
