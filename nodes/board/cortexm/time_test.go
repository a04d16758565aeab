package cortexm

import "testing"

func TestSleep(t *testing.T) {
	const handler = "; say 9; bkpt\nhandler irq0\nsay 0; poke LOWER, 0; bx lr"
	tests := []scenario{
		{"WFI ends with an interrupt", `poke ISER, 1; wfi`, []uint32{0, 9}},
		{"WFI ends under PRIMASK", `poke ISER, 1; cpsid i; wfi`, []uint32{9}},
		{"WFE ends with an interrupt", `poke ISER, 1; sev; wfe; wfe`, []uint32{0, 9}},
		{"WFE ends with a disabled interrupt under SEVONPEND", `poke SCR, 1<<4; wfe`, []uint32{9}},
		{"WFI goes on with a disabled interrupt", `poke SCR, 1<<4; wfi`, nil},
		{"WFI goes on under BASEPRI", `poke IPR, 0x40; poke ISER, 1; set BASEPRI, 0x40; wfi`, nil},
		{"WFE goes on under PRIMASK", `poke ISER, 1; cpsid i; wfe`, nil},
		{"SLEEPONEXIT sleeps again", `poke SCR, 1<<1; poke ISER, 1; wfi`, []uint32{0}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			m := load(t, test.source+handler)
			m.runFor(1e9)
			if !m.Asleep() || m.Cycles() != 1e9 || len(m.notes) > 0 {
				t.Fatalf("asleep is %v in cycle %d, with the notes %v", m.Asleep(), m.Cycles(), m.notes)
			}
			m.SetIRQ(0, true)
			if m.Asleep() != (test.notes == nil) {
				t.Errorf("with the line high, asleep is %v", m.Asleep())
			}
			_ = m.CPU.Run(2e9) // The notes tell how it ends.
			m.wantNotes(test.notes...)
		})
	}
}

func TestSysTickInterruptsOncePerPeriod(t *testing.T) {
	m := load(t, `
		poke RVR, 999; poke CVR, 0; poke CSR, 7
	1:	wfi; b 1b
	handler systick
		peek CSR; peek CSR; bx lr`)
	m.runFor(3500)
	m.wantNotes(0x1_0007, 7, 0x1_0007, 7, 0x1_0007, 7)
	if period := m.notedAt[4] - m.notedAt[2]; period != 1000 || m.Asleep() {
		t.Errorf("the period is %d, and it waits for a line: %v", period, m.Asleep())
	}
}

// A pass of this loop takes a cycle to subtract, and three to branch.
func TestCountersCountCycles(t *testing.T) {
	const measure = `
		ldr r2, [r1]; movs r0, #100; isb
	1:	subs r0, #1; bne 1b
		ldr r3, [r1]; subs r0, r3, r2; it mi; negmi r0, r0; add r0, #20; mov r1, #40; udiv r0, r1; note r0; bkpt`
	runScenarios(t, []scenario{
		{"SysTick", `poke RVR, 99999; sync CSR, 5; ldr r1, =CVR;` + measure, []uint32{400 / 40}},
		{"CYCCNT", `poke DEMCR, 1<<24; sync DWT, 1; ldr r1, =CYCCNT;` + measure, []uint32{400 / 40}},
		{"CYCCNT without trace", `sync DWT, 1; ldr r1, =CYCCNT;` + measure, []uint32{0}},
	})
}

func TestTheCycleCounterStandsStillInSleep(t *testing.T) {
	m := load(t, `poke DEMCR, 1<<24; poke DWT, 1; poke SCR, 1<<4; poke CYCCNT, 5000; wfe; peek CYCCNT; bkpt`)
	m.runFor(1e6)
	m.SetIRQ(0, true)
	_ = m.runToFault()
	if count := m.notes[0]; count <= 5000 || count > 5020 {
		t.Errorf("it reads %d", count)
	}
}

// Each of these additions takes a cycle, so the sum tells before which one the interrupt came.
func TestAnInterruptComesBeforeTheNextInstruction(t *testing.T) {
	program := assemble(t, `
		poke ISER, 1; movs r4, #0; say 0
		adds r4, #1; adds r4, #1; itete ne; addne r4, #1; addeq r4, #100; addne r4, #1; addeq r4, #100; adds r4, #1
		note r4; bkpt
	handler irq0
		note r4; cmp r0, r0; poke LOWER, 0; bx lr`)
	for cycles, sum := range []uint32{0, 1, 2, 2, 3, 3, 4, 4, 5} {
		m := newMachine(t, program, Config{})
		for len(m.notes) == 0 {
			m.runFor(1)
		}
		m.runFor(uint64(cycles))
		m.SetIRQ(0, true)
		m.finish(0, sum, 5)
	}
}

// hookedBus calls a function before each write.
type hookedBus struct {
	*machine
	hook func()
}

func (b hookedBus) Write(address uint32, size int, value uint32) bool {
	b.hook()
	return b.machine.Write(address, size, value)
}

func TestAnAccessCanEndTheRunEarly(t *testing.T) {
	m := load(t, `say 1; .rept 20; adds r4, #1; .endr; wfi`)
	m.config.Bus = hookedBus{m, func() { m.EndRunBy(m.Cycles() + 7) }}
	m.runFor(1e6)
	if m.Cycles() != m.notedAt[0]+7 || m.Register(4) != 7 {
		t.Errorf("it ran from cycle %d to %d, and counted %d", m.notedAt[0], m.Cycles(), m.Register(4))
	}
}

func TestNothingRunsInAStall(t *testing.T) {
	m := load(t, `say 1; adds r4, #1; wfi`)
	m.config.Bus = hookedBus{m, func() { m.Stall(5000) }}
	m.runFor(1000)
	if m.Cycles() < 5000 || m.Register(4) != 0 {
		t.Errorf("in cycle %d it has counted %d", m.Cycles(), m.Register(4))
	}
}
