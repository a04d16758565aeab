package terrain

import (
	"encoding/binary"
	"math"
)

// tile is a square of big-endian heights in metres, in rows from north to south, that shares its edges
// with its neighbours. One without data is open sea.
type tile struct {
	side int
	data []byte
}

const (
	void = math.MinInt16 // marks a height that was not measured

	coarseSide, fineSide = 1201, 3601 // at 3 arc-seconds and at 1

	// MaxTileBytes is the size of a tile of 1 arc-second, unpacked.
	MaxTileBytes = 2 * fineSide * fineSide
)

// sides has the side of a tile for each size that its file can have.
var sides = map[int64]int{0: 0, 2 * coarseSide * coarseSide: coarseSide, MaxTileBytes: fineSide}

func (t *tile) sample(i int) int16 { return int16(binary.BigEndian.Uint16(t.data[2*i:])) }

// Point is a place, and the height of the ground there above sea level, or NaN where that is not known.
type Point struct{ Lat, Lon, Height float64 }

// measure gives heights to the points up to the first that is not on the tile, and returns how many that were.
// It interpolates between the measured ones of the four nearest heights. The first point must be on the tile.
func (t *tile) measure(south, west float64, points []Point) int {
	if t == nil || t.side == 0 {
		points[0].Height = 0
		if t == nil {
			points[0].Height = math.NaN()
		}
		return 1
	}
	side, steps := t.side, float64(t.side-1)
	for i := range points {
		p := &points[i]
		y, x := (1-(p.Lat-south))*steps, (p.Lon-west)*steps
		if i > 0 && (y <= 0 || y > steps || x < 0 || x >= steps) {
			return i
		}
		row, column := min(int(y), side-2), min(int(x), side-2)
		down, right := y-float64(row), x-float64(column)
		at := 2 * (row*side + column)
		upper, lower := binary.BigEndian.Uint32(t.data[at:]), binary.BigEndian.Uint32(t.data[at+2*side:])
		nw, ne, sw, se := int32(upper)>>16, int32(int16(upper)), int32(lower)>>16, int32(int16(lower))
		if min(nw, ne, sw, se) == void {
			p.Height = besideVoid([4]int32{nw, ne, sw, se}, down, right)
			continue
		}
		p.Height = float64(nw) + right*float64(ne-nw) + down*(float64(sw-nw)+right*float64(se-sw-ne+nw))
	}
	return len(points)
}

func besideVoid(corners [4]int32, down, right float64) float64 {
	var sum, weights float64
	for i, weight := range [4]float64{(1 - down) * (1 - right), (1 - down) * right, down * (1 - right), down * right} {
		if corners[i] != void {
			sum, weights = sum+weight*float64(corners[i]), weights+weight
		}
	}
	// A map's cells lie on the tile's points. At a void one, rounding must not decide whether its neighbours count.
	const leastWeight = 0.001
	if weights < leastWeight {
		return math.NaN()
	}
	return sum / weights
}

// Bridge replaces each run of NaN in a profile by a straight line, or at its end by the last known height.
// The first height must be known.
func Bridge(ground []float64) {
	known := 0
	for i, h := range ground {
		if math.IsNaN(h) {
			ground[i] = ground[known]
			continue
		}
		for j := known + 1; j < i; j++ {
			ground[j] = ground[known] + (h-ground[known])*float64(j-known)/float64(i-known)
		}
		known = i
	}
}
