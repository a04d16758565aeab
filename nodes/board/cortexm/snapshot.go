package cortexm

// snapshot is the core and its RAM at one moment. RAM is copied a line at a time, before the first write to the line.
type snapshot struct {
	anchor    uint32 // its PC, or noAddress if it is of no use
	takenAt   uint64
	registers [zero]uint32
	state     state
	saved     []bool // for each line of RAM
	lines     []savedLine
}

// lineSize is the most that one instruction writes, so none writes to more than two lines.
const lineSize = 128

type savedLine struct {
	index uint32
	bytes [lineSize]byte
}

func (c *CPU) takeSnapshot() {
	s := &c.idle.snapshot
	s.anchor, s.takenAt = c.r[PC], c.cycles
	s.registers, s.state = [zero]uint32(c.r[:]), c.state
	for n := range s.lines {
		s.saved[s.lines[n].index] = false
	}
	s.lines = s.lines[:0]
}

// mayWrite reports whether the snapshot has what it needs of these bytes of RAM. If not, call saveLines.
func (s *snapshot) mayWrite(offset, size uint32) bool {
	return s.saved[offset/lineSize] && s.saved[(offset+size-1)/lineSize]
}

func (c *CPU) saveLines(offset, size uint32) {
	s := &c.idle.snapshot
	for index := offset / lineSize; index*lineSize < offset+size; index++ {
		if !s.saved[index] {
			s.saved[index] = true
			s.lines = append(s.lines, savedLine{index, *c.line(index)})
		}
	}
}

func (c *CPU) line(index uint32) *[lineSize]byte { return (*[lineSize]byte)(c.ram[index*lineSize:]) }

func (c *CPU) matchesSnapshot() bool {
	s := &c.idle.snapshot
	if s.registers != [zero]uint32(c.r[:]) || s.state != c.state {
		return false
	}
	for n := range s.lines {
		if line := &s.lines[n]; line.bytes != *c.line(line.index) {
			return false
		}
	}
	return true
}
