package cortexm

import "math"

// fpscr is the FPU's status and control register. Its methods are the FPU's arithmetic on the bits of single-precision
// numbers: they obey its modes, and set its flags. They work in float64, which has enough spare bits for the result to
// be rounded as if it were exact.
type fpscr uint32

const (
	fpInvalid       fpscr = 1 << 0
	fpDivideByZero  fpscr = 1 << 1
	fpOverflow      fpscr = 1 << 2
	fpUnderflow     fpscr = 1 << 3
	fpInexact       fpscr = 1 << 4
	fpInputDenormal fpscr = 1 << 7

	fpFlushToZero     fpscr = 1 << 24
	fpDefaultNaN      fpscr = 1 << 25
	fpAlternativeHalf fpscr = 1 << 26

	fpscrModes    fpscr = 0x07C0_0000
	fpscrWritable fpscr = 0xF7C0_009F
)

const (
	signBit    = 1 << 31
	infinity   = 0x7F80_0000
	quietBit   = 1 << 22
	defaultNaN = infinity | quietBit
)

func isNaN(x uint32) bool { return x&^signBit > infinity }

func isSignalling(x uint32) bool { return isNaN(x) && x&quietBit == 0 }

// unpack returns the value of an operand.
func (f *fpscr) unpack(x uint32) float64 {
	if *f&fpFlushToZero != 0 && x&infinity == 0 && x&^signBit != 0 {
		*f |= fpInputDenormal
		x &= signBit
	}
	return float64(math.Float32frombits(x))
}

// result rounds what an operation gave. A NaN is that of the first signalling operand, or of the first quiet one, or
// else the operation was invalid.
func (f *fpscr) result(value float64, operands ...uint32) uint32 {
	if !math.IsNaN(value) {
		return f.round(value, singlePrecision, f.rounding())
	}
	for _, x := range operands {
		if isSignalling(x) {
			return f.propagateNaN(x)
		}
	}
	for _, x := range operands {
		if isNaN(x) {
			return f.propagateNaN(x)
		}
	}
	*f |= fpInvalid
	return defaultNaN
}

func (f *fpscr) propagateNaN(x uint32) uint32 {
	if isSignalling(x) {
		*f |= fpInvalid
	}
	if *f&fpDefaultNaN != 0 {
		return defaultNaN
	}
	return x | quietBit
}

// sum returns a + b, with the last bit set if it is inexact, so that rounding it again gives the right result.
func (f *fpscr) sum(a, b float64) float64 {
	sum := a + b
	if sum == 0 && f.rounding() == towardMinusInfinity {
		return -(-a - b) // Terms that cancel give -0 in this mode.
	}
	fromB := sum - a
	lost := (a - (sum - fromB)) + (b - fromB)
	if lost == 0 || math.IsNaN(lost) || math.Float64bits(sum)&1 != 0 {
		return sum
	}
	return math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
}

func (f *fpscr) add(a, b uint32) uint32 { return f.result(f.sum(f.unpack(a), f.unpack(b)), a, b) }

func (f *fpscr) subtract(a, b uint32) uint32 { return f.result(f.sum(f.unpack(a), -f.unpack(b)), a, b) }

func (f *fpscr) multiply(a, b uint32) uint32 { return f.result(f.unpack(a)*f.unpack(b), a, b) }

func (f *fpscr) squareRoot(a uint32) uint32 { return f.result(math.Sqrt(f.unpack(a)), a) }

func (f *fpscr) divide(a, b uint32) uint32 {
	dividend, divisor := f.unpack(a), f.unpack(b)
	quotient := dividend / divisor
	if math.IsInf(quotient, 0) && !math.IsInf(dividend, 0) {
		*f |= fpDivideByZero
	}
	return f.result(quotient, a, b)
}

// multiplyAdd returns addend + a*b, rounded once.
func (f *fpscr) multiplyAdd(addend, a, b uint32) uint32 {
	term, product := f.unpack(addend), f.unpack(a)*f.unpack(b)
	if math.IsNaN(product) && !isNaN(a) && !isNaN(b) && !isSignalling(addend) {
		return f.result(product) // Zero times infinity is invalid, even beside a quiet NaN.
	}
	return f.result(f.sum(term, product), addend, a, b)
}

// compare sets N, Z, C and V.
func (f *fpscr) compare(a, b uint32, anyNaNIsInvalid bool) {
	var nzcv fpscr
	switch x, y := f.unpack(a), f.unpack(b); {
	case x == y:
		nzcv = 0b0110
	case x < y:
		nzcv = 0b1000
	case x > y:
		nzcv = 0b0010
	default:
		nzcv = 0b0011
		if anyNaNIsInvalid || isSignalling(a) || isSignalling(b) {
			*f |= fpInvalid
		}
	}
	*f = *f&0x0FFF_FFFF | nzcv<<28
}
