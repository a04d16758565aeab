package cortexm

import (
	"math"
	"math/rand/v2"
)

const apsrBits = 0xF80F_0000

// generator makes random programs, and has a CPU to try them on.
type generator struct {
	*rand.Rand
	cpu    *CPU
	ram    []byte
	cached []uint32
}

func newGenerator(seed uint64) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), ram: make([]byte, trialRAMSize)}
	flash := make([]byte, trialFlashSize)
	for offset := uint32(0); offset < trialFlashSize; offset += 4 {
		putWord(flash, offset, uint32(g.breakpoint())<<16|uint32(g.breakpoint()))
	}
	for offset := uint32(0); offset < trialRAMSize; offset += 4 {
		putWord(g.ram, offset, g.integer())
	}
	ram := make([]byte, trialRAMSize)
	g.cpu = New(Config{Flash: flash, RAM: ram, Bus: noDevices{}, PriorityBits: 8, EveryCycle: true})
	return g
}

func (g *generator) breakpoint() uint16 { return 0xBE00 | uint16(g.UintN(256)) }

func (g *generator) oneOf(values ...uint32) uint32 { return values[g.IntN(len(values))] }

// integer favours the values at which things change, and those that can serve as addresses.
func (g *generator) integer() uint32 {
	edge := func() uint32 { return g.oneOf(0, 1, 0x7F, 0x80, 0xFF, 0x7FFF, 0x8000, 0x8080, 0xFFFF) }
	return g.oneOf(
		g.Uint32(), g.Uint32(), g.Uint32N(40), -g.Uint32N(4), edge()<<16|edge(),
		g.pointer(), g.pointer(), g.pointer()+g.Uint32N(4), g.Uint32N(trialOrigin)|1,
	)
}

func (g *generator) pointer() uint32 { return RAMBase + trialRAMSize/4 + g.Uint32N(trialRAMSize/4)&^3 }

// float favours special numbers, ties, and the ends of the ranges of single and half precision.
func (g *generator) float() uint32 {
	exponent := g.oneOf(0, 1, 254, 255, 100+g.Uint32N(60), 120+g.Uint32N(10), 120+g.Uint32N(10), g.Uint32N(256))
	fraction := g.oneOf(0, 0, 1, 0x7F_FFFF, g.Uint32(), g.Uint32(), g.Uint32()<<g.UintN(23)) & 0x7F_FFFF
	number := g.Uint32()&signBit | exponent<<23 | fraction
	return g.oneOf(number, number, number, number, g.integer(), math.Float32bits(float32(g.IntN(20)-10)/2))
}

// instruction fills in the fields of an encoding, often with all zeros or all ones, which tend to be special.
func (g *generator) instruction(e *encoding) uint32 {
	bits := e.value
	for letter := 'A'; letter <= 'z'; letter++ {
		if field := e.fields[letter]; field != 0 {
			bits |= field & g.oneOf(g.Uint32(), g.Uint32(), g.Uint32(), g.oneOf(0, ^uint32(0)))
		}
	}
	return bits
}

// wrongOnUnicorn is the instructions in which Unicorn departs from the manual.
func wrongOnUnicorn(bits uint32, first bool) bool {
	isYield := bits == 0xBF10 || bits == 0xF3AF_8001  // It takes this for invalid.
	isISB := bits&^0xF == 0xF3BF_8F60                 // It forgets an IT block around this.
	setsStackPointer := bits&^0xF_0001 == 0xF380_8808 // It keeps the two low bits.
	return isYield || isISB && !first || setsStackPointer
}

// trial returns a program that starts with an instruction of the encoding, perhaps in an IT block, and may go on with
// any others.
func (g *generator) trial(e *encoding) trial {
	var code []uint16
	count := g.oneOf(1, 1, 1, 2, 3)
	if g.IntN(4) == 0 {
		code = append(code, uint16(0xBF00|g.Uint32N(14)<<4|(g.Uint32()|1)<<(4-count)&15))
	}
	modes := fpscrWritable
	for next := e; count > 0; count-- {
		bits := g.instruction(next)
		if bits&0xFFBE_0F50 == 0xEEBA_0A40 { // From fixed point, it is always to the nearest. Unicorn obeys FPSCR.
			modes &^= 3 << 22
		}
		if wrongOnUnicorn(bits, len(code) == 0) {
			return g.trial(e)
		}
		if next.wide {
			code = append(code, uint16(bits>>16))
		}
		code = append(code, uint16(bits))
		next = &encodings[g.IntN(len(encodings))]
	}

	var t trial
	for n := range t.Code {
		t.Code[n] = g.breakpoint()
	}
	copy(t.Code[:], code)
	for n := range t.Core {
		t.Core[n] = g.integer()
	}
	for n := range t.Single {
		t.Single[n] = g.float()
	}
	t.Core[SP] = g.pointer()
	t.APSR = g.Uint32() & apsrBits
	t.FPSCR = g.oneOf(0, g.Uint32()&uint32(fpscrModes), g.Uint32()) & uint32(modes)
	return t
}
