package cortexm

// idleWatch finds the passes of a polling loop in which nothing can change.
//
// It takes a snapshot of the core, and waits for the program to come back to the same place. If the registers and the
// RAM are then as they were, and the program has written to no device and read only what is steady, it will do just
// the same again and again, until the next event. So the clock can move on by a whole number of such passes. That is
// exact: every later instruction runs in the cycle in which it would have run anyway.
type idleWatch struct {
	anchor    uint32 // the PC of the snapshot, or noAddress if there is none that holds
	since     uint64 // the cycle of the snapshot
	registers [zero]uint32
	state     state

	// RAM is copied a line at a time, before the first write to it.
	saved []bool
	lines []savedLine

	// A snapshot may be taken outside the loop, or before it has settled. So a new one is taken after each window,
	// and the windows grow, to fit a pass of any length.
	window   uint64
	deadline uint64
	pass     uint64 // the length of the last pass that was skipped
	skipped  uint64
}

const (
	lineSize  = 128 // no instruction writes more, so none writes to more than two lines
	minWindow = 256
	maxWindow = 1 << 17
)

type savedLine struct {
	index uint32
	bytes [lineSize]byte
}

func (w *idleWatch) init(ramSize int) {
	w.saved = make([]bool, ramSize/lineSize)
	w.restart()
}

// restart begins the search anew, since the chip may have changed anything.
func (w *idleWatch) restart() {
	w.disturb()
	w.window, w.deadline = max(w.pass, minWindow), 0
}

// disturb says that this pass may not be like the next.
func (w *idleWatch) disturb() { w.anchor = noAddress }

func (w *idleWatch) watching() bool { return w.anchor != noAddress }

// Skipped is how many of the Cycles lay in passes that did not have to run.
func (c *CPU) Skipped() uint64 { return c.idle.skipped }

// watchForIdle takes a snapshot if one is due, and ends the coming blocks when the next is.
func (c *CPU) watchForIdle() {
	if c.config.EveryCycle {
		return
	}
	w := &c.idle
	if c.cycles >= w.deadline {
		c.takeSnapshot()
		w.deadline = c.cycles + w.window
		w.window = min(w.window+w.window/2, maxWindow)
	}
	c.limit = min(c.limit, w.deadline)
}

func (c *CPU) takeSnapshot() {
	w := &c.idle
	w.anchor, w.since = c.r[PC], c.cycles
	w.registers, w.state = [zero]uint32(c.r[:]), c.state
	for n := range w.lines {
		w.saved[w.lines[n].index] = false
	}
	w.lines = w.lines[:0]
}

// beforeWrite keeps what the snapshot needs of the RAM that is about to be written.
func (c *CPU) beforeWrite(offset uint32, size int) {
	first, last := offset/lineSize, (offset+uint32(size)-1)/lineSize
	if !c.idle.saved[first] || !c.idle.saved[last] {
		c.saveLine(first)
		c.saveLine(last)
	}
}

func (c *CPU) saveLine(index uint32) {
	w := &c.idle
	if !w.saved[index] {
		w.saved[index] = true
		w.lines = append(w.lines, savedLine{index, *c.line(index)})
	}
}

func (c *CPU) line(index uint32) *[lineSize]byte { return (*[lineSize]byte)(c.ram[index*lineSize:]) }

// skipIdlePasses is called when the program is back at the anchor.
func (c *CPU) skipIdlePasses() {
	w, end := &c.idle, c.nextEvent()
	if c.cycles >= end || !c.matchesSnapshot() {
		return
	}
	w.pass = c.cycles - w.since
	skip := (end - c.cycles) / w.pass * w.pass
	c.cycles += skip
	w.skipped += skip
	w.disturb()
	w.deadline = end
}

func (c *CPU) matchesSnapshot() bool {
	w := &c.idle
	if w.registers != [zero]uint32(c.r[:]) || w.state != c.state {
		return false
	}
	for n := range w.lines {
		if line := &w.lines[n]; line.bytes != *c.line(line.index) {
			return false
		}
	}
	return true
}
