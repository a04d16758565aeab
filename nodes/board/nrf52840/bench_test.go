package nrf52840_test

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/nodes/board/cortexm"
	"github.com/meshbenchd/meshbench/nodes/board/internal/program"
	"github.com/meshbenchd/meshbench/nodes/board/nor"
	"github.com/meshbenchd/meshbench/nodes/board/nrf52840"
)

// Where programs leave what they have found. They raise donePin when they end.
const (
	result  = cortexm.RAMBase
	buffer  = cortexm.RAMBase + 0x100
	donePin = 20
)

const (
	clock  = 0x4000_0000
	uarte  = 0x4000_2000
	twim   = 0x4000_3000
	gpiote = 0x4000_6000
	saadc  = 0x4000_7000
	timer  = 0x4000_9000
	temp   = 0x4000_C000
	rng    = 0x4000_D000
	wdt    = 0x4001_0000
	rtc    = 0x4001_1000
	nvmc   = 0x4001_E000
	qspi   = 0x4002_9000
	spim   = 0x4002_F000
	gpio   = 0x5000_0000
)

// bench is a chip with a circuit that notes what it is sent.
type bench struct {
	*testing.T
	*nrf52840.Chip
	config nrf52840.Config
	// rose has when each pin was last driven high.
	rose map[nrf52840.Pin]time.Duration
	bus  nrf52840.SPIPins
	sent []byte
}

func newBench(t *testing.T, p *program.Program) *bench {
	b := &bench{T: t, rose: map[nrf52840.Pin]time.Duration{}}
	b.config = nrf52840.Config{
		Flash: nor.New(nrf52840.FlashSize), VectorTable: program.Base, Circuit: b,
		DeviceID: 0x1122_3344_5566_7788, Random: rand.New(rand.NewPCG(1, 2)), SoftReset: true,
		ExternalFlash: &nrf52840.SerialFlash{
			Memory: nor.New(4 * nor.PageSize), ID: [3]byte{1, 2, 3},
			EraseTime: 8 * time.Millisecond, ProgramTime: 2 * time.Millisecond,
		},
	}
	copy(b.config.Flash.Data[program.Base:], p.Image().Data)
	b.Chip = nrf52840.New(b.config)
	return b
}

// finish runs a program to its end.
func finish(t *testing.T, p *program.Program) *bench {
	t.Helper()
	p.Store(gpio+0x508, 1<<donePin)
	p.Store(gpio+0x518, 1<<donePin)
	p.Sleep()
	b := newBench(t, p)
	b.run(time.Second)
	if b.rose[donePin] == 0 {
		t.Fatalf("the program has not ended: %s", b.Place())
	}
	return b
}

func (b *bench) run(until time.Duration) {
	b.Helper()
	if err := b.Chip.Run(until); err != nil {
		b.Fatal(err)
	}
}

// wantResults compares the words from result on.
func (b *bench) wantResults(want ...uint32) {
	b.Helper()
	for i, value := range want {
		if got := binary.LittleEndian.Uint32(b.RAM()[4*i:]); got != value {
			b.Errorf("result %d is %#x, want %#x", i, got, value)
		}
	}
}

// wantTime compares how long the program took, and allows for its instructions.
func (b *bench) wantTime(want time.Duration) {
	b.Helper()
	if got := b.rose[donePin]; got < want || got > want+10*time.Microsecond {
		b.Errorf("the program took %v, want %v", got, want)
	}
}

func (b *bench) Drive(pin nrf52840.Pin, high bool) {
	if high {
		b.rose[pin] = b.Now()
	}
}

func (b *bench) Exchange(bus nrf52840.SPIPins, out byte) byte {
	b.bus, b.sent = bus, append(b.sent, out)
	return ^out
}

func (b *bench) Voltage(pin nrf52840.Pin) (float64, bool) { return 1.8, pin == 5 }
func (b *bench) Celsius() float64                         { return -3.25 }
