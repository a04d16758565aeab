package coverage

import (
	"math"
	"sync/atomic"
)

// tick is a coordinate: a node, and a share of the way to the next.
type tick struct {
	node  int
	share float32
}

func blend(near, far, share float32) float32 { return near + share*(far-near) }

// curve holds a function's values at whole coordinates.
type curve []float32

func newCurve(nodes int, value func(x int) float64) curve {
	c := make(curve, nodes)
	for x := range c {
		c[x] = float32(value(x))
	}
	return c
}

func (c curve) at(x tick) float32 { return blend(c[x.node], c[x.node+1], x.share) }

// table is a curve in up to three dimensions. Each value is worked out when it is first needed, since a map needs few
// of them. Several goroutines may use it.
type table struct {
	value         func(x, y, z int) float64
	columns, rows int
	nodes         []atomic.Uint32 // the bits of a float32, inverted, so that 0 is one that is not known yet
}

func newTable(columns, rows, sheets int, value func(x, y, z int) float64) *table {
	return &table{value: value, columns: columns, rows: rows, nodes: make([]atomic.Uint32, columns*rows*sheets)}
}

// plane interpolates within one sheet.
func (t *table) plane(x, y tick, sheet int) float32 {
	near := (sheet*t.rows+y.node)*t.columns + x.node
	far := near + t.columns
	a, b, c, d := t.nodes[near].Load(), t.nodes[near+1].Load(), t.nodes[far].Load(), t.nodes[far+1].Load()
	if a == 0 || b == 0 || c == 0 || d == 0 {
		a, b, c, d = t.fill(near), t.fill(near+1), t.fill(far), t.fill(far+1)
	}
	return blend(blend(stored(a), stored(b), x.share), blend(stored(c), stored(d), x.share), y.share)
}

func (t *table) space(x, y, z tick) float32 {
	return blend(t.plane(x, y, z.node), t.plane(x, y, z.node+1), z.share)
}

func stored(bits uint32) float32 { return math.Float32frombits(^bits) }

func (t *table) fill(i int) uint32 {
	bits := t.nodes[i].Load()
	if bits == 0 {
		bits = ^math.Float32bits(float32(t.value(i%t.columns, i/t.columns%t.rows, i/t.columns/t.rows)))
		t.nodes[i].Store(bits)
	}
	return bits
}

// octaves is an axis whose nodes divide each doubling evenly. The bits of a float32 do just that, so finding a
// coordinate takes no logarithm.
type octaves struct {
	first, last uint32 // the bits of the least and the greatest value
	shift       uint32
	perBit      float32
}

// newOctaves takes powers of two.
func newOctaves(least, greatest float32, nodesEach int) octaves {
	const mantissa = 23
	shift := mantissa - uint32(math.Ilogb(float64(nodesEach)))
	return octaves{math.Float32bits(least), math.Float32bits(greatest), shift, 1 / float32(int(1)<<shift)}
}

func (o *octaves) nodes() int { return int((o.last-o.first)>>o.shift) + 1 }

func (o *octaves) value(node int) float64 {
	return float64(math.Float32frombits(o.first + uint32(node)<<o.shift))
}

// tick takes a value that is not negative. One beyond the axis counts as its end.
func (o *octaves) tick(value float64) tick {
	bits := min(max(math.Float32bits(float32(value)), o.first), o.last-1) - o.first
	return tick{int(bits >> (o.shift & 31)), float32(bits&(1<<(o.shift&31)-1)) * o.perBit}
}

// ruler is an axis with even steps.
type ruler struct {
	first, perUnit float32
	nodes          int
}

func (r ruler) value(node int) float64 { return float64(r.first + float32(node)/r.perUnit) }

// tick counts a value beyond the axis as its end.
func (r ruler) tick(value float32) tick {
	at := (value - r.first) * r.perUnit
	switch {
	case at <= 0:
		return tick{}
	case at >= float32(r.nodes-1):
		return tick{r.nodes - 2, 1}
	}
	return tick{int(at), at - float32(int(at))}
}
