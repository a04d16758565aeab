package roster

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/nodefs"
)

// Node is one node of a session: its firmware, its driver and its place in the air.
type Node struct {
	life   Life
	driver nodes.Driver   // nil without firmware. It lasts as long as the node.
	last   *engine.Packet // that it sent or heard
	name   string
	// App is the link to its app, once it has one.
	App App

	roster  *Roster
	spec    *nodes.Spec
	backend *nodes.Backend
	device  engine.Node
	station *engine.Station
	slot    *nodefs.Slot // nil unless it is provisioned

	place    *pb.Node // the spec's node, or a copy with the position that it was moved to
	readings *pb.Readings
	key      []byte // as its driver had it when it last stopped
	version  string
	failure  string
	removed  bool
	inbox    [][]byte // packets to hand over past the air

	// nextBoot is the timer of a reboot that the node has asked for, or of the next try to reach a remote one.
	nextBoot *engine.Timer
	// nextReading is that of a board's stacks.
	nextReading *engine.Timer
	// cancelDial gives up the present try, and dialed is closed once the last one is over.
	cancelDial context.CancelFunc
	dialed     chan struct{}
}

// App is the link between a node and its app, as the node uses it.
type App interface {
	// ToApp takes a token of the node's stream.
	ToApp(token []byte)
	// Disconnect throws the app off, where the transport has a connection to end.
	Disconnect()
	// OverNetwork reports whether the node was last served at a network address.
	OverNetwork() bool
	// ReadingsChanged says that the node's battery may have another level.
	ReadingsChanged()
	// PowerChanged says that the node has started or stopped.
	PowerChanged()
}

// ID returns the node's number in events.
func (n *Node) ID() int32 { return n.station.ID() }

// Name returns its name in the fixture.
func (n *Node) Name() string { return n.name }

// Spec returns the node as it joined, with its backend's traits.
func (n *Node) Spec() *nodes.Spec { return n.spec }

// Place returns its spec, with the position that it has now.
func (n *Node) Place() *pb.Node { return n.place }

// Station returns its place in the air.
func (n *Node) Station() *engine.Station { return n.station }

// Driver returns its driver, or nil if it runs no firmware or has been removed.
func (n *Node) Driver() nodes.Driver { return n.driver }

// Life returns where it is in its life cycle.
func (n *Node) Life() Life { return n.life }

// Running reports whether it is on, and has a driver.
func (n *Node) Running() bool { return n.life == On && n.driver != nil }

// Removed reports whether it has been taken out of the session.
func (n *Node) Removed() bool { return n.removed }

// LastPacket returns what it last sent or heard, or nil.
func (n *Node) LastPacket() []byte {
	if n.last == nil {
		return nil
	}
	return n.last.Data
}

// Ready returns an error unless the node can take a command.
func (n *Node) Ready() error {
	switch {
	case n.removed:
		return apierr.NotFound.Errorf("%s has been removed", n.Name())
	case n.driver == nil:
		return apierr.State.Errorf("%s runs no firmware: it is an emitter or an observer", n.Name())
	case n.failure != "" && n.Away():
		return apierr.Unavailable.Errorf("%s is away (%s); it is attached again as soon as it is back", n.Name(), n.failure)
	case n.failure != "" && !n.spec.SimulatedTime:
		return apierr.Unavailable.Errorf("%s is away: %s", n.Name(), n.failure)
	case n.failure != "":
		return apierr.State.Errorf("%s has stopped (%s); switch it on to start it again", n.Name(), n.failure)
	case n.life == Booting || n.Away():
		return apierr.Unavailable.Errorf("%s is starting; try again in a moment", n.Name())
	case n.life != On:
		return cmp.Or(n.checkUncut(), apierr.State.Errorf("%s is switched off; switch it on first", n.Name()))
	}
	return nil
}

// Move puts the node at another place, and at another height if one is given.
func (n *Node) Move(lat, lon float64, height *float64) error { return n.MoveBy("", lat, lon, height) }

// MoveBy is Move, with the id of the fault that puts it there.
func (n *Node) MoveBy(fault string, lat, lon float64, height *float64) error {
	if err := n.roster.Geography.Move(n.ID(), lat, lon, height); err != nil {
		return err
	}
	n.place = proto.CloneOf(n.place)
	n.place.Lat, n.place.Lon = &lat, &lon
	n.place.HeightM = cmp.Or(height, n.place.HeightM)
	n.station.Relink()
	n.roster.Events.Emit(event.Event{
		Kind: event.Noted, Node: n.ID(), Note: event.Moved, Text: fmt.Sprintf("%.6f, %.6f", lat, lon),
		Place: &pb.StoredPlace{Lat: lat, Lon: lon, HeightM: n.place.GetHeightM(), Fault: fault},
	})
	return nil
}

// Readings returns what the node measures, or nil where the bench does not set that.
func (n *Node) Readings() *pb.Readings {
	if _, ok := n.device.(nodes.Measurer); !ok {
		return nil
	}
	return n.readings
}

// SetReadings changes the readings that are given.
func (n *Node) SetReadings(r *pb.Readings) error {
	measurer, ok := n.device.(nodes.Measurer)
	if !ok {
		return apierr.Unsupported.Errorf("%s is neither a built-in node nor a board, so its readings cannot be set", n.Name())
	}
	measurer.SetReadings(r)
	merged := &pb.Readings{}
	proto.Merge(merged, n.readings)
	proto.Merge(merged, r)
	n.readings = merged
	if n.App != nil {
		n.App.ReadingsChanged()
	}
	return nil
}

// Describe returns the node as it is now, without its endpoint. It may be called while the node boots.
func (n *Node) Describe() *pb.NodeState {
	radio, counts, traits := n.station.Radio(), &n.roster.Tally.Nodes[n.ID()], n.spec.Traits
	key := n.key
	if n.Running() {
		key = n.driver.PublicKey()
	}
	var id string
	if numbered, ok := n.driver.(nodes.Numbered); ok {
		id = numbered.ID()
	}
	return &pb.NodeState{
		Id:         id,
		Name:       n.Name(),
		Role:       n.spec.GetRole(),
		Kind:       n.backend.Kind,
		Runs:       n.backend.About,
		Firmware:   cmp.Or(n.spec.Label, n.version, n.backend.Name),
		PublicKey:  hex.EncodeToString(key),
		Powered:    n.life == On,
		Booting:    n.life == Booting,
		PowerCutBy: n.cutBy(),
		Failure:    n.failure,
		Lat:        n.place.Lat,
		Lon:        n.place.Lon,
		HeightM:    n.place.GetHeightM(),
		TxPowerDbm: float64(n.station.Power()),
		Radio: &pb.Radio{
			FreqMhz: radio.Freq.MHz(), BandwidthKhz: radio.Bandwidth.KHz(),
			SpreadingFactor: uint32(radio.SF), CodingRate: uint32(radio.CR),
		},
		Traits: &pb.NodeTraits{
			SimulatedTime: traits.SimulatedTime, SimulatedAir: traits.SimulatedAir, Provisioned: traits.Provisioned,
			Replayable: traits.Replayable, Modelled: traits.Modelled,
		},
		Transmissions: counts.Transmissions,
		Receptions:    counts.Receptions,
		Airtime:       durationpb.New(counts.Airtime),
		Restarts:      counts.Restarts,
		Stacks:        n.roster.Stacks(n.ID()),
	}
}

func (n *Node) note(kind event.Note, format string, args ...any) {
	n.roster.Events.Note(n.ID(), kind, format, args...)
}

// wrap puts the node's name before an error.
func (n *Node) wrap(err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", n.Name(), err)
	}
	return nil
}
