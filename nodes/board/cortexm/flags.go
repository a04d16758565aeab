package cortexm

// flags is the APSR, in the form that is cheapest to set.
type flags struct {
	negative  uint32 // N is its top bit
	nonzero   uint32 // Z is set if it is 0
	carry     uint32 // C, as 0 or 1
	overflow  uint32 // V is its top bit
	saturated bool   // Q
	ge        uint8  // a bit for each byte of a SIMD result
}

// The fields of xPSR that are not flags.
const (
	xpsrException = 0x1FF
	xpsrRealigned = 1 << 9 // only in a stacked xPSR
	xpsrThumb     = 1 << 24
)

// setNZ sets N and Z from the result, and returns it.
func (f *flags) setNZ(result uint32) uint32 {
	f.negative, f.nonzero = result, result
	return result
}

// addWithCarry returns a + b + carry, and sets N, Z, C and V.
func (f *flags) addWithCarry(a, b, carry uint32) uint32 {
	wide := uint64(a) + uint64(b) + uint64(carry)
	sum := uint32(wide)
	f.carry = uint32(wide >> 32)
	f.overflow = (a ^ sum) & (b ^ sum)
	return f.setNZ(sum)
}

func (f *flags) nzcv() uint32 {
	return f.negative>>31<<31 | oneIf(f.nonzero == 0)<<30 | f.carry<<29 | f.overflow>>31<<28
}

func (f *flags) setNZCV(psr uint32) {
	f.negative, f.nonzero, f.carry, f.overflow = psr&(1<<31), ^psr>>30&1, psr>>29&1, psr>>28<<31
}

func (f *flags) apsr() uint32 { return f.nzcv() | oneIf(f.saturated)<<27 | uint32(f.ge)<<16 }

func (f *flags) setAPSR(psr uint32) {
	f.setNZCV(psr)
	f.saturated, f.ge = psr>>27&1 != 0, uint8(psr>>16&15)
}

func (c *CPU) xpsr() uint32 {
	return c.apsr() | uint32(c.it&3)<<25 | xpsrThumb | uint32(c.it>>2)<<10 | c.exception
}

func (c *CPU) setXPSR(psr uint32) {
	c.setAPSR(psr)
	c.it = itState(psr>>25&3 | psr>>10&63<<2)
	c.exception = psr & xpsrException
}

// condition is the code in a branch or an IT instruction. Each odd one is the opposite of the one before.
type condition uint8

const (
	equal condition = 2 * iota
	carrySet
	minus
	overflowSet
	higher
	greaterOrEqual
	greater
	always
)

func (f *flags) holds(cond condition) bool {
	result := true
	switch cond &^ 1 {
	case equal:
		result = f.nonzero == 0
	case carrySet:
		result = f.carry != 0
	case minus:
		result = int32(f.negative) < 0
	case overflowSet:
		result = int32(f.overflow) < 0
	case higher:
		result = f.carry != 0 && f.nonzero != 0
	case greaterOrEqual:
		result = int32(f.negative^f.overflow) >= 0
	case greater:
		result = int32(f.negative^f.overflow) >= 0 && f.nonzero != 0
	}
	return result != (cond&1 != 0)
}

// itState is ITSTATE: the next instruction's condition, above a mask of those that follow. It is 0 outside an IT block.
type itState uint8

func (it itState) condition() condition { return condition(it >> 4) }

func (it itState) advance() itState {
	if it&7 == 0 {
		return 0
	}
	return it&0xE0 | it<<1&0x1F
}

func oneIf(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}

// signExtend widens the low bits of a value.
func signExtend(value, bits uint32) uint32 {
	return uint32(int32(value<<(32-bits)) >> (32 - bits))
}
