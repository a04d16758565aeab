package cortexm

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"os"
	"strings"
	"testing"

	"github.com/meshbenchd/meshbench/internal/testenv"
)

var (
	trialsPerForm = flag.Int("trials", 40, "how many random programs to hold to Unicorn, for each encoding")
	trialSeed     = flag.Uint64("seed", 1, "the seed of those programs")
)

// The oracle reads flash, RAM and trials, and writes an outcome for each. Flash is all breakpoints, so a trial ends
// wherever it runs or branches to.
const (
	trialFlashSize = 0x10000
	trialRAMSize   = 0x2000
	trialOrigin    = 0x8000
)

type trial struct {
	Code [16]uint16
	registers
}

type registers struct {
	Core        [15]uint32
	APSR, FPSCR uint32
	Single      [32]uint32
}

type outcome struct {
	End, PC, RAMChecksum uint32
	registers
}

// How a trial ended.
const (
	atBreakpoint = iota
	faulted
	stillRunning
)

func TestRandomInstructionsDoWhatTheyDoOnUnicorn(t *testing.T) {
	g := newGenerator(*trialSeed)
	var trials []trial
	var ours []outcome
	for n := range encodings {
		e, completed := &encodings[n], 0
		// Many programs fault on a wild address. A few of those are compared too.
		for attempt := 0; completed < *trialsPerForm && attempt < 400**trialsPerForm; attempt++ {
			next := g.trial(e)
			result, usable := g.run(next)
			if !usable || result.End == faulted && attempt > *trialsPerForm/4 {
				continue
			}
			trials, ours = append(trials, next), append(ours, result)
			completed += int(oneIf(result.End == atBreakpoint))
		}
		if completed < *trialsPerForm {
			t.Errorf("%s: only %d programs ran to their end", e.pattern, completed)
		}
	}

	differing := 0
	for n, theirs := range askUnicorn(t, g, trials) {
		if difference := differences(ours[n], theirs); difference != "" {
			differing++
			if differing <= 20 {
				t.Errorf("%04x:%s\nfrom %x", trials[n].Code[:8], difference, trials[n].registers)
			}
		}
	}
	t.Logf("%d of %d programs differ", differing, len(trials))
}

type noDevices struct{}

func (noDevices) Read(uint32, int) (uint32, bool) { return 0, false }
func (noDevices) Write(uint32, int, uint32) bool  { return false }
func (noDevices) Steady(uint32) bool              { return false }

// run tries a program on our CPU. It cannot be compared if it needs what Unicorn lacks (exceptions, sleep and checks of
// alignment), or if the manual leaves its meaning open.
func (g *generator) run(program trial) (result outcome, usable bool) {
	c := g.cpu
	for n, half := range program.Code {
		binary.LittleEndian.PutUint16(c.flash[trialOrigin+2*n:], half)
	}
	copy(c.ram, g.ram)
	clear(c.code.all)
	for _, address := range g.cached {
		c.code.recent[recentSlot(address)] = &block{address: noAddress}
	}
	c.Reset(0)
	c.stopped, c.r[PC] = nil, trialOrigin
	c.scb.cpacr, c.control = cpacrFullAccess, controlFPActive
	copy(c.r[:], program.Core[:])
	copy(c.r[s0:], program.Single[:])
	c.setAPSR(program.APSR)
	c.fpscr = fpscr(program.FPSCR)

	err := c.Run(c.cycles + 200)
	g.cached = g.cached[:0]
	for at := range c.code.all {
		g.cached = append(g.cached, at.address)
	}
	var fault *Fault
	if !errors.As(err, &fault) {
		return result, false
	}
	switch fault.Kind {
	case Breakpoint:
		core, single := [15]uint32(c.r[:]), [32]uint32(c.r[s0:])
		final := registers{core, c.apsr(), uint32(c.fpscr), single}
		return outcome{atBreakpoint, fault.Address, crc32.ChecksumIEEE(c.ram), final}, true
	case Unmodelled, BadFetch, InvalidState:
		return outcome{End: faulted}, true
	}
	return result, false
}

func askUnicorn(t *testing.T, g *generator, trials []trial) []outcome {
	t.Helper()
	input, err := binary.Append(bytes.Join([][]byte{g.cpu.flash, g.ram}, nil), binary.LittleEndian, trials)
	if err != nil {
		t.Fatal(err)
	}
	oracle := testenv.Python(t, "testdata/oracle.py")
	oracle.Stdin, oracle.Stderr = bytes.NewReader(input), os.Stderr
	output, err := oracle.Output()
	if err != nil {
		t.Fatal(err)
	}
	outcomes := make([]outcome, len(trials))
	_, err = binary.Decode(output, binary.LittleEndian, outcomes)
	if err != nil {
		t.Fatal(err)
	}
	return outcomes
}

func differences(ours, theirs outcome) string {
	var text strings.Builder
	check := func(name string, got, want uint32) {
		if got != want {
			fmt.Fprintf(&text, " %s is %#x, and on Unicorn %#x;", name, got, want)
		}
	}
	check("the end", ours.End, theirs.End)
	if ours.End != atBreakpoint || theirs.End != atBreakpoint {
		return text.String()
	}
	check("PC", ours.PC, theirs.PC)
	check("RAM's checksum", ours.RAMChecksum, theirs.RAMChecksum)
	check("APSR", ours.APSR, theirs.APSR&apsrBits)
	check("FPSCR", ours.FPSCR, theirs.FPSCR&uint32(fpscrWritable))
	for n := range ours.Core {
		check(fmt.Sprint("r", n), ours.Core[n], theirs.Core[n])
	}
	for n := range ours.Single {
		check(fmt.Sprint("s", n), ours.Single[n], theirs.Single[n])
	}
	return text.String()
}
