package native

import (
	"cmp"
	"fmt"
	"time"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	"github.com/meshbenchd/meshbench/nodes/process/preload"
	"github.com/meshbenchd/meshbench/nodes/sx1262"
)

// The GPIO lines that the chip is wired to.
const (
	dio1Line = iota + 1
	busyLine
	resetLine
)

// No machine has these devices, so a program that came to run without the preload library would end at once.
const (
	spiBus   = "spidev1262.0"
	gpioChip = 1262
)

// filesDir is where in its flash the firmware has its own files. It lists all that it finds there to its app.
const filesDir = "meshtasticd"

// settings is meshtasticd's configuration file. It switches on no web server, UDP, GPS, I2C or host metrics.
const settings = `
Lora: {Module: sx1262, spidev: %s, gpiochip: %d, IRQ: %d, Busy: %d, Reset: %d}
General: {MaxNodes: %d, MaxMessageQueue: %d}
Logging: {LogLevel: warn, AsciiLogs: true}
`

// program returns how meshtasticd is started for a node. Its tables have the sizes of a built-in node's.
func program(spec *nodes.Spec) preload.Config {
	hardwareID := fmt.Sprint(wire.NodeNum(spec.Seed, spec.GetName()))
	maxNodes := cmp.Or(spec.GetMaxContacts(), wire.DefaultNodes)
	backlog := cmp.Or(spec.GetMaxQueuedMessages(), wire.DefaultBacklog)
	return preload.Config{
		Path:    spec.Program,
		Args:    []string{"--config=/dev/stdin", "--fsdir=" + filesDir, "--hwid=" + hardwareID},
		Dir:     spec.Flash.Dir(),
		Input:   fmt.Sprintf(settings, spiBus, gpioChip, dio1Line, busyLine, resetLine, maxNodes, backlog),
		Devices: []string{"/dev/" + spiBus, fmt.Sprint("/dev/gpiochip", gpioChip)},
	}
}

// board is the chip as the firmware reaches it.
type board struct{ chip *sx1262.Chip }

func (b board) Transfer(now time.Duration, data []byte) { b.chip.Transfer(now, data) }

func (b board) SetLine(now time.Duration, line int, high bool) {
	if line == resetLine {
		b.chip.SetReset(now, !high)
	}
}

func (b board) lines() (lines [preload.Lines]preload.Line) {
	lines[dio1Line] = preload.Line{High: b.chip.DIO1()}
	lines[busyLine] = preload.Line{High: true, FlipsAt: b.chip.BusyUntil()}
	return lines
}
