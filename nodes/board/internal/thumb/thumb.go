// Package thumb assembles the small programs that tests run on the CPU and its peripherals.
package thumb

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/meshbenchd/meshbench/internal/testenv"
)

// prelude comes before each program, and gives it two macros:
//
//	handler NAME         a label that a vector table or BLX can take
//	poke ADDRESS, VALUE  stores a word, through r11 and r12
const prelude = `
.syntax unified
.cpu cortex-m4
.fpu fpv4-sp-d16
.thumb
.macro handler name
	.thumb_func
	\name:
.endm
.macro poke address, value
	ldr r11, =\address
	ldr r12, =\value
	str r12, [r11]
.endm
`

// Program is the bytes of flash from the origin on, and the address of each label.
type Program struct {
	Code   []byte
	Labels map[string]uint32
}

// Assemble builds a program in GNU syntax, to run at the origin. It needs Debian's binutils-arm-none-eabi.
func Assemble(t testing.TB, origin uint32, source string) Program {
	t.Helper()
	dir := t.TempDir()
	err := os.WriteFile(filepath.Join(dir, "program.s"), []byte(prelude+"# 1 \"program\"\n"+source+"\n"), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	run(t, dir, "arm-none-eabi-as", "-o", "program.o", "program.s")
	run(t, dir, "arm-none-eabi-ld", fmt.Sprintf("-Ttext=%#x", origin), "-e", "0", "-o", "program.elf", "program.o")
	program, err := read(filepath.Join(dir, "program.elf"))
	if err != nil {
		t.Fatal(err)
	}
	return program
}

// Vectors returns the source of a vector table. Reset goes to the handler `start`, with the stack pointer given. The
// other handlers are named by their exception's number, which for an interrupt is its line plus 16.
func Vectors(stack uint32, handlers map[int]string) string {
	var table strings.Builder
	fmt.Fprintf(&table, ".word %#x, start\n", stack)
	for exception := 2; exception < 64; exception++ {
		if name, ok := handlers[exception]; ok {
			fmt.Fprintf(&table, ".word %s; ", name)
		} else {
			table.WriteString(".word 0; ")
		}
	}
	return table.String() + "\n"
}

func run(t testing.TB, dir, tool string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, tool), args...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", tool, err, output)
	}
}

func read(path string) (Program, error) {
	file, err := elf.Open(path)
	if err != nil {
		return Program{}, err
	}
	defer file.Close()
	symbols, err := file.Symbols()
	if err != nil {
		return Program{}, err
	}
	program := Program{Labels: map[string]uint32{}}
	for _, symbol := range symbols {
		program.Labels[symbol.Name] = uint32(symbol.Value) &^ 1
	}
	program.Code, err = file.Section(".text").Data()
	return program, err
}
