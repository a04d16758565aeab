package cortexm

var saturateForms = []form{
	{"1111 0011 u010 nnnn 0000 dddd 0000 wwww", saturateHalfwords},
	{"1111 0011 u0t0 nnnn 0iii dddd ii0w wwww", saturateWord},
	{"1111 1010 1000 nnnn 1111 dddd 10sx mmmm", saturatingAdd},
}

// clamp returns the nearest value that fits in so many bits.
func clamp(value int64, width uint32, unsigned bool) int64 {
	if unsigned {
		return min(max(value, 0), 1<<width-1)
	}
	return min(max(value, -1<<(width-1)), 1<<(width-1)-1)
}

// saturate is clamp, and sets Q if the value did not fit.
func (f *flags) saturate(value int64, width uint32, unsigned bool) int64 {
	clamped := clamp(value, width, unsigned)
	f.saturated = f.saturated || clamped != value
	return clamped
}

// saturation returns the range of SSAT or USAT.
func (i *instruction) saturation() (width uint32, unsigned bool) {
	return i.field('w') + 1 - i.field('u'), i.flag('u')
}

// saturateWord is SSAT and USAT.
func saturateWord(i *instruction) {
	d := i.reg('d')
	width, unsigned := i.saturation()
	i.require(!i.flag('t') || i.flag('i'))
	i.shiftImmediate(shiftKind(i.field('t')<<1), scratch, i.reg('n'), i.field('i'), false)
	i.emit(func(c *CPU) { c.r[d] = uint32(c.saturate(int64(int32(c.r[scratch])), width, unsigned)) })
}

// saturateHalfwords is SSAT16 and USAT16.
func saturateHalfwords(i *instruction) {
	d, n := i.reg('d'), i.reg('n')
	width, unsigned := i.saturation()
	i.emit(func(c *CPU) {
		low := c.saturate(signedHalf(c.r[n], 0), width, unsigned)
		high := c.saturate(signedHalf(c.r[n], 1), width, unsigned)
		c.r[d] = uint32(high<<16 | low&0xFFFF)
	})
}

// saturatingAdd is QADD and QSUB, and QDADD and QDSUB, which double Rn first.
func saturatingAdd(i *instruction) {
	d, n, m, doubling, subtract := i.reg('d'), i.reg('n'), i.reg('m'), i.field('x'), i.flag('s')
	i.emit(func(c *CPU) {
		term := c.saturate(int64(int32(c.r[n]))<<doubling, 32, false)
		if subtract {
			term = -term
		}
		c.r[d] = uint32(c.saturate(int64(int32(c.r[m]))+term, 32, false))
	})
}
