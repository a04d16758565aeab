package cortexm

import (
	"errors"
	"strings"
	"testing"
)

func TestFaultsGiveTheirCauseAndPlace(t *testing.T) {
	const own = 1 // stands for the address of the instruction
	tests := []struct {
		source  string
		kind    FaultKind
		address uint32
	}{
		{`ldr r0, =0x40001000; at: ldr r5, [r0, #4]!`, Unmodelled, 0x4000_1004},
		{`ldr r0, =RAM+0xFFE; at: str r5, [r0]`, Unaligned, RAMBase + 0xFFE},
		{`ldr r0, =RAM+0x1000; at: strb r5, [r0]`, Unmodelled, RAMBase + 0x1000},
		{`movs r0, #0; at: str r5, [r0]`, Unmodelled, 0},
		{`ldr r0, =0xE000ED94; at: str r5, [r0]`, Unmodelled, 0xE000_ED94}, // the MPU
		{`ldr r0, =CCR; movs r1, #8; at: str r1, [r0]`, Unmodelled, scbCCR},
		{`ldr r0, =RAM; mov sp, r0; at: push {r0}`, Unmodelled, RAMBase - 4},
		{`ldr r0, =RAM+2; at: ldrd r4, r5, [r0]`, Unaligned, RAMBase + 2},
		{`ldr r0, =RAM+1; at: ldrexh r5, [r0]`, Unaligned, RAMBase + 1},
		{`at: udf 0`, Undefined, own},
		{`at: mcr p1, 0, r0, c0, c0`, Undefined, own},
		{`poke CPACR, 0xF00000; at: .inst.w 0xEE300B00`, Undefined, own}, // double precision
		{`at: vmov s0, r0`, NoCoprocessor, own},
		{`movs r0, #0; udiv r1, r0; poke CCR, 0x210; at: sdiv r5, r0`, DivideByZero, own},
		{`movs r0, #0; at: blx r0`, InvalidState, 0},
		{`ldr r0, =0x30000001; bx r0; .equ at, 0x30000000`, BadFetch, own},
		{`cpsid i; at: svc 0`, MaskedSVC, own},
		{`set CONTROL, 1; set CONTROL, 0; ldr r0, =ICSR; at: ldr r5, [r0]`, NotPrivileged, scbICSR},
		{"svc 0\nhandler svcall\nldr r0, =0xFFFFFFF5; at: bx r0", InvalidReturn, 0xFFFF_FFF5},
		{"svc 0\nhandler svcall\nldr r0, =0xFFFFFFF1; at: bx r0", InvalidReturn, 0xFFFF_FFF1},
		{`poke ISER, 1; poke ISPR, 1; at: nop`, InvalidState, 0}, // an empty vector
	}
	for _, test := range tests {
		m := load(t, `ldr r5, =0x5555;`+test.source+`; say 1`)
		fault, at := m.runToFault(), m.labels["at"]
		if test.address == own {
			test.address = at
		}
		if fault.Kind != test.kind || fault.Address != test.address || fault.Registers[PC] != at {
			t.Errorf("%s: got %v, want %s at %#x", test.source, fault, test.kind, at)
		}
		if !strings.Contains(fault.Error(), "r5=0x00005555") || len(m.notes) > 0 {
			t.Errorf("%s: it has gone on past %v", test.source, fault)
		}
		if again := m.runToFault(); again != fault {
			t.Errorf("%s: the next run gives %v", test.source, again)
		}
	}
}

func TestAResetKeepsRAM(t *testing.T) {
	m := load(t, `peek RAM; peek ISER; poke RAM, 7; poke ISER, 1; poke AIRCR, 4; poke AIRCR, 0x05FA0004; say 9`)
	for range 2 {
		if err := m.CPU.Run(1e6); !errors.Is(err, ErrResetRequested) {
			t.Fatal(err)
		}
		m.Reset(0)
	}
	m.wantNotes(0, 0, 7, 0)
}

func TestChangedCodeIsRun(t *testing.T) {
	m := load(t, `
	1:	ldr r0, constant; note r0; wfe; poke ICPR, 1; b 1b
	.align 2; constant: .word 1`)
	m.scb.scr = scrEventOnPending
	m.runFor(1000)
	for _, value := range []byte{2, 3} {
		m.flash[m.labels["constant"]] = value
		m.FlashChanged(m.labels["constant"], 1)
		m.SetIRQ(0, true)
		m.SetIRQ(0, false)
		m.runFor(1000)
	}
	m.wantNotes(1, 2, 3)

	// These are "movs r0, #N; bx lr".
	load(t, `
		ldr r1, =RAM+1; poke RAM, 0x47702001; blx r1; note r0
		poke RAM, 0x47702002; blx r1; note r0; bkpt`).finish(1, 2)
}

// Whatever a damaged image holds, the CPU stops or goes on. It never panics.
func FuzzAnyCode(f *testing.F) {
	f.Add([]byte("\x00\x04\x00\x20\x09\x00\x00\x00\x00\xbf\xfd\xe7"))
	f.Add([]byte("\x00\x04\x00\x20\x09\x00\x00\x00\x01\x48\x01\x60\x30\xbf\x00\x00\x00\xef\x00\xe0"))
	f.Fuzz(func(t *testing.T, flash []byte) {
		c := New(Config{Flash: flash, RAM: make([]byte, 0x400), Bus: noDevices{}, Interrupts: 48, PriorityBits: 3})
		c.Reset(0)
		c.scb.cpacr = cpacrFullAccess
		if err := c.Run(5000); err == nil && c.Cycles() < 5000 {
			t.Errorf("it ends in cycle %d without an error", c.Cycles())
		}
	})
}
