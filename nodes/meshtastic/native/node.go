// Package native runs an unmodified meshtasticd as a node: one process, on the simulated clock, whose own radio
// driver works a modelled SX1262. Its API connection is the node's UART.
//
// The process is always stopped in a call, at a time of its own that is not before the node's. The node asks to
// be woken then, serves the call, and lets the process run to its next. Between calls it may run ahead for as long
// as the chip's pins cannot change, which is the airtime of the shortest packet.
package native

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/process/preload"
	"github.com/meshbenchd/meshbench/nodes/sx1262"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Backend runs meshtasticd.
var Backend = &nodes.Backend{
	Name:  "native",
	Kind:  pb.NodeKind_NODE_KIND_NATIVE,
	About: "real Meshtastic firmware, as meshtasticd",
	Traits: nodes.Traits{
		SimulatedTime: true, SimulatedAir: true, Provisioned: true, Replayable: true,
		RestartsItself: true, ReportsPower: true,
	},
	New: New,
}

// New returns a node that is off. The spec's Program is meshtasticd's absolute path.
func New(spec *nodes.Spec) (engine.Node, error) {
	if spec.Flash.Dir() == "" {
		return nil, errors.New("meshtasticd needs a directory for its flash")
	}
	return &node{
		program: program(spec),
		noise:   engine.Stream(spec.Seed, "radio noise", spec.GetName()),
		entropy: rand.NewChaCha8(engine.Derive(spec.Seed, "meshtasticd", spec.GetName())),
	}, nil
}

type node struct {
	program preload.Config
	// The random streams go on through restarts, so that the firmware does not use its packet ids again.
	noise   *rand.Rand
	entropy *rand.ChaCha8
	*life
}

// life is what a node has from one Boot to the next Halt.
type life struct {
	port  engine.Port
	chip  *sx1262.Chip
	guest *preload.Guest
	// wakeAt is what the port was last asked for.
	wakeAt time.Duration
	// idling says that a Rig has let the node idle. The firmware's clock then skips that time, as soon as it is
	// not in the middle of something.
	idling bool
	// restarting says that the firmware has asked for a restart, and runs no further.
	restarting bool
	// hasSpoken says that it has written to its app. A program that ends before then has not been shut down.
	hasSpoken bool
	// detectedAt is when the packet that is arriving began, or engine.Never.
	detectedAt time.Duration
	// inbox is the packets that came past the air. The chip holds one, so each waits until the last has been read.
	inbox []arrival
}

type arrival struct {
	data   []byte
	signal engine.Signal
}

const (
	// step is what wake-ups are rounded up to, so that the calls of one pass of the firmware's loop share one.
	step = time.Millisecond
	// maxLead is the furthest that the firmware runs ahead of the node.
	maxLead = 250 * time.Millisecond
)

func (n *node) Boot(port engine.Port) error {
	chip := sx1262.New(port, n.noise)
	config := n.program
	config.Board, config.Random = board{chip}, n.entropy
	guest, err := preload.Start(config)
	if err != nil {
		return fmt.Errorf("the firmware %w", err)
	}
	n.life = &life{port: port, chip: chip, guest: guest, detectedAt: engine.Never}
	return n.Advance(0)
}

func (n *node) Halt() { n.guest.Stop() }

func (n *node) Advance(now time.Duration) error {
	n.idling = now-n.wakeAt > maxLead
	for !n.restarting && n.guest.Now() <= now {
		if n.idling && n.guest.Waiting() && n.chip.Listening() {
			n.guest.SkipTo(now)
			n.idling = false
		}
		err := n.serve(now)
		if errors.Is(err, preload.ErrDone) && n.hasSpoken {
			return nodes.ErrSwitchedOff
		} else if err != nil {
			return fmt.Errorf("the firmware %w", err)
		}
	}
	n.chip.Advance(n.chipTime(now))
	n.plan()
	return nil
}

// serve answers the call that the firmware is stopped in, and runs it to the next.
func (n *node) serve(now time.Duration) error {
	n.chip.Advance(n.guest.Now())
	err := n.guest.Serve()
	if errors.Is(err, preload.ErrRestart) {
		n.restarting = true
		n.port.Reboot()
		return nil
	}
	if err != nil {
		return err
	}
	if n.idling {
		n.chip.Sent(n.guest.Now()) // the Rig would say so too late
	}
	if len(n.inbox) > 0 && n.guest.Waiting() && n.chip.Quiet() {
		n.chip.Receive(n.guest.Now(), n.inbox[0].data, n.inbox[0].signal)
		n.inbox = n.inbox[1:]
	}
	horizon := min(n.chip.Steady(now)-1, now+maxLead)
	if len(n.inbox) > 0 || n.idling {
		horizon = min(horizon, n.guest.Now()+step) // so that it stops at the end of its next sleep
	}
	printed, err := n.guest.Resume(preload.Outlook{Present: now, Horizon: horizon, Lines: board{n.chip}.lines()})
	if len(printed) > 0 {
		n.hasSpoken = true
		n.port.Print(printed)
	}
	return err
}

// plan asks for the next wake-up.
func (n *node) plan() {
	n.wakeAt = min(n.guest.Now(), n.chip.Next(), engine.Never-step) + step - 1
	n.wakeAt -= n.wakeAt % step
	if n.restarting {
		n.wakeAt = engine.Never
	}
	n.port.Wake(n.wakeAt)
}

// chipTime keeps the chip from passing the firmware, which can be up to a step behind the node.
func (n *node) chipTime(now time.Duration) time.Duration { return min(now, n.guest.Now()) }

func (n *node) Detect(now time.Duration) {
	n.detectedAt = now
	n.chip.Detect(n.chipTime(now))
	n.plan()
}

func (n *node) Sent(now time.Duration) { n.chip.Sent(n.chipTime(now)) }

func (n *node) Receive(now time.Duration, p *engine.Packet, s engine.Signal) {
	if n.detectedAt < now {
		n.chip.Receive(n.chipTime(now), p.Data, s)
	} else {
		n.chip.Lose(n.chipTime(now), nil) // it took no airtime, so the chip has heard nothing of it
		n.inbox = append(n.inbox, arrival{p.Data, s})
	}
	n.detectedAt = engine.Never
}

func (n *node) Lose(now time.Duration, p *engine.Packet) {
	n.chip.Lose(n.chipTime(now), p.Data)
	n.detectedAt = engine.Never
}

func (n *node) Write(_ time.Duration, data []byte) { n.guest.Write(data) }
