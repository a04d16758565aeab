package cortexm

const (
	cpacrPrivilegedAccess = 0b0101 << 20
	cpacrFullAccess       = 0b1111 << 20

	fpccrLazyPending = 1 << 0 // a frame has room for the FPU's registers, which are not in it yet
	fpccrLazy        = 1 << 30
	fpccrAutomatic   = 1 << 31
)

// fpFrameRegisters is the rest of an extended frame, with scratch in the place of FPSCR.
var fpFrameRegisters = append(consecutive(s0, 16), scratch)

func consecutive(first reg, count uint32) []reg {
	list := make([]reg, count)
	for n := range list {
		list[n] = first + reg(n)
	}
	return list
}

// withFPU makes the FPU ready before each of the forms.
func withFPU(forms []form) []form {
	for n, f := range forms {
		forms[n].decode = func(i *instruction) {
			i.emit((*CPU).readyFPU)
			f.decode(i)
		}
	}
	return forms
}

// readyFPU saves the context of the code that was interrupted, if that was put off, and starts one for this code.
func (c *CPU) readyFPU() {
	needed := uint32(cpacrFullAccess)
	if c.privileged() {
		needed = cpacrPrivilegedAccess
	}
	if c.scb.cpacr&needed != needed {
		c.fault(NoCoprocessor, c.current())
	}
	if c.scb.fpccr&fpccrLazyPending != 0 {
		c.scb.fpccr &^= fpccrLazyPending
		c.storeFPContext(c.scb.fpcar)
	}
	if c.scb.fpccr&fpccrAutomatic != 0 && c.control&controlFPActive == 0 {
		c.fpscr = c.fpscr&^fpscrModes | fpscr(c.scb.fpdscr)
		c.control |= controlFPActive
	}
}

func (c *CPU) storeFPContext(address uint32) {
	c.r[scratch] = uint32(c.fpscr)
	c.storeWords(address, fpFrameRegisters)
}

func (c *CPU) pushFPContext(address uint32) {
	if c.scb.fpccr&fpccrLazy == 0 {
		c.storeFPContext(address)
		return
	}
	c.scb.fpcar = address
	c.scb.fpccr |= fpccrLazyPending
}

func (c *CPU) popFPContext(address uint32) {
	c.control |= controlFPActive
	if c.scb.fpccr&fpccrLazyPending != 0 { // The handler has left the registers alone.
		c.scb.fpccr &^= fpccrLazyPending
		return
	}
	c.loadWords(address, fpFrameRegisters)
	c.fpscr = fpscr(c.r[scratch]) & fpscrWritable
}
