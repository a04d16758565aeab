package nrf52840_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/nodes/board/cortexm"
	"github.com/meshbenchd/meshbench/nodes/board/internal/program"
	"github.com/meshbenchd/meshbench/nodes/board/nrf52840"
)

func TestClockPowerAndFICR(t *testing.T) {
	p := program.New()
	p.Store(clock+0x000, 1) // HFCLKSTART
	p.AwaitEvent(clock + 0x100)
	p.Copy(result, clock+0x40C)
	p.Copy(result+4, clock+0x400) // RESETREAS
	p.Store(clock+0x400, 4)
	p.Copy(result+8, clock+0x400)
	p.Copy(result+12, 0x1000_0064) // DEVICEID[1]
	p.Copy(result+16, 0x1000_1200) // PSELRESET[0]
	b := finish(t, p)
	b.wantResults(0x1_0001, 4, 0, 0x1122_3344, 18)
	b.wantTime(360 * time.Microsecond)
}

func TestRTCTicksWakeTheCPU(t *testing.T) {
	p := program.New()
	p.Store(rtc+0x508, 31) // PRESCALER
	p.Store(rtc+0x304, 1)  // TICK
	p.EnableInterrupt(17)
	p.Store(rtc+0x000, 1)
	p.Sleep()
	p.Handle(17, func() {
		p.Store(rtc+0x100, 0)
		p.Increment(result)
		p.Copy(result+4, rtc+0x504)
	})
	b := newBench(t, p)
	random := rand.New(rand.NewPCG(3, 4))
	const end = 2*time.Second + 100*time.Microsecond
	for now := time.Duration(0); now < end; now += time.Duration(random.IntN(3_000_000)) {
		b.run(now)
	}
	b.run(end)
	b.wantResults(2048, 2048)
	if wait := b.Next() - end; wait < 870*time.Microsecond || wait > 890*time.Microsecond {
		t.Errorf("the chip next wakes in %v, and not at the next tick", wait)
	}
}

func TestRTCComparesAcrossItsOverflow(t *testing.T) {
	p := program.New()
	p.Store(rtc+0x00C, 1) // TRIGOVRFLW
	p.Store(rtc+0x544, 48)
	p.Store(rtc+0x344, 1<<17|1<<1) // COMPARE[1] and OVRFLW
	p.Store(rtc+0x000, 1)
	p.AwaitEvent(rtc + 0x144)
	p.Copy(result, rtc+0x104)
	p.Copy(result+4, rtc+0x100)
	p.Await(rtc+0x504, 0xFF_FFFF, 112)
	b := finish(t, p)
	b.wantResults(1, 0)
	b.wantTime(128 * time.Second / 32768)
}

func TestTimerClearsItselfAtAMatch(t *testing.T) {
	p := program.New()
	p.Store(timer+0x540, 250)
	p.Store(timer+0x200, 1) // COMPARE0_CLEAR
	p.Store(timer+0x000, 1)
	for range 3 {
		p.AwaitEvent(timer + 0x140)
	}
	p.Store(timer+0x044, 1) // CAPTURE[1]
	p.Copy(result, timer+0x544)
	b := finish(t, p)
	b.wantResults(0)
	b.wantTime(750 * time.Microsecond)
}

func TestPinsAndTheirEdges(t *testing.T) {
	const pulledUp, input, risingEdgeOfP115 = 0xC, 0, 1<<16 | 47<<8 | 1
	p := program.New()
	p.Store(gpio+0x700+4*3, pulledUp)
	p.Store(gpio+0x700+4*4, pulledUp)
	p.Store(gpio+0x700+4*5, input)
	p.Store(gpio+0xA00+4*15, input)
	p.Copy(result+4, gpio+0x510)
	p.Store(gpiote+0x514, risingEdgeOfP115)
	p.Store(gpiote+0x304, 1<<1)
	p.EnableInterrupt(6)
	p.Sleep()
	p.Handle(6, func() {
		p.Store(gpiote+0x104, 0)
		p.Increment(result)
		p.Copy(result+8, gpio+0x810)
	})
	b := newBench(t, p)
	b.SetPin(4, false)
	b.SetPin(6, true) // whose input is disconnected
	for i, high := range []bool{true, true, false, true, false} {
		b.run(time.Duration(i+1) * time.Millisecond)
		b.SetPin(47, high)
	}
	b.run(time.Second)
	b.wantResults(2, 1<<3, 1<<15)
}

func TestSPIMExchangesBytesAtItsRate(t *testing.T) {
	p := program.New()
	p.StoreBytes(buffer, []byte{1, 2})
	for _, setting := range [][2]uint32{
		{0x508, 43}, {0x50C, 44}, {0x510, 45}, {0x524, 0x1000_0000}, {0x5C0, 0x55}, {0x500, 7},
		{0x544, buffer}, {0x548, 2}, {0x534, result}, {0x538, 4}, {0x010, 1},
	} {
		p.Store(spim+setting[0], setting[1])
	}
	p.AwaitEvent(spim + 0x118)
	b := finish(t, p)
	b.wantResults(0xAAAA_FDFE)
	b.wantTime(32 * time.Microsecond)
	if !bytes.Equal(b.sent, []byte{1, 2, 0x55, 0x55}) || b.bus != (nrf52840.SPIPins{SCK: 43, MOSI: 44, MISO: 45}) {
		t.Errorf("it sent %x on %+v", b.sent, b.bus)
	}
}

func TestTWIMFindsNoDevice(t *testing.T) {
	p := program.New()
	p.Store(twim+0x500, 6)
	p.Store(twim+0x008, 1) // STARTTX
	p.AwaitEvent(twim + 0x150)
	p.Store(twim+0x014, 1) // STOP, at once, as a probe of no bytes does
	p.AwaitEvent(twim + 0x104)
	p.Copy(result, twim+0x124)
	p.Copy(result+4, twim+0x4C4)
	finish(t, p).wantResults(1, 2)
}

func TestUARTESendsAtItsRate(t *testing.T) {
	p := program.New()
	p.Store(uarte+0x524, 0x1000_0000) // 1 Mbaud
	p.Store(uarte+0x544, buffer)
	p.Store(uarte+0x548, 20)
	p.Store(uarte+0x008, 1)
	p.AwaitEvent(uarte + 0x120)
	p.Copy(result, uarte+0x54C)
	b := finish(t, p)
	b.wantResults(20)
	b.wantTime(200 * time.Microsecond)
}

func TestSAADCAndTemp(t *testing.T) {
	p := program.New()
	p.Store(saadc+0x5F0, 2) // 12 bits
	p.Store(saadc+0x510, 4) // AIN3, at a gain of 1/6
	p.Store(saadc+0x520, 4)
	p.Store(saadc+0x528, 2<<8|1<<12) // at 1/4, against a quarter of the supply
	p.Store(saadc+0x62C, result)
	p.Store(saadc+0x630, 2)
	p.Store(saadc+0x000, 1)
	p.Store(saadc+0x004, 1)
	p.AwaitEvent(saadc + 0x104)
	p.Store(temp+0x000, 1)
	p.AwaitEvent(temp + 0x100)
	p.Copy(result+4, temp+0x508)
	finish(t, p).wantResults(2234<<16|2048, 1<<32-13)
}

func TestRNGDrawsFromTheSeed(t *testing.T) {
	p := program.New()
	p.Store(rng+0x000, 1)
	for i := range uint32(2) {
		p.AwaitEvent(rng + 0x100)
		p.Copy(result+4*i, rng+0x508)
	}
	p.Store(rng+0x004, 1)
	random := rand.New(rand.NewPCG(1, 2))
	finish(t, p).wantResults(random.Uint32N(256), random.Uint32N(256))
}

func TestTheWatchdogBitesOnceItIsNotFed(t *testing.T) {
	p := program.New()
	p.Store(wdt+0x504, 32767)
	p.Store(wdt+0x000, 1)
	p.Store(rtc+0x540, 16384)
	p.Store(rtc+0x344, 1<<16)
	p.Store(rtc+0x000, 1)
	p.AwaitEvent(rtc + 0x140)
	p.Store(wdt+0x600, 0x6E524635)
	p.Sleep()
	b := newBench(t, p)
	b.run(1499 * time.Millisecond)
	if err := b.Chip.Run(1501 * time.Millisecond); err == nil || !strings.Contains(err.Error(), "watchdog for 1s") {
		t.Errorf("got %v", err)
	}
}

func TestTheSoftDeviceErasesAndWritesInRealTime(t *testing.T) {
	const page, forbidden = 0xED, 15
	p := program.New()
	p.Store(buffer, 0xFFFF_FFFF)
	p.Call(0x12, result, buffer)
	p.Copy(result+4, buffer)
	p.Call(0x29, result+8, page<<12, buffer, 100)
	p.Copy(result+12, page<<12)
	p.Call(0x28, result+16, page)
	p.Copy(result+20, page<<12)
	p.Call(0x28, result+24, 1)
	b := finish(t, p)
	b.wantResults(0, 0xFFFF_FF00, 0, 0xFFFF_FF00, 0, 0xFFFF_FFFF, forbidden)
	b.wantTime(100*41*time.Microsecond + 85*time.Millisecond)
}

func TestNVMCWritesAndErases(t *testing.T) {
	const address = 0x80004
	p := program.New()
	p.Store(nvmc+0x504, 1)
	p.Store(address, 0x1234_5678)
	p.Copy(result, address)
	p.Store(nvmc+0x504, 2)
	p.Store(nvmc+0x508, address&^0xFFF)
	p.Await(nvmc+0x400, 1, 1)
	p.Copy(result+4, address)
	b := finish(t, p)
	b.wantResults(0x1234_5678, 0xFFFF_FFFF)
	b.wantTime(41*time.Microsecond + 85*time.Millisecond)
}

func TestQSPIWaitsForItsFlash(t *testing.T) {
	const address = 0x1010
	p := program.New()
	start := func(task, settings uint32, values ...uint32) {
		for i, value := range values {
			p.Store(qspi+settings+4*uint32(i), value)
		}
		p.Store(qspi+task, 1)
		p.AwaitEvent(qspi + 0x100)
	}
	instruct := func(opcode, answerTo uint32) {
		p.Store(qspi+0x634, 4<<8|opcode)
		p.AwaitEvent(qspi + 0x100)
		p.Copy(answerTo, qspi+0x638)
	}
	instruct(0x9F, result)
	p.Store(buffer, 0xCAFE)
	start(0x008, 0x510, address, buffer, 4)
	instruct(0x05, result+4)
	start(0x004, 0x504, address, result+8, 4)
	start(0x00C, 0x51C, address, 0)
	start(0x004, 0x504, address, result+12, 4)
	b := finish(t, p)
	b.wantResults(0x03_0201, 1, 0xCAFE, 0xFFFF_FFFF)
	b.wantTime(10*time.Millisecond + 8*time.Microsecond)
}

func TestTheHostOpensTheSerialPortAndLosesNothing(t *testing.T) {
	p := program.New()
	p.OpenSerial(buffer)
	echo := p.Here()
	p.ReadSerial(buffer)
	p.WriteSerial(buffer, program.SerialReceived)
	p.Jump(echo)
	b := newBench(t, p)
	text := []byte(strings.Repeat("typed before the port is open, ", 20))
	b.WriteSerial(text)
	b.run(50 * time.Millisecond)
	if got := b.ReadSerial(); !bytes.Equal(got, text) {
		t.Errorf("the echo is %q (%s)", got, b.Place())
	}
}

func TestWhatIsNotModelledStopsTheChip(t *testing.T) {
	tests := map[string]func(p *program.Program){
		"0x40001508":                   func(p *program.Program) { p.Copy(result, 0x4000_1508) }, // RADIO
		"0x40011510":                   func(p *program.Program) { p.Copy(result, rtc+0x510) },
		"0x00080000, written":          func(p *program.Program) { p.Store(0x80000, 0) },
		"call 0x10 to the SoftDevice":  func(p *program.Program) { p.Call(0x10, result) },
		"0x00000040, which is not RAM": func(p *program.Program) { p.Call(0x12, result, 0x40) },
		"writing to UICR":              func(p *program.Program) { p.Store(0x1000_120C, 0) },
		"task mode of GPIOTE":          func(p *program.Program) { p.Store(gpiote+0x510, 3) },
		"other than TWIM":              func(p *program.Program) { p.Store(twim+0x500, 7) },
		"instruction 0xb9":             func(p *program.Program) { p.Store(qspi+0x634, 0x1B9) },
	}
	for want, steps := range tests {
		p := program.New()
		steps(p)
		p.Sleep()
		if err := newBench(t, p).Chip.Run(time.Millisecond); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSystemOffAndReset(t *testing.T) {
	for want, write := range map[error][2]uint32{
		nrf52840.ErrSystemOff:     {clock + 0x500, 1},
		cortexm.ErrResetRequested: {0xE000_ED0C, 0x05FA_0004},
	} {
		p := program.New()
		p.Store(write[0], write[1])
		p.Sleep()
		if err := newBench(t, p).Chip.Run(time.Millisecond); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}
