package terrain

import "encoding/binary"

// depression is a box of tiles, from the cell in its south-west to that in its north-east, which has land or a lake
// well below sea level. floorM is a little under the lowest of it.
type depression struct {
	from, to Cell
	floorM   int16
}

// depressions is searched in order.
var depressions = []depression{
	{Cell{30, 35}, Cell{32, 35}, -440},     // the Dead Sea and the Jordan
	{Cell{43, 51}, Cell{43, 51}, -135},     // Karagiye
	{Cell{36, 45}, Cell{50, 54}, -28},      // the Caspian Sea and its shores
	{Cell{40, 56}, Cell{42, 59}, -85},      // Akdzhakaya and Sarygamysh
	{Cell{28, 24}, Cell{30, 29}, -135},     // Qattara and Siwa
	{Cell{29, 30}, Cell{30, 30}, -60},      // Faiyum and Wadi El Natrun
	{Cell{33, 5}, Cell{34, 8}, -40},        // the chotts of Algeria and Tunisia
	{Cell{13, 40}, Cell{14, 40}, -130},     // Danakil
	{Cell{11, 42}, Cell{11, 42}, -157},     // Lake Assal
	{Cell{42, 88}, Cell{42, 90}, -156},     // Turpan
	{Cell{35, -118}, Cell{36, -117}, -88},  // Death Valley
	{Cell{32, -116}, Cell{33, -116}, -75},  // the Salton Sea and the Imperial Valley
	{Cell{33, -117}, Cell{33, -117}, -75},  // the Coachella Valley
	{Cell{18, -72}, Cell{18, -72}, -47},    // Lake Enriquillo
	{Cell{-50, -69}, Cell{-50, -69}, -107}, // Laguna del Carbón
	{Cell{-30, 136}, Cell{-28, 137}, -17},  // Kati Thanda
}

// floorM returns the level below which a height in the cell can only be under water.
func (c Cell) floorM() int16 {
	for _, d := range depressions {
		if c.Lat >= d.from.Lat && c.Lat <= d.to.Lat && c.Lon >= d.from.Lon && c.Lon <= d.to.Lon {
			return d.floorM
		}
	}
	return 0
}

// fillSea raises the sea bed to the water's surface, which is what a signal meets. SRTM has that surface, but the
// tiles of AWS Open Data have depths. A tile is taken to have them if over 1% of it is 10 m or more below its floor,
// so polders and pits stay as they are.
func (t *tile) fillSea(cell Cell) {
	const stride = 7 // enough to judge by, and no factor of a tile's side
	floor, samples, deep := cell.floorM(), t.side*t.side, 0
	for i := 0; i < samples; i += stride {
		if h := t.sample(i); h <= floor-10 && h != void {
			deep++
		}
	}
	if deep <= samples/stride/100 {
		return
	}
	for i := range samples {
		if h := t.sample(i); h < floor && h != void {
			binary.BigEndian.PutUint16(t.data[2*i:], uint16(floor))
		}
	}
}
