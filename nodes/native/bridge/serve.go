package bridge

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes/meshcore"
)

// Signal is how every packet arrives at a build: the bridge carries no signal strength.
var Signal = engine.Signal{RSSI: -100, SNR: 0}

// UnsetRadio is what a build's chip holds before the firmware sets it up, and so what --print-airtime uses.
var UnsetRadio = meshcore.Radio(rf.MHz(869.525), rf.KHz(250), 10, 5)

// Main is the command line of a build: --bridge HOST:PORT, --seed N and --print-airtime LEN. It returns
// the exit code. The node that newNode makes should keep its flash in the working directory.
func Main(args []string, newNode func(seed uint32) engine.Node) int {
	flags := flag.NewFlagSet("build", flag.ContinueOnError)
	addr := flags.String("bridge", "", "the simulator's `address`")
	seed := flags.Uint("seed", 0, "the seed of the node's identity and random numbers")
	size := flags.Int("print-airtime", -1, "print the milliseconds on air for a packet of this `length`")
	if flags.Parse(args) != nil {
		return 2
	}
	if *size >= 0 {
		fmt.Println(UnsetRadio.Airtime(*size).Round(time.Millisecond).Milliseconds())
		return 0
	}
	if *addr == "" {
		flags.Usage()
		return 2
	}
	conn, err := net.Dial("tcp", *addr)
	if err == nil {
		defer conn.Close()
		err = Serve(conn, newNode(uint32(*seed)))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// Serve boots a node and runs it behind the protocol until conn ends. As in the published builds, a
// reboot that the node asks for does nothing, the second of two frames with no tick between them
// replaces the first, and an empty frame only clears the radio's flags.
func Serve(conn io.ReadWriter, node engine.Node) error {
	b := &build{node: node, wakeAt: engine.Never}
	if err := node.Boot(buildPort{b}); err != nil {
		return err
	}
	defer node.Halt()
	var in []byte
	chunk := make([]byte, 4096)
	for {
		n, err := conn.Read(chunk)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		in = append(in, chunk[:n]...)
		for kind, payload, rest, ok := Cut(in); ok; kind, payload, rest, ok = Cut(rest) {
			if err := b.take(kind, payload); err != nil {
				return err
			}
			in = rest
		}
		if len(b.out) > 0 {
			if _, err := conn.Write(b.out); err != nil {
				return err
			}
			b.out = b.out[:0]
		}
	}
}

// build is a node with the board that a native build gives it.
type build struct {
	node        engine.Node
	chip        Chip
	now, wakeAt time.Duration

	frame    []byte // waits for a tick; nil if there is none
	busy     bool   // what the simulator last said
	detected bool   // what the node was last told
	printed  []byte
	out      []byte
}

func (b *build) take(kind Kind, payload []byte) error {
	switch kind {
	case Frame:
		b.frame = append([]byte{}, payload...)
	case TxDone:
		if b.chip.Sending {
			b.chip.Sending = false
			b.node.Sent(b.now)
		}
	case Busy:
		b.busy = len(payload) > 0 && payload[0] != 0
	case UARTIn:
		b.node.Write(b.now, payload)
	case Tick:
		to, err := ParseTime(payload)
		if err != nil {
			return err
		}
		return b.tick(to)
	default:
		return fmt.Errorf("unknown message of kind %d", kind)
	}
	return nil
}

func (b *build) tick(to time.Duration) error {
	if !b.chip.Sending {
		b.listen()
	}
	for b.wakeAt <= to {
		b.now, b.wakeAt = b.wakeAt, engine.Never
		if err := b.node.Advance(b.now); err != nil {
			return err
		}
	}
	b.now = max(b.now, to)
	if len(b.printed) > 0 {
		b.out, b.printed = Append(b.out, UARTOut, b.printed), b.printed[:0]
	}
	b.out = AppendTime(AppendChip(b.out, b.chip), Ack, to)
	return nil
}

// listen tells the node what has happened on the air since the last tick.
func (b *build) listen() {
	frame := b.frame
	b.frame = nil
	switch {
	case len(frame) > 0:
		b.detect()
		b.detected = false
		b.node.Receive(b.now, &engine.Packet{Data: frame}, Signal)
	case b.detected && (frame != nil || !b.busy):
		b.detected = false
		b.node.Lose(b.now)
	}
	if b.busy && !b.chip.Sending {
		b.detect()
	}
}

func (b *build) detect() {
	if !b.detected {
		b.detected = true
		b.node.Detect(b.now)
	}
}

type buildPort struct{ *build }

func (p buildPort) Wake(at time.Duration) { p.wakeAt = max(at, p.now) }
func (p buildPort) Tune(r rf.Radio)       { p.chip.Radio, p.detected = r, p.detected && r == p.chip.Radio }
func (p buildPort) SetPower(dbm rf.DBm)   { p.chip.PA = int8(dbm) }
func (p buildPort) Active() bool          { return p.busy }
func (p buildPort) Print(data []byte)     { p.printed = append(p.printed, data...) }
func (p buildPort) Reboot()               {}
func (p buildPort) Origin() time.Duration { return 0 }

func (p buildPort) Transmit(packet *engine.Packet) {
	p.chip.Sending, p.detected = true, false
	p.out = Append(p.out, Frame, packet.Data)
}
