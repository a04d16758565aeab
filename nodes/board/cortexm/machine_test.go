package cortexm

import (
	"errors"
	"regexp"
	"slices"
	"testing"

	"github.com/meshbenchd/meshbench/nodes/board/internal/thumb"
)

// The devices of a machine, and its stacks.
const (
	devNote    = 0x4000_0000 // takes a value for the test
	devRaise   = 0x4000_0004 // takes an interrupt line
	devLower   = 0x4000_0008
	devInput   = 0x4000_000C // is steady
	devCounter = 0x4000_0010 // is not: it counts thousands of cycles

	mainStack    = RAMBase + 0x1000
	processStack = RAMBase + 0x800
)

const prelude = `
.equ NOTE, 0x40000000;  .equ RAISE, 0x40000004; .equ LOWER, 0x40000008; .equ INPUT, 0x4000000C; .equ COUNTER, 0x40000010
.equ RAM, 0x20000000;   .equ PROCESS_STACK, 0x20000800
.equ ISER, 0xE000E100;  .equ ICER, 0xE000E180;  .equ ISPR, 0xE000E200;  .equ ICPR, 0xE000E280;  .equ IABR, 0xE000E300
.equ IPR, 0xE000E400;   .equ ICSR, 0xE000ED04;  .equ VTOR, 0xE000ED08;  .equ AIRCR, 0xE000ED0C; .equ SCR, 0xE000ED10
.equ CCR, 0xE000ED14;   .equ SHPR3, 0xE000ED20; .equ CPACR, 0xE000ED88; .equ DEMCR, 0xE000EDFC; .equ STIR, 0xE000EF00
.equ FPCCR, 0xE000EF34; .equ CSR, 0xE000E010;   .equ RVR, 0xE000E014;   .equ CVR, 0xE000E018
.equ DWT, 0xE0001000;   .equ CYCCNT, 0xE0001004
.macro note register; ldr r11, =NOTE; str \register, [r11]; .endm
.macro say value; poke NOTE, \value; .endm
.macro peek address; ldr r11, =\address; ldr r12, [r11]; note r12; .endm
.macro show special; mrs r12, \special; note r12; .endm
.macro set special, value; ldr r12, =\value; msr \special, r12; isb; .endm
.macro sync address, value; poke \address, \value; isb; .endm
`

// machine is a CPU with just enough around it for a program to tell a test what it sees.
type machine struct {
	*testing.T
	*CPU
	labels map[string]uint32
	notes  []uint32
	// notedAt has the cycle of each note.
	notedAt []uint64
	input   uint32
}

var handlerName = regexp.MustCompile(`handler (nmi|svcall|pendsv|systick|irq0|irq1|irq2|irq47)\b`)

// assemble builds a program that starts at its first line. Its handlers are known by their names.
func assemble(t testing.TB, source string) thumb.Program {
	t.Helper()
	numbers := map[string]int{
		"nmi": 2, "svcall": 11, "pendsv": 14, "systick": 15, "irq0": 16, "irq1": 17, "irq2": 18, "irq47": 63,
	}
	handlers := map[int]string{}
	for _, match := range handlerName.FindAllStringSubmatch(source, -1) {
		handlers[numbers[match[1]]] = match[1]
	}
	return thumb.Assemble(t, 0, prelude+thumb.Vectors(mainStack, handlers)+"handler start\n"+source)
}

func newMachine(t *testing.T, program thumb.Program, config Config) *machine {
	m := &machine{T: t, labels: program.Labels}
	config.Flash, config.RAM, config.Bus = make([]byte, 0x4000), make([]byte, 0x1000), m
	config.Interrupts, config.PriorityBits = 48, 3
	copy(config.Flash, program.Code)
	m.CPU = New(config)
	m.Reset(0)
	return m
}

func load(t *testing.T, source string) *machine {
	t.Helper()
	return newMachine(t, assemble(t, source), Config{})
}

func (m *machine) Read(address uint32, _ int) (uint32, bool) {
	if address == devCounter {
		return uint32(m.Cycles() / 1000), true
	}
	return m.input, address == devInput
}

func (m *machine) Write(address uint32, _ int, value uint32) bool {
	switch address {
	case devNote:
		m.notes, m.notedAt = append(m.notes, value), append(m.notedAt, m.Cycles())
	case devRaise, devLower:
		m.SetIRQ(int(value), address == devRaise)
	default:
		return false
	}
	return true
}

func (m *machine) Steady(address uint32) bool { return address == devInput }

// runFor runs a program that should not stop.
func (m *machine) runFor(cycles uint64) {
	m.Helper()
	if err := m.CPU.Run(m.Cycles() + cycles); err != nil {
		m.Fatal(err)
	}
}

// runToFault returns what stops the program.
func (m *machine) runToFault() *Fault {
	m.Helper()
	err := m.CPU.Run(m.Cycles() + 1e6)
	fault, ok := errors.AsType[*Fault](err)
	if !ok {
		m.Fatalf("it ends with %v, having noted %#x", err, m.notes)
	}
	return fault
}

// finish runs the program to its breakpoint.
func (m *machine) finish(notes ...uint32) {
	m.Helper()
	if fault := m.runToFault(); fault.Kind != Breakpoint {
		m.Error(fault)
	}
	m.wantNotes(notes...)
}

func (m *machine) wantNotes(want ...uint32) {
	m.Helper()
	if !slices.Equal(m.notes, want) {
		m.Errorf("it noted %#x, want %#x", m.notes, want)
	}
}

// scenario is a program, and what the manual says it will note.
type scenario struct {
	name, source string
	notes        []uint32
}

func runScenarios(t *testing.T, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) { load(t, s.source).finish(s.notes...) })
	}
}
