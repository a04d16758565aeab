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

// height interpolates between the measured ones of the four nearest heights. Without any, it is NaN.
// It takes degrees from the tile's south-west corner.
func (t *tile) height(north, east float64) float64 {
	if t == nil {
		return math.NaN()
	}
	if t.side == 0 {
		return 0
	}
	y, x := (1-north)*float64(t.side-1), east*float64(t.side-1)
	row, column := min(int(y), t.side-2), min(int(x), t.side-2)
	down, right := y-float64(row), x-float64(column)
	i := row*t.side + column
	nw, ne, sw, se := t.sample(i), t.sample(i+1), t.sample(i+t.side), t.sample(i+t.side+1)
	if min(nw, ne, sw, se) == void {
		return besideVoid([4]int16{nw, ne, sw, se}, down, right)
	}
	upper := float64(nw) + right*(float64(ne)-float64(nw))
	lower := float64(sw) + right*(float64(se)-float64(sw))
	return upper + down*(lower-upper)
}

func besideVoid(corners [4]int16, down, right float64) float64 {
	var sum, weights float64
	for i, weight := range [4]float64{(1 - down) * (1 - right), (1 - down) * right, down * (1 - right), down * right} {
		if corners[i] != void {
			sum, weights = sum+weight*float64(corners[i]), weights+weight
		}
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
