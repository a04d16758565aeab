package cortexm

import (
	"math/bits"
	"slices"
	"strings"
)

// form is one encoding of the ARMv7-M manual. Its pattern gives the bits from the top: 0 and 1 are fixed, and a
// letter is a bit of the field of that name.
type form struct {
	pattern string
	decode  func(*instruction)
}

// encoding is a form, ready to be matched.
type encoding struct {
	form
	wide        bool
	mask, value uint32
	fields      map[rune]uint32 // the bits of each letter
}

// encodings are tried in order, so a special case comes before the form that it is cut from.
var encodings = compile(slices.Concat(
	specialForms, branchForms, aluForms, shiftForms, bitForms, multiplyForms, saturateForms, simdForms,
	exclusiveForms, loadStoreForms, multipleForms, fpMoveForms, fpForms,
))

func compile(forms []form) []encoding {
	var all []encoding
	for _, f := range forms {
		pattern := strings.ReplaceAll(f.pattern, " ", "")
		fields := map[rune]uint32{}
		for n, letter := range pattern {
			fields[letter] |= 1 << (len(pattern) - 1 - n)
		}
		all = append(all, encoding{f, len(pattern) == 32, fields['0'] | fields['1'], fields['1'], fields})
	}
	return all
}

// isWide reports whether a halfword starts an instruction of 32 bits.
func isWide(first uint32) bool { return first >= 0xE800 }

// instruction is one that is being decoded. A form reads its fields, and emits its ops.
type instruction struct {
	cpu *CPU
	place
	bits     uint32
	encoding *encoding

	ops       []op
	cycles    uint32
	next      uint32 // the address to decode after this one
	nextIT    itState
	endsBlock bool
	invalid   bool
	fails     bool
}

// decode leaves at least one op.
func (i *instruction) decode() {
	i.nextIT, i.cycles = i.it.advance(), 1
	if !i.fetch() {
		i.fail(BadFetch)
		return
	}
	i.match()
	i.require(i.encoding != nil)
	if !i.invalid {
		i.encoding.decode(i)
	}
	if i.invalid {
		i.fail(Undefined)
	}
	if len(i.ops) == 0 {
		i.emit(func(*CPU) {})
	} else if i.inITBlock() && i.it.condition() != always && !i.fails {
		i.makeConditional(i.it.condition())
	}
}

func (i *instruction) fetch() (ok bool) {
	i.next = i.address + 2
	i.bits, ok = i.cpu.fetch(i.address)
	if !ok || !isWide(i.bits) {
		return ok
	}
	second, ok := i.cpu.fetch(i.next)
	i.bits = i.bits<<16 | second
	i.next += 2
	return ok
}

func (i *instruction) match() {
	wide := i.bits > 0xFFFF
	for n := range encodings {
		e := &encodings[n]
		if e.wide == wide && i.bits&e.mask == e.value {
			i.encoding = e
			return
		}
	}
}

//go:noinline
func (i *instruction) makeConditional(cond condition) {
	ops := i.ops
	i.ops = nil
	i.emit(func(c *CPU) {
		if c.holds(cond) {
			for _, run := range ops {
				run(c)
			}
		}
	})
}

func (i *instruction) emit(run op) { i.ops = append(i.ops, run) }

// emitLast emits an op after which the block must end, because it may branch.
func (i *instruction) emitLast(run op) {
	i.emit(run)
	i.endsBlock = true
}

// fail makes the instruction a fault, whatever its condition.
func (i *instruction) fail(kind FaultKind) {
	i.ops, i.fails = nil, true
	i.emitLast(func(c *CPU) { c.fault(kind, c.current()) })
}

// require makes the instruction undefined unless a rule of its encoding holds. That is also what becomes of those
// that the manual calls unpredictable, where they have no plain meaning.
func (i *instruction) require(rule bool) { i.invalid = i.invalid || !rule }

// field gathers the bits that have the letter.
func (i *instruction) field(letter rune) uint32 {
	var value uint32
	for mask := i.encoding.fields[letter]; mask != 0; {
		top := bits.Len32(mask) - 1
		value = value<<1 | i.bits>>top&1
		mask &^= 1 << top
	}
	return value
}

func (i *instruction) flag(letter rune) bool { return i.field(letter) != 0 }

// reg returns a register field that may not name the PC.
func (i *instruction) reg(letter rune) reg {
	r := reg(i.field(letter))
	i.require(r != PC)
	return r
}

// regOr returns a register field in which 15 stands for another register, such as zero or discard.
func (i *instruction) regOr(letter rune, instead reg) reg {
	if i.field(letter) == PC {
		return instead
	}
	return reg(i.field(letter))
}

// source returns a register field that may name the PC, whose value is known by now.
func (i *instruction) source(letter rune) operand {
	if i.field(letter) == PC {
		return immediate(i.pc())
	}
	return register(i.reg(letter))
}

// base is source for an address, where the PC is aligned to a word.
func (i *instruction) base(letter rune) operand {
	base := i.source(letter)
	base.constant &^= 3
	return base
}

// pc is what the instruction reads from the PC.
func (i *instruction) pc() uint32 { return i.address + 4 }

func (i *instruction) inITBlock() bool { return i.it != 0 }

// operand is a register plus a constant. With the zero register it is an immediate, so one op serves for both.
type operand struct {
	reg      reg
	constant uint32
}

func register(r reg) operand { return operand{reg: r} }

func immediate(value uint32) operand { return operand{zero, value} }

func (o operand) plus(offset uint32) operand { return operand{o.reg, o.constant + offset} }

func (c *CPU) value(o operand) uint32 { return c.r[o.reg] + o.constant }

// signed returns an offset that is added if up is set, and else subtracted.
func signed(offset uint32, up bool) uint32 {
	if up {
		return offset
	}
	return -offset
}
