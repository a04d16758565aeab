package cortexm

import "testing"

func TestExceptions(t *testing.T) {
	runScenarios(t, []scenario{
		{"the frame holds the caller's registers", `
			movs r0, #10; movs r3, #13; mov lr, #15; set APSR_nzcvq, 0xA8000000; mov r12, #14
			svc 1
		back: note r0; note r3; note lr; note sp; show APSR; bkpt
		handler svcall
			note lr; note sp; show IPSR
			ldr r0, [sp, #16]; note r0
			ldr r0, [sp, #24]; ldr r1, =back; subs r0, r1; note r0
			ldr r0, [sp, #28]; note r0
			movs r0, #99; str r0, [sp]; movs r3, #0; bx lr`,
			[]uint32{0xFFFF_FFF9, mainStack - 32, 11, 14, 0, 0xA900_0000, 99, 13, 15, mainStack, 0xA800_0000}},

		{"the frame is aligned to 8 bytes", `
			push {r0}; svc 1; note sp; bkpt
		handler svcall
			note sp; ldr r0, [sp, #28]; and r0, #0x200; note r0; bx lr`,
			[]uint32{mainStack - 40, 0x200, mainStack - 4}},

		{"a handler runs on the main stack", `
			set PSP, PROCESS_STACK; set CONTROL, 2; svc 1; note sp; show CONTROL; show MSP; bkpt
		handler svcall
			note lr; note sp; show PSP; show CONTROL; push {lr}; pop {pc}`,
			[]uint32{0xFFFF_FFFD, mainStack, processStack - 32, 0, processStack, 2, mainStack}},

		{"an IT block goes on after a supervisor call", `
			movs r4, #0; movs r5, #0; cmp r4, #0
			itte eq; svceq 1; moveq r4, #1; movne r5, #1
			note r4; note r5; bkpt
		handler svcall
			movs r0, #7; note r0; bx lr`,
			[]uint32{7, 1, 0}},

		{"only a more urgent interrupt preempts", `
			poke IPR, 0x402040; poke ISER, 7; sync STIR, 0; say 9; bkpt
		handler irq0
			say 1; sync STIR, 2; sync STIR, 1; say 2; bx lr
		handler irq1
			note lr; peek IABR; peek ICSR; bx lr
		handler irq2
			note lr; bx lr`,
			[]uint32{1, 0xFFFF_FFF1, 3, 1<<22 | 18<<12 | 17, 2, 0xFFFF_FFF9, 9}},

		{"a subpriority orders, and does not preempt", `
			poke AIRCR, 0x05FA0500; poke IPR, 0x002020; poke ISER, 7; sync STIR, 0; bkpt
		handler irq0
			sync ISPR, 6; say 0; bx lr
		handler irq1
			say 1; bx lr
		handler irq2
			say 2; bx lr`,
			[]uint32{0, 2, 1}},

		{"BASEPRI masks from its own priority down", `
			poke IPR, 0x2040; poke ISER, 3; set BASEPRI, 0x5F; sync ISPR, 3; show BASEPRI
			set BASEPRI_MAX, 0x60; set BASEPRI_MAX, 0; show BASEPRI; set BASEPRI, 0; say 9; bkpt
		handler irq0
			say 0; bx lr
		handler irq1
			say 1; bx lr`,
			[]uint32{1, 0x40, 0x40, 0, 9}},

		{"PRIMASK and FAULTMASK mask all but NMI", `
			cpsid i; sync ICSR, 1<<28; say 1; cpsid f; cpsie i; sync ICSR, 1<<31; show FAULTMASK; cpsie f; say 9; bkpt
		handler nmi
			show IPSR; bx lr
		handler pendsv
			show IPSR; bx lr`,
			[]uint32{1, 2, 1, 14, 9}},

		{"an interrupt waits until it is enabled", `
			sync ISPR+4, 1<<15; peek ISPR+4; sync ISER+4, 0xFFFFFFFF; peek ISER+4; peek ISPR+4
			sync ICER+4, 1<<15; sync STIR, 47; sync ICPR+4, 1<<15; sync ISER+4, 1<<15; bkpt
		handler irq47
			show IPSR; bx lr`,
			[]uint32{1 << 15, 63, 0xFFFF, 0}},

		{"a line that stays high interrupts again", `
			movs r4, #0; poke RAISE, 0; poke ICPR, 1; peek ISPR; sync ISER, 1; note r4; bkpt
		handler irq0
			adds r4, #1; cmp r4, #3; bne 1f; poke LOWER, 0
		1:	bx lr`,
			[]uint32{1, 3}},

		{"a priority has only the chip's bits", `
			ldr r0, =IPR; movs r1, #0xFF; strb r1, [r0, #1]; peek IPR; poke SHPR3, 0xFFFFFFFF; peek SHPR3; bkpt`,
			[]uint32{0xE000, 0xE0E0_00E0}},

		{"VTOR moves the vectors", `
			poke RAM+4*11, moved; poke VTOR, RAM; svc 0; bkpt
		handler moved
			say 1; bx lr`,
			[]uint32{1}},

		{"an exception closes the exclusive monitor", `
			ldr r0, =RAM; movs r4, #5
			ldrex r1, [r0]; strex r2, r4, [r0]; note r2
			ldrex r1, [r0]; svc 0; strex r2, r0, [r0]; note r2
			ldrexb r1, [r0]; clrex; strexb r2, r0, [r0]; note r2; peek RAM; bkpt
		handler svcall
			bx lr`,
			[]uint32{0, 1, 1, 5}},
	})
}

func TestTheFPUsContext(t *testing.T) {
	const start = `poke CPACR, 0xF00000; ldr r0, =11; vmov s0, r0; ldr r0, =0x400000; vmsr fpscr, r0;`
	const end = `vmov r0, s0; note r0; vmrs r0, fpscr; note r0; show CONTROL; note sp; peek FPCCR; bkpt`
	after := func(fpccr uint32, notes ...uint32) []uint32 {
		return append(notes, 11, 0x40_0000, 4, mainStack, fpccr)
	}
	runScenarios(t, []scenario{
		{"is left alone by a handler that has no use for it", start + `svc 0;` + end + `
		handler svcall
			note lr; note sp; show CONTROL; peek FPCCR; ldr r0, [sp, #32]; note r0; bx lr`,
			after(0xC000_0000, 0xFFFF_FFE9, mainStack-0x68, 0, 0xC000_0001, 0)},

		{"is saved when the handler first uses the FPU", start + `svc 0;` + end + `
		handler svcall
			vmrs r0, fpscr; note r0; peek FPCCR; ldr r0, [sp, #32]; note r0; vmov s0, lr; bx lr`,
			after(0xC000_0000, 0, 0xC000_0000, 11)},

		{"is saved at once without lazy stacking", start + `poke FPCCR, 1<<31; svc 0;` + end + `
		handler svcall
			ldr r0, [sp, #32]; note r0; vmov s0, lr; bx lr`,
			after(0x8000_0000, 11)},

		{"is saved for the thread by a nested handler", start + `poke SHPR3, 0x200000; sync ICSR, 1<<28;` + end + `
		handler pendsv
			svc 0; bx lr
		handler svcall
			note lr; vmov s0, lr; bx lr`,
			after(0xC000_0000, 0xFFFF_FFF1)},
	})
}

// Two tasks take turns through PendSV, as under FreeRTOS. Each counts in a register of the core and two of the FPU.
func TestTasksKeepTheirRegisters(t *testing.T) {
	load(t, `
		poke CPACR, 0xF00000
		poke RAM+0x400-4, 1<<24; poke RAM+0x400-8, other; poke RAM+0x400-36, 0xFFFFFFFD; poke RAM, RAM+0x400-68
		set PSP, PROCESS_STACK; set CONTROL, 2
		movs r4, #0; vmov.f32 s1, #1.0; b count
	other:
		movs r4, #100; vmov.f32 s1, #2.0
	count:
		vmov.f32 s0, s1; vmov.f32 s20, s1
	1:	sync ICSR, 1<<28
		adds r4, #1; vadd.f32 s0, s1; vadd.f32 s20, s0; vcvt.u32.f32 s2, s20; vmov r0, s2; note r4; note r0
		cmp r4, #3; bne 1b; bkpt
	handler pendsv
		mrs r0, psp; tst lr, #0x10; it eq; vstmdbeq r0!, {s16-s31}; stmdb r0!, {r4-r11, lr}
		ldr r1, =RAM; ldr r2, [r1]; str r0, [r1]
		ldmia r2!, {r4-r11, lr}; tst lr, #0x10; it eq; vldmiaeq r2!, {s16-s31}; msr psp, r2; bx lr
	`).finish(1, 3, 101, 6, 2, 6, 102, 12, 3, 10)
}

func TestTheChipCanAnswerASupervisorCall(t *testing.T) {
	var m *machine
	double := func(number uint8) bool {
		if number >= 0x10 {
			m.SetRegister(0, 2*m.Register(0))
		}
		return number >= 0x10
	}
	m = newMachine(t, assemble(t, `
		movs r0, #4; cpsid i; svc 0x10; cpsie i; note r0; svc 1; bkpt
	handler svcall
		say 1; bx lr`), Config{SVC: double})
	m.finish(8, 1)
}
