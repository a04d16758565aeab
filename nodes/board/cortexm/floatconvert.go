package cortexm

import "math"

type rounding uint8

const (
	toNearest rounding = iota
	towardPlusInfinity
	towardMinusInfinity
	towardZero
)

func (f *fpscr) rounding() rounding { return rounding(*f >> 22 & 3) }

func (r rounding) toInteger(value float64) float64 {
	switch r {
	case toNearest:
		return math.RoundToEven(value)
	case towardPlusInfinity:
		return math.Ceil(value)
	case towardMinusInfinity:
		return math.Floor(value)
	}
	return math.Trunc(value)
}

// overflowsToInfinity says whether a result that is too large becomes infinity, or else the largest number.
func (r rounding) overflowsToInfinity(negative bool) bool {
	return r == toNearest || r == towardPlusInfinity && !negative || r == towardMinusInfinity && negative
}

// format is a binary floating-point format.
type format struct {
	fractionBits int
	minExponent  int
	sign         uint32
	largest      uint32 // the bits of the largest finite number; those of infinity come next
}

var (
	singlePrecision = format{23, -126, signBit, infinity - 1}
	halfPrecision   = format{10, -14, halfSign, halfInfinity - 1}
	// alternativeHalf has neither infinity nor NaNs.
	alternativeHalf = format{10, -14, halfSign, halfSign - 1}
)

const (
	halfSign     = 0x8000
	halfInfinity = 0x7C00
	halfFraction = 0x03FF
	// halfShift lines a half-precision fraction up with a single-precision one.
	halfShift = 13
)

// round returns the bits of a value that is not a NaN.
func (f *fpscr) round(value float64, to format, mode rounding) uint32 {
	negative := math.Signbit(value)
	sign := oneIf(negative) * to.sign
	if value == 0 {
		return sign
	}
	if math.IsInf(value, 0) {
		return f.tooLarge(to, true) | sign
	}

	exponent := math.Ilogb(value)
	tiny := exponent < to.minExponent
	if tiny && to == singlePrecision && *f&fpFlushToZero != 0 {
		*f |= fpUnderflow
		return sign
	}
	exponent = max(exponent, to.minExponent)
	exact := math.Ldexp(value, to.fractionBits-exponent)
	significand := mode.toInteger(exact)
	// The significand's leading bit, and any carry out of it, add to the exponent's field.
	magnitude := uint64(exponent-to.minExponent)<<to.fractionBits + uint64(math.Abs(significand))

	switch {
	case magnitude > uint64(to.largest):
		if to != alternativeHalf {
			*f |= fpOverflow | fpInexact
		}
		return f.tooLarge(to, mode.overflowsToInfinity(negative)) | sign
	case significand != exact && tiny:
		*f |= fpInexact | fpUnderflow
	case significand != exact:
		*f |= fpInexact
	}
	return uint32(magnitude) | sign
}

func (f *fpscr) tooLarge(to format, infinite bool) uint32 {
	if to == alternativeHalf {
		*f |= fpInvalid
		return to.largest
	}
	return to.largest + oneIf(infinite)
}

func (f *fpscr) toHalf(x uint32) uint32 {
	alternative := *f&fpAlternativeHalf != 0
	switch {
	case isNaN(x) && alternative:
		*f |= fpInvalid
		return x >> 16 & halfSign
	case isNaN(x):
		x = f.propagateNaN(x)
		return x>>16&halfSign | halfInfinity | x>>halfShift&halfFraction
	case alternative:
		return f.round(f.unpack(x), alternativeHalf, f.rounding())
	}
	return f.round(f.unpack(x), halfPrecision, f.rounding())
}

func (f *fpscr) fromHalf(x uint32) uint32 {
	sign, exponent, fraction := x&halfSign<<16, int(x&halfInfinity>>10), x&halfFraction
	switch special := x&halfInfinity == halfInfinity && *f&fpAlternativeHalf == 0; {
	case special && fraction == 0:
		return sign | infinity
	case special:
		return f.propagateNaN(sign | infinity | fraction<<halfShift)
	case exponent == 0:
		exponent = 1
	default:
		fraction += halfFraction + 1
	}
	value := math.Ldexp(float64(fraction), exponent-1+halfPrecision.minExponent-halfPrecision.fractionBits)
	return sign | math.Float32bits(float32(value))
}

// fixedPoint is an integer format, of which some bits may be a fraction.
type fixedPoint struct {
	width    uint32
	fraction int
	unsigned bool
}

func (f *fpscr) fromFixed(x uint32, from fixedPoint, mode rounding) uint32 {
	value := float64(lane(x, 0, from.width, from.unsigned))
	return f.round(math.Ldexp(value, -from.fraction), singlePrecision, mode)
}

func (f *fpscr) toFixed(x uint32, to fixedPoint, mode rounding) uint32 {
	if isNaN(x) {
		*f |= fpInvalid
		return 0
	}
	const beyondAnyWidth = 1 << 40
	exact := math.Ldexp(f.unpack(x), to.fraction)
	rounded := int64(min(max(mode.toInteger(exact), -beyondAnyWidth), beyondAnyWidth))
	result := clamp(rounded, to.width, to.unsigned)
	switch {
	case result != rounded:
		*f |= fpInvalid
	case float64(rounded) != exact:
		*f |= fpInexact
	}
	return uint32(result)
}
