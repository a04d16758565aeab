package cortexm

var simdForms = []form{
	{"1111 1010 1000 nnnn 1111 dddd 0uhq mmmm", parallel{width: 8}.decode},                                // ADD8
	{"1111 1010 1100 nnnn 1111 dddd 0uhq mmmm", parallel{width: 8, subtracts: 0b1111}.decode},             // SUB8
	{"1111 1010 1001 nnnn 1111 dddd 0uhq mmmm", parallel{width: 16}.decode},                               // ADD16
	{"1111 1010 1101 nnnn 1111 dddd 0uhq mmmm", parallel{width: 16, subtracts: 0b11}.decode},              // SUB16
	{"1111 1010 1010 nnnn 1111 dddd 0uhq mmmm", parallel{width: 16, subtracts: 0b01, exchange: 1}.decode}, // ASX
	{"1111 1010 1110 nnnn 1111 dddd 0uhq mmmm", parallel{width: 16, subtracts: 0b10, exchange: 1}.decode}, // SAX
	{"1111 1010 1010 nnnn 1111 dddd 1000 mmmm", selectBytes},
	{"1111 1011 0111 nnnn aaaa dddd 0000 mmmm", sumOfDifferences},
}

// lane returns one byte or halfword of a register.
func lane(value, index, width uint32, unsigned bool) int64 {
	value >>= index * width
	if unsigned {
		return int64(value & (1<<width - 1))
	}
	return int64(int32(signExtend(value, width)))
}

// parallel adds or subtracts in each lane. The result is halved, or saturates, or wraps and sets GE.
type parallel struct {
	width     uint32
	subtracts uint32 // a bit for each lane
	exchange  uint32 // 1 swaps the halfwords of Rm
}

func (p parallel) decode(i *instruction) {
	d, n, m := i.reg('d'), i.reg('n'), i.reg('m')
	unsigned, halving, saturating := i.flag('u'), i.flag('h'), i.flag('q')
	i.require(!halving || !saturating)
	i.emit(func(c *CPU) {
		var result uint32
		for index := range 32 / p.width {
			a, b := lane(c.r[n], index, p.width, unsigned), lane(c.r[m], index^p.exchange, p.width, unsigned)
			subtracts := p.subtracts>>index&1 != 0
			sum := a + b
			if subtracts {
				sum = a - b
			}
			switch {
			case halving:
				sum >>= 1
			case saturating:
				sum = clamp(sum, p.width, unsigned)
			case unsigned && !subtracts:
				c.setGE(index, p.width, sum >= 1<<p.width)
			default:
				c.setGE(index, p.width, sum >= 0)
			}
			result |= uint32(sum) & (1<<p.width - 1) << (index * p.width)
		}
		c.r[d] = result
	})
}

// setGE sets or clears the GE bits of a lane.
func (f *flags) setGE(index, width uint32, set bool) {
	bytes := width / 8
	mask := (uint8(1)<<bytes - 1) << (index * bytes)
	f.ge &^= mask
	if set {
		f.ge |= mask
	}
}

// selectBytes is SEL.
func selectBytes(i *instruction) {
	d, n, m := i.reg('d'), i.reg('n'), i.reg('m')
	i.emit(func(c *CPU) {
		var fromN uint32
		for index := range 4 {
			fromN |= uint32(c.ge>>index&1) * 0xFF << (8 * index)
		}
		c.r[d] = c.r[n]&fromN | c.r[m]&^fromN
	})
}

// sumOfDifferences is USAD8 and USADA8.
func sumOfDifferences(i *instruction) {
	d, n, m, a := i.reg('d'), i.reg('n'), i.reg('m'), i.regOr('a', zero)
	i.emit(func(c *CPU) {
		sum := c.r[a]
		for index := range uint32(4) {
			difference := lane(c.r[n], index, 8, true) - lane(c.r[m], index, 8, true)
			sum += uint32(max(difference, -difference))
		}
		c.r[d] = sum
	})
}
