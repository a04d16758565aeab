package sx1262

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
)

var longFast = rf.Radio{Freq: 906_875_000, Bandwidth: 250_000, SF: 11, CR: 5, Preamble: 16, SyncWord: 0x2B}

// bench is a chip's host and its air. The tests write opcodes and flags as the datasheet's numbers.
type bench struct {
	*Chip
	t      testing.TB
	time   time.Duration
	radio  rf.Radio
	power  rf.DBm
	sent   [][]byte
	active bool
	misses int
}

func (b *bench) Transmit(p *engine.Packet) { b.sent = append(b.sent, p.Data) }
func (b *bench) Tune(r rf.Radio)           { b.radio = r }
func (b *bench) SetPower(p rf.DBm)         { b.power = p }
func (b *bench) Active() bool              { return b.active }
func (b *bench) Miss()                     { b.misses++ }

// newBench returns a chip in standby on LongFast, with every interrupt enabled and TxDone and RxDone on DIO1.
func newBench(t testing.TB) *bench {
	b := &bench{t: t}
	b.Chip = New(b, rand.New(rand.NewPCG(1, 2)))
	b.do(0x8A, 1)
	b.do(binary.BigEndian.AppendUint32([]byte{0x86}, 950_927_360)...)
	b.do(0x8B, 11, 5, 1, 0)
	b.do(0x8C, 0, 16, 0, 255, 1, 0)
	b.do(0x0D, 0x07, 0x40, 0x24, 0xB4)
	b.do(0x08, 0x03, 0xFF, 0x00, 0x03, 0, 0, 0, 0)
	return b
}

// do waits for BUSY to fall, and returns what the chip sends in one transaction.
func (b *bench) do(data ...byte) []byte {
	b.time = max(b.time, b.BusyUntil())
	b.Transfer(b.time, data)
	return data
}

func (b *bench) wait(d time.Duration) {
	b.time += d
	b.Advance(b.time)
}

func (b *bench) listenForever() { b.do(0x82, 0xFF, 0xFF, 0xFF) }

func (b *bench) wantFlags(want uint16) {
	b.t.Helper()
	if got := word(b.do(0x12, 0, 0, 0)[2:]); got != want {
		b.t.Fatalf("the interrupt flags are %#04x, want %#04x", got, want)
	}
}

func (b *bench) wantMode(want byte) {
	b.t.Helper()
	if got := b.do(0xC0, 0)[1] >> 4; got != want {
		b.t.Fatalf("the mode is %d, want %d", got, want)
	}
}

func (b *bench) packet() []byte {
	status := b.do(0x13, 0, 0, 0)
	return b.do(append([]byte{0x1E, status[3], 0}, make([]byte, status[2])...)...)[3:]
}

func TestSendsItsBufferWithItsSettings(t *testing.T) {
	b := newBench(t)
	b.do(0x8F, 254, 0) // the packet wraps around the buffer's end
	b.do(0x0E, 254, 'p', 'i', 'n', 'g')
	b.do(0x8C, 0, 16, 0, 4, 1, 0)
	b.do(0x8E, 17, 4)
	b.do(0x93, 0x30)
	b.do(0x83, 0, 0, 0)
	if len(b.sent) != 1 || string(b.sent[0]) != "ping" || b.radio != longFast || b.power != 17 {
		t.Fatalf("sent %q on %+v at %v dBm", b.sent, b.radio, b.power)
	}
	b.wantMode(6)
	b.Sent(b.time)
	b.wantFlags(0) // its airtime is not over
	b.wait(longFast.Airtime(4))
	if !b.DIO1() {
		t.Fatal("TxDone did not reach DIO1")
	}
	b.wantFlags(0x001)
	b.wantMode(3)
}

func TestASmallerAmplifierGivesLessPower(t *testing.T) {
	for setting, want := range map[amplifier]rf.DBm{
		{4, 7, 22}: 22, {4, 7, -9}: -9, {4, 7, 100}: 22, {2, 2, 22}: 14, {3, 6, 22}: 20, {3, 5, 10}: 7,
	} {
		if got := setting.output(); got != want {
			t.Errorf("%+v gives %v dBm, want %v", setting, got, want)
		}
	}
}

func TestReceivesStageByStage(t *testing.T) {
	b := newBench(t)
	b.listenForever()
	b.Detect(b.time)
	b.wantFlags(0)
	b.wait(longFast.Symbols(5))
	b.wantFlags(0x004)
	b.wait(longFast.Symbols(24))
	b.wantFlags(0x014)
	if b.DIO1() {
		t.Fatal("a flag that is not routed to DIO1 raised it")
	}
	b.Receive(b.time, []byte("hello"), engine.Signal{RSSI: -121.5, SNR: -7.25})
	b.wantFlags(0x016)
	if got := b.packet(); string(got) != "hello" || !b.DIO1() {
		t.Fatalf("the buffer has %q, and DIO1 is %v", got, b.DIO1())
	}
	if got := b.do(0x14, 0, 0, 0, 0)[2:]; !bytes.Equal(got, []byte{243, 256 - 29, 243}) {
		t.Errorf("the packet's status is %d", got)
	}
	if got := b.do(0x15, 0, 0)[2]; got != 228 && got != 229 {
		t.Errorf("the noise is -%d/2 dBm, want the packet's RSSI less its SNR", got)
	}
	b.do(0x02, 0, 0x02)
	b.wantFlags(0x014)
	b.wantMode(5)
}

func TestAMaskedInterruptSetsNoFlag(t *testing.T) {
	b := newBench(t)
	b.do(0x08, 0, 0x02, 0, 0x10, 0, 0, 0, 0)
	b.listenForever()
	b.Receive(b.time, []byte{1}, engine.Signal{})
	b.wantFlags(0x002)
	if b.DIO1() {
		t.Error("DIO1 is high")
	}
}

func TestADamagedPacketFailsItsHeaderOrItsCRC(t *testing.T) {
	for symbols, flags := range map[int]uint16{2: 0, 20: 0x024, 40: 0x056} {
		b := newBench(t)
		b.listenForever()
		b.Detect(b.time)
		b.wait(longFast.Symbols(symbols))
		b.Lose(b.time, []byte("hello"))
		b.wantFlags(flags)
		if got := b.packet(); flags&2 != 0 && (len(got) != 5 || string(got) == "hello") {
			t.Errorf("the buffer has %q, want five bytes with damage", got)
		}
	}
}

func TestListeningAgainCatchesAPacketOnlyInItsPreamble(t *testing.T) {
	for symbols, misses := range map[int]int{1: 0, 11: 0, 13: 1, 40: 1} {
		for _, listening := range []bool{false, true} {
			b := newBench(t)
			b.listenForever()
			if !listening {
				b.do(0x80, 0)
			}
			b.Detect(b.time)
			b.wait(longFast.Symbols(symbols))
			b.do(0x80, 0)
			b.do(0x02, 0xFF, 0xFF)
			b.listenForever()
			b.wait(longFast.Symbols(30))
			if b.misses != misses {
				t.Fatalf("after %d symbols the air was told of %d misses, want %d", symbols, b.misses, misses)
			}
			b.wantFlags(0x014 * uint16(1-misses))
		}
	}
}

func TestASingleReceptionEndsAtItsTimeoutUnlessAHeaderCame(t *testing.T) {
	b := newBench(t)
	b.do(0x82, 0x00, 0xFA, 0x00) // one second
	b.wait(time.Second - time.Millisecond)
	b.wantFlags(0)
	b.wait(time.Millisecond)
	b.wantFlags(0x200)
	b.wantMode(2)

	b.do(0x02, 0xFF, 0xFF)
	b.do(0x82, 0x00, 0xFA, 0x00)
	b.Detect(b.time)
	b.wait(2 * time.Second)
	b.Receive(b.time, []byte{1}, engine.Signal{})
	b.wantFlags(0x016)
	b.wantMode(2)
}

func TestDetectsActivity(t *testing.T) {
	for _, c := range []struct {
		active     bool
		exit, mode byte
		flags      uint16
	}{{false, 0, 2, 0x080}, {true, 0, 2, 0x180}, {false, 1, 2, 0x080}, {true, 1, 5, 0x180}} {
		b := newBench(t)
		b.active = c.active
		b.do(0x88, 1, 24, 10, c.exit, 0, 0, 0)
		b.do(0xC5)
		b.wait(longFast.Symbols(2))
		b.wantFlags(0)
		b.wait(longFast.Symbols(1))
		b.wantFlags(c.flags)
		b.wantMode(c.mode)
	}
}

func TestOnlyAWarmStartKeepsTheSettings(t *testing.T) {
	sleep := func(config byte) func(*bench) {
		return func(b *bench) {
			b.do(0x84, config)
			b.wait(time.Hour)
			if !b.Busy(b.time) {
				t.Error("BUSY is low in sleep")
			}
			b.Transfer(b.time, []byte{0x8A, 3}) // it wakes the chip, and is lost
		}
	}
	reset := func(b *bench) {
		b.SetReset(b.time, true)
		b.SetReset(b.time, false)
	}
	for name, c := range map[string]struct {
		restart          func(*bench)
		packetType, sync byte
	}{"warm": {sleep(4), 1, 0x24}, "cold": {sleep(0), 0, 0x14}, "reset": {reset, 0, 0x14}} {
		b := newBench(t)
		c.restart(b)
		packetType, sync := b.do(0x11, 0, 0)[2], b.do(0x1D, 0x07, 0x40, 0, 0)[4]
		if packetType != c.packetType || sync != c.sync {
			t.Errorf("%s: the packet type is %d and the sync word starts with %#x", name, packetType, sync)
		}
	}
}

func TestReportsABadCommandOnce(t *testing.T) {
	b := newBench(t)
	for _, bad := range [][]byte{{0x55}, {0x86, 1, 2}} {
		b.do(bad...)
		if first, second := b.do(0xC0, 0)[1], b.do(0xC0, 0)[1]; first != 0x28 || second != 0x22 {
			t.Errorf("the status is %#x and then %#x", first, second)
		}
	}
}

func TestHasItsVersionAndDrawsRandomNumbersWhileItListens(t *testing.T) {
	b := newBench(t)
	if got := b.do(0x1D, 0x03, 0x20, 0, 0, 0, 0, 0, 0, 0)[4:]; string(got) != "SX1261" {
		t.Errorf("the version is %q", got)
	}
	changes := func() bool {
		return !bytes.Equal(b.do(0x1D, 0x08, 0x19, 0, 0, 0, 0, 0), b.do(0x1D, 0x08, 0x19, 0, 0, 0, 0, 0))
	}
	if changes() {
		t.Error("the number changes in standby")
	}
	b.listenForever()
	if !changes() {
		t.Error("the number stays the same")
	}
}

func TestIsOffTheAirWithSettingsThatItDoesNotCarry(t *testing.T) {
	gfsk, sf4 := []byte{0x8A, 0}, []byte{0x8B, 4, 5, 1, 0}
	implicitHeader, invertedIQ := []byte{0x8C, 0, 16, 1, 9, 1, 0}, []byte{0x8C, 0, 16, 0, 9, 1, 1}
	for _, setting := range [][]byte{gfsk, sf4, implicitHeader, invertedIQ} {
		b := newBench(t)
		b.listenForever()
		b.do(setting...)
		b.listenForever()
		b.Receive(b.time, []byte{1}, engine.Signal{})
		b.wantFlags(0)
		if b.radio.Valid() {
			t.Errorf("it is tuned to %v", b.radio)
		}
	}
}

func TestRetunesAtOnceOnlyWhileItListens(t *testing.T) {
	b := newBench(t)
	b.listenForever()
	b.do(0x8B, 9, 5, 1, 0)
	if b.radio.SF != 9 {
		t.Errorf("while it listens, it is tuned to %v", b.radio)
	}
	b.do(0x80, 0)
	b.do(0x8B, 7, 5, 1, 0)
	if b.radio.SF != 9 {
		t.Errorf("in standby, it is tuned to %v", b.radio)
	}
}

// FuzzChip mixes any bytes on the bus with any events. Time must move on, and DIO1 must keep what Steady promised.
func FuzzChip(f *testing.F) {
	f.Add([]byte{4, 0x82, 0xFF, 0xFF, 0xFF, 12, 16, 200, 13, 3, 0x02, 0xFF, 0xFF, 1, 0xC5, 16, 9, 4, 0x83, 0, 0, 1, 15})
	random := rand.NewChaCha8([32]byte{})
	for range 50 {
		script := make([]byte, 4000)
		_, _ = random.Read(script)
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script []byte) {
		b := newBench(t)
		for in := bytes.NewBuffer(script); in.Len() > 0; {
			step, _ := in.ReadByte()
			switch step %= 19; step {
			case 12:
				b.Detect(b.time)
			case 13:
				b.Receive(b.time, in.Next(9), engine.Signal{RSSI: -200, SNR: 90})
			case 14:
				b.Lose(b.time, in.Next(3))
			case 15:
				b.Sent(b.time)
			case 16:
				level, steady := b.DIO1(), b.Steady(b.time)
				milliseconds, _ := in.ReadByte()
				b.wait(time.Duration(milliseconds) * time.Millisecond)
				if b.time < steady && b.DIO1() != level {
					t.Fatalf("DIO1 changed by %v, and was to be steady until %v", b.time, steady)
				}
			case 17:
				b.active = !b.active
			case 18:
				b.SetReset(b.time, in.Len()%8 == 0)
			default:
				b.wait(time.Millisecond)
				b.Transfer(b.time, bytes.Clone(in.Next(int(step))))
			}
			b.Advance(b.time)
			if b.Next() <= b.time {
				t.Fatalf("at %v the chip is due at %v", b.time, b.Next())
			}
		}
	})
}
