package nearest

import (
	"cmp"
	"slices"
)

// Order returns the numbers below count, so that those whose places are close mostly come close together: along the
// Z-order curve. Those at one place stay in order. place gives latitude and longitude in degrees.
func Order(count int, place func(i int) (lat, lon float64)) []int {
	type cell struct{ row, column, number uint32 }
	const perDegree = 1 << 20
	cells := make([]cell, count)
	for i := range cells {
		lat, lon := place(i)
		cells[i] = cell{uint32((lat + 90) * perDegree), uint32((lon + 180) * perDegree), uint32(i)}
	}
	slices.SortFunc(cells, func(a, b cell) int {
		// The highest bit that differs decides.
		if rows, columns := a.row^b.row, a.column^b.column; rows&^columns > columns {
			return cmp.Compare(a.row, b.row)
		}
		return cmp.Or(cmp.Compare(a.column, b.column), cmp.Compare(a.number, b.number))
	})
	order := make([]int, count)
	for i, c := range cells {
		order[i] = int(c.number)
	}
	return order
}
