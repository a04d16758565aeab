package cortexm

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

// polling is a loop like a firmware's. A tick counts time, and the loop notes every fourth tick and each change of its
// input. On the way it calls a function twice, and yields through PendSV.
const polling = `
	poke RVR, 49999; poke CSR, 7; poke ISER, 1
loop:
	bl ticks; bl ticks; ldr r1, =RAM+4; ldr r2, [r1]; lsrs r0, #2; str r0, [r1]; cmp r0, r2; beq 1f; note r0
1:	ldr r0, =INPUT; ldr r0, [r0]; cmp r0, r4; beq 2f; mov r4, r0; note r0
2:	sync ICSR, 1<<28
	bl extra; b loop
ticks:
	push {r4, lr}; movs r4, #50
1:	subs r4, #1; bne 1b
	ldr r0, =RAM; ldr r0, [r0]; pop {r4, pc}
handler pendsv
	bx lr
handler systick
	ldr r0, =RAM; ldr r1, [r0]; adds r1, #1; str r1, [r0]; bx lr
handler irq0
	say 0xAA; poke LOWER, 0; bx lr
extra:
`

func TestSkippedPassesChangeNothing(t *testing.T) {
	// These end with the same registers in each pass, so that only what they read or write can tell passes apart.
	change := func(address, how string) string {
		return `ldr r0, =` + address + `; ldr r1, [r0];` + how + `; str r1, [r0]; movs r1, #0`
	}
	watch := func(address, shift string) string {
		const noteChange = `; cmp r0, r6; beq 1f; mov r6, r0; note r0; 1:`
		return `ldr r0, =` + address + `; ldr r0, [r0]; lsrs r0, #` + shift + noteChange
	}
	const countCycles = `cbnz r7, 2f; poke DEMCR, 1<<24; poke DWT, 1; movs r7, #1; 2:`
	tests := []struct {
		name, extra string
		skips       bool
	}{
		{"a plain loop", ``, true},
		{"a flag that flips in each pass", change("RAM+0x80", `eor r1, #1`), true},
		{"a count in RAM", change("RAM+0x80", `adds r1, #1`), false},
		{"a count in the next line of RAM", change("RAM+0x7E", `add r1, #1<<16`), false},
		{"a count in a system register", change("0xE000EF38", `adds r1, #8`), false},
		{"a count in a pair", `ldr r0, =RAM+0x7C; ldm r0, {r1, r2}; adds r2, #1; stm r0, {r1, r2}; movs r2, #0`, false},
		{"a count in a register", `adds r7, #1`, false},
		{"a count in the FPU", `poke CPACR, 0xF00000; vmov.f32 s0, #1.0; vadd.f32 s31, s0`, false},
		{"a write to a device", `say 1`, false},
		{"a device's counter", watch("COUNTER", "7"), false},
		{"SysTick's count", watch("CVR", "14"), false},
		{"the cycle counter", countCycles + watch("CYCCNT", "16"), false},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			program := assemble(t, polling+test.extra+"\nbx lr")
			skipping, reference := newMachine(t, program, Config{}), newMachine(t, program, Config{EveryCycle: true})
			skipping.live(true)
			reference.live(false)

			if len(reference.notes) < 20 || !slices.Equal(skipping.notes, reference.notes) {
				t.Errorf("it noted %x, and with every cycle %x", skipping.notes, reference.notes)
			}
			if !slices.Equal(skipping.notedAt, reference.notedAt) {
				t.Errorf("it noted in the cycles %d, and with every cycle in %d", skipping.notedAt, reference.notedAt)
			}
			sameRegisters := [zero]uint32(skipping.r[:]) == [zero]uint32(reference.r[:])
			if !sameRegisters || skipping.state != reference.state || !bytes.Equal(skipping.ram, reference.ram) {
				t.Error("it ends in another state")
			}
			share := float64(skipping.idle.skipped) / float64(skipping.Cycles())
			if test.skips && share < 0.8 || !test.skips && share > 0 || reference.idle.skipped > 0 {
				t.Errorf("it skipped %.2f of its cycles, and the reference %d cycles", share, reference.idle.skipped)
			}
		})
	}
}

func TestASkipToTheEndOfARunKeepsAnInstructionsCondition(t *testing.T) {
	program := assemble(t, `1: cmp r0, r0; itt ne; addne r7, #1; addne r7, #1; b 1b`)
	for pause := range uint64(12) {
		m := newMachine(t, program, Config{})
		m.runFor(1000 + pause)
		for _, cycles := range []uint64{m.idle.period, 1000} {
			if err := m.Resume(m.Cycles() + cycles); err != nil {
				t.Fatal(err)
			}
		}
		if m.r[7] != 0 || m.idle.skipped == 0 {
			t.Errorf("after a pause at 1000+%d it adds %d, and skips %d cycles", pause, m.r[7], m.idle.skipped)
		}
	}
}

// live gives the program seeded inputs and interrupts. With pauses, it also stops at other times, to no effect.
func (m *machine) live(pauses bool) {
	random := rand.New(rand.NewPCG(1, 2))
	var at uint64
	for range 30 {
		pause := at + random.Uint64N(50_000)
		at += 50_000 + random.Uint64N(50_000)
		run := m.CPU.Run
		if pauses {
			m.runFor(pause - min(pause, m.Cycles()))
			run = m.Resume
		}
		if err := run(at); err != nil {
			m.Fatal(err)
		}
		m.input = random.Uint32N(3)
		m.SetIRQ(0, random.IntN(3) == 0)
	}
}

// BenchmarkInterpreter sums a table, with the usual mix of loads, stores, calls and branches.
func BenchmarkInterpreter(b *testing.B) {
	program := assemble(b, `
	1:	ldr r4, =RAM; movs r5, #64
	2:	ldr r0, [r4]; bl mix; str r0, [r4], #4; subs r5, #1; bne 2b
		b 1b
	mix:
		push {r4, lr}; ldrb r4, [r4, #1]; add r0, r0, r4, lsl #3; adds r0, #7; it cs; eorcs r0, r4; pop {r4, pc}`)
	m := newMachine(nil, program, Config{EveryCycle: true})
	for b.Loop() {
		if err := m.CPU.Run(m.Cycles() + 1e6); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "MHz")
}
