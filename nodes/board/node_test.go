package board

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/board/cortexm"
	"github.com/meshbenchd/meshbench/nodes/board/internal/program"
	"github.com/meshbenchd/meshbench/nodes/board/nor"
	"github.com/meshbenchd/meshbench/nodes/board/nrf52840"
)

// Where the programs keep things.
const (
	scratch = cortexm.RAMBase
	command = cortexm.RAMBase + 0x100
	answer  = cortexm.RAMBase + 0x200
	page    = 0x80000
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func boot(t *testing.T, p *program.Program, b *Board, flash nodes.Flash) (*Node, *engine.Rig) {
	t.Helper()
	node := New(Config{Image: p.Image(), Board: b, Seed: 1, Name: "test", Flash: flash})
	rig, err := engine.Boot(node)
	must(t, err)
	t.Cleanup(rig.Halt)
	return node, rig
}

// radioDriver adds the steps that work a board's radio.
type radioDriver struct {
	*program.Program
	*Board
}

const spim = 0x4002_F000

func gpio(pin nrf52840.Pin, offset uint32) uint32 { return 0x5000_0000 + uint32(pin/32)*0x300 + offset }

func (d radioDriver) drive(pin nrf52840.Pin, high bool) {
	offset := uint32(0x50C)
	if high {
		offset = 0x508
	}
	d.Store(gpio(pin, offset), 1<<(pin%32))
	d.Store(gpio(pin, 0x518), 1<<(pin%32))
}

func (d radioDriver) await(pin nrf52840.Pin, level uint32) {
	d.Store(gpio(pin, 0x700+4*uint32(pin%32)), 0)
	d.Await(gpio(pin, 0x510), 1<<(pin%32), level<<(pin%32))
}

func (d radioDriver) send(data ...byte) {
	d.StoreBytes(command, data)
	d.await(d.Busy, 0)
	d.drive(d.NSS, false)
	d.Store(spim+0x534, answer)
	d.Store(spim+0x538, uint32(len(data)))
	d.Store(spim+0x544, command)
	d.Store(spim+0x548, uint32(len(data)))
	d.Store(spim+0x010, 1)
	d.AwaitEvent(spim + 0x118)
	d.drive(d.NSS, true)
}

// setUp tunes the radio to 868 MHz, SF7 and 125 kHz, for packets of four bytes.
func (d radioDriver) setUp() {
	for i, pin := range []nrf52840.Pin{d.SPI.SCK, d.SPI.MOSI, d.SPI.MISO} {
		d.Store(spim+0x508+4*uint32(i), uint32(pin))
	}
	d.Store(spim+0x500, 7)
	d.drive(d.NSS, true)
	d.drive(d.Reset, false)
	d.drive(d.Reset, true)
	d.send(0x8A, 1)
	d.send(0x86, 0x36, 0x40, 0, 0)
	d.send(0x8B, 7, 4, 1, 0)
	d.send(0x8C, 0, 8, 0, 4, 1, 0)
	d.send(0x08, 0, 3, 0, 3, 0, 0, 0, 0)
}

func (d radioDriver) listen() {
	d.send(0x02, 0xFF, 0xFF)
	d.send(0x82, 0xFF, 0xFF, 0xFF)
}

// relay is a program that prints the SNR of each packet, and sends the packet again.
func relay(b *Board) *program.Program {
	d := radioDriver{program.New(), b}
	d.OpenSerial(command)
	d.setUp()
	d.Store(scratch, 1)
	again := d.Here()
	d.listen()
	d.await(b.DIO1, 1)
	d.send(0x14, 0, 0, 0, 0) // GetPacketStatus
	d.WriteSerial(answer+3, scratch)
	d.send(0x02, 0xFF, 0xFF)
	d.send(0x83, 0, 0, 0)
	d.await(b.DIO1, 1)
	d.Jump(again)
	return d.Program
}

func TestEachBoardRelaysThroughItsRadio(t *testing.T) {
	for _, b := range Boards {
		t.Run(b.Name, func(t *testing.T) {
			_, rig := boot(t, relay(b), b, nodes.Memory{})
			must(t, rig.Run(50*time.Millisecond))
			for _, text := range []string{"ping", "pong"} {
				rig.Output, rig.Transmitted = nil, nil
				must(t, rig.Deliver([]byte(text), engine.Signal{RSSI: -110, SNR: 5.25}))
				heard := rig.Now()
				must(t, rig.Run(40*time.Millisecond))
				sent := rig.Transmitted
				if len(sent) != 1 || string(sent[0].Data) != text || sent[0].At > heard+2*time.Millisecond {
					t.Fatalf("it heard %q at %v, and sent %v", text, heard, sent)
				}
				if !bytes.Equal(rig.Output, []byte{21}) {
					t.Errorf("it printed %v, and not the SNR in quarters", rig.Output)
				}
			}
		})
	}
}

func TestPacketsThatComePastTheAirWaitTheirTurn(t *testing.T) {
	node, rig := boot(t, relay(Boards[0]), Boards[0], nodes.Memory{})
	must(t, rig.Run(50*time.Millisecond))
	for _, text := range []string{"ping", "pong"} {
		node.Detect(rig.Now())
		node.Receive(rig.Now(), &engine.Packet{Data: []byte(text)}, engine.Signal{})
	}
	must(t, rig.Idle(100*time.Millisecond))
	if sent := rig.Transmitted; len(sent) != 2 || string(sent[0].Data)+string(sent[1].Data) != "pingpong" {
		t.Errorf("it sent %v", sent)
	}
}

func TestAPacketFromPastTheAirIsOfferedAgainUntilItIsRead(t *testing.T) {
	d := radioDriver{program.New(), Boards[0]}
	d.OpenSerial(command)
	d.setUp()
	d.Store(scratch, 1)
	d.listen()
	d.await(d.DIO1, 1)
	again := d.Here()
	d.listen() // which the first time misses the packet
	d.await(d.DIO1, 1)
	d.send(0x13, 0, 0, 0) // GetRxBufferStatus
	d.WriteSerial(answer+2, scratch)
	d.Jump(again)
	node, rig := boot(t, d.Program, d.Board, nodes.Memory{})
	must(t, rig.Run(50*time.Millisecond))
	for _, text := range []string{"a", "bc"} {
		node.Receive(rig.Now(), &engine.Packet{Data: []byte(text)}, engine.Signal{})
	}
	must(t, rig.Run(50*time.Millisecond))
	if !bytes.Equal(rig.Output, []byte{1, 2}) {
		t.Errorf("it read packets of the lengths %v", rig.Output)
	}
}

// saver is a program that clears a page of flash, erases it, writes a word, and reboots.
func saver() *program.Program {
	p := program.New()
	p.Call(0x29, scratch, page, answer, 1024) // until 42 ms
	p.Call(0x28, scratch, page/nor.PageSize)  // until 127 ms
	p.Store(command, 0x0403_0201)
	p.Call(0x29, scratch, page, command, 1)
	p.Store(0xE000_ED0C, 0x05FA_0004)
	p.Sleep()
	return p
}

func keptPage(t *testing.T, node *Node) []byte {
	t.Helper()
	s, err := loadStorage(&node.config)
	must(t, err)
	return s.internal().Data[page:][:nor.PageSize]
}

func TestOnlyChangedPagesAreKeptThroughAReboot(t *testing.T) {
	flash := nodes.Memory{}
	node, rig := boot(t, saver(), Boards[0], flash)
	must(t, rig.Run(time.Second))
	if rig.Reboots != 1 {
		t.Errorf("it asked for %d reboots", rig.Reboots)
	}
	must(t, rig.Cycle())
	if got := keptPage(t, node)[:5]; !bytes.Equal(got, []byte{1, 2, 3, 4, 0xFF}) {
		t.Errorf("the page starts with %x", got)
	}
	if got := len(flash[pagesFile]); got != len(pagesHeader)+pageRecordSize {
		t.Errorf("%d bytes are kept, and not one page", got)
	}
}

func TestAPowerCutLeavesFlashPartDone(t *testing.T) {
	cutAt := func(d time.Duration) []byte {
		node, rig := boot(t, saver(), Boards[0], nodes.Memory{})
		must(t, rig.Run(d))
		if !node.WritingFlash() {
			t.Errorf("at %v it is not writing", d)
		}
		rig.Halt()
		return keptPage(t, node)
	}
	if written := bytes.Count(cutAt(21*time.Millisecond), []byte{0}); written < 2040 || written > 2056 {
		t.Errorf("half a write has cleared %d bytes", written)
	}
	halfErased := cutAt(85 * time.Millisecond)
	if whole := bytes.Count(halfErased, []byte{0}) + bytes.Count(halfErased, []byte{0xFF}); whole > 100 {
		t.Errorf("half an erase has left %d bytes as they were or should be", whole)
	}
	if !bytes.Equal(halfErased, cutAt(85*time.Millisecond)) {
		t.Error("the damage does not follow from the seed")
	}
}

func FuzzKeptPages(f *testing.F) {
	f.Add([]byte(pagesHeader), []byte{1, 0, 0x10, 0, 0})
	f.Add([]byte(pagesHeader), []byte{0, 0, 0, 0x10, 0})
	f.Add([]byte("meshbench board flash 2\n"), []byte{0, 0, 0, 0, 0})
	f.Fuzz(func(t *testing.T, header, record []byte) {
		file := slices.Concat(header, record, make([]byte, nor.PageSize))
		s, err := loadStorage(&Config{Image: saver().Image(), Board: Named("xiao_nrf52"), Flash: nodes.Memory{pagesFile: file}})
		if err == nil && (s.changes() == 0 || !bytes.HasPrefix(file, []byte(pagesHeader))) {
			t.Errorf("it took %q", file[:len(file)-nor.PageSize])
		}
		if err != nil && !errors.Is(err, errDamagedPages) {
			t.Error(err)
		}
	})
}

func TestFilesAreTheSameWhetherTheBoardIsOnOrOff(t *testing.T) {
	node, rig := boot(t, saver(), Boards[0], nodes.Memory{})
	files := node.Files()
	if _, err := files.Read("key"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("blank flash gives %v", err)
	}
	must(t, files.Write("key", []byte("one")))
	rig.Halt()
	first, _ := files.Read("key")
	must(t, files.Write("key", []byte("two")))
	must(t, rig.Cycle())
	if second, _ := files.Read("key"); string(first) != "one" || string(second) != "two" {
		t.Errorf("read %q and %q", first, second)
	}
}

// addTask lays a task out as FreeRTOS does, with a stack of 64 bytes just below its control block.
func addTask(p *program.Program, block uint32, name string) {
	p.StoreBytes(block-64, bytes.Repeat([]byte{stackFill}, 64))
	p.StoreBytes(block+nameField, []byte(name))
	p.Store(block+savedPointerField, block-4)
	p.Store(block+stackField, block-64)
	p.Store(block+stateOwnerField, block)
	p.Store(block+eventOwnerField, block)
}

func TestStacks(t *testing.T) {
	p := program.New()
	addTask(p, command, "loop")
	addTask(p, answer, "Callback")
	p.Store(command-24, 1)
	p.Sleep()
	node, rig := boot(t, p, Boards[0], nodes.Memory{})
	must(t, rig.Run(2*time.Second))
	want := []nodes.Stack{{Task: "Callback", Unused: 64}, {Task: "loop", Unused: 40}}
	if got := node.Stacks(); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestFailuresAreReported(t *testing.T) {
	const undefined, branchToItself = 0xDE00, 0xE7FE
	tests := map[string]func(p *program.Program){
		"hard fault: undefined instruction: 0x00026108 (pc=0x00026108": func(p *program.Program) {
			p.Set(5, 0xBAD)
			p.Emit(undefined)
		},
		"not modelled: 0x40001000":    func(p *program.Program) { p.Store(0x4000_1000, 1) },
		"alone for 8s (pc=0x00026100": func(p *program.Program) { p.Emit(branchToItself) },
		"the firmware hangs":          func(*program.Program) {},
		"it switched itself off":      func(p *program.Program) { p.Store(0x4000_0500, 1) },
		`the stack of its task "loop"`: func(p *program.Program) {
			addTask(p, command, "loop")
			p.Store(command-64, 0)
		},
		`the stack of its task "usbd"`: func(p *program.Program) {
			addTask(p, command, "usbd")
			p.Store(command+savedPointerField, command-80)
			p.Emit(undefined)
		},
	}
	for want, steps := range tests {
		p := program.New()
		steps(p)
		p.Sleep()
		_, rig := boot(t, p, Boards[0], nodes.Memory{})
		err := rig.Run(time.Minute)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if fault, ok := errors.AsType[*HardFault](err); ok && fault.Kind == cortexm.Undefined && fault.Registers[5] != 0xBAD {
			t.Errorf("the fault has the registers %x", fault.Registers)
		}
	}
}

func TestSleepingWithTheRadioListeningIsNoHang(t *testing.T) {
	d := radioDriver{program.New(), Boards[0]}
	d.setUp()
	d.listen()
	d.Sleep()
	_, rig := boot(t, d.Program, d.Board, nodes.Memory{})
	must(t, rig.Run(time.Minute))
	must(t, rig.Deliver([]byte("ping"), engine.Signal{}))
	if err := rig.Run(time.Minute); !errors.Is(err, ErrHang) {
		t.Errorf("a packet that it never reads gives %v", err)
	}
}
