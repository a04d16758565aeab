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
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// Signal is how every packet arrives at a build: the bridge carries no signal strength.
var Signal = engine.Signal{RSSI: -100, SNR: 0}

// UnsetRadio is what a build's chip holds before the firmware sets it up, and so what --print-airtime uses.
var UnsetRadio = wire.Radio(rf.MHz(869.525), rf.KHz(250), 10, 5)

// Main is the command line of a build: --bridge HOST:PORT, --seed N and --print-airtime LEN. It returns
// the exit code. The node that newNode makes should keep its flash in the working directory.
func Main(args []string, board Board, newNode func(seed uint32) engine.Node) int {
	flags := flag.NewFlagSet("build", flag.ContinueOnError)
	addr := flags.String("bridge", "", "the simulator's `address`")
	seed := flags.Uint("seed", 0, "the seed of the node's identity and random numbers")
	size := flags.Int("print-airtime", -1, "print the milliseconds on air for a packet of this `length`")
	if flags.Parse(args) != nil {
		return 2
	}
	if *size >= 0 {
		airtime := UnsetRadio.Airtime(*size) + board.AirtimeError
		fmt.Println(airtime.Round(time.Millisecond).Milliseconds())
		return 0
	}
	if *addr == "" {
		flags.Usage()
		return 2
	}
	conn, err := net.Dial("tcp", *addr)
	if err == nil {
		defer conn.Close()
		err = Serve(conn, newNode(uint32(*seed)), board)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// Serve boots a node and runs it behind the protocol until conn ends, or the node reboots.
func Serve(conn io.ReadWriter, node engine.Node, board Board) error {
	b := &build{Board: board, node: node, chip: Chip{Features: board.Features}, wakeAt: engine.Never}
	if err := node.Boot(buildPort{b}); err != nil {
		return err
	}
	defer node.Halt()
	var in []byte
	chunk := make([]byte, 4096)
	for !b.rebooted {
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
	return nil
}
