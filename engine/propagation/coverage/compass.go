package coverage

import (
	"image"
	"math"

	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
	"github.com/meshbenchd/meshbench/engine/rf"
)

// compass gives the way from a station to each cell of its window, without trigonometry for each.
type compass struct {
	origin        angle // the station's latitude
	lon           float64
	rows, columns []angle // latitudes, and longitudes east of the station
}

type angle struct{ degrees, sin, cos, sec float64 }

func newAngle(degrees float64) angle {
	sin, cos := math.Sincos(degrees * degree)
	return angle{degrees, sin, cos, 1 / cos}
}

func newCompass(g Grid, window image.Rectangle, lat, lon float64) *compass {
	c := &compass{origin: newAngle(lat), lon: lon}
	for row := window.Min.Y; row < window.Max.Y; row++ {
		c.rows = append(c.rows, newAngle(g.Lat(row)))
	}
	for column := window.Min.X; column < window.Max.X; column++ {
		c.columns = append(c.columns, newAngle(g.Lon(column)-lon))
	}
	return c
}

// spot is a cell of the window.
type spot struct{ x, y int32 }

// heading is the direction in which a great circle sets out. Its length is the sine of the arc.
type heading struct{ east, north float64 }

func (c *compass) heading(to spot) heading {
	row, column := &c.rows[to.y], &c.columns[to.x]
	return heading{row.cos * column.sin, c.origin.cos*row.sin - c.origin.sin*row.cos*column.cos}
}

func (h heading) sineSquared() float64 { return h.east*h.east + h.north*h.north }

// stretch returns the arc over its sine. The series is good to a millimetre at 400 km.
func (h heading) stretch() float64 {
	s := h.sineSquared()
	return 1 + s*(1.0/6+s*(3.0/40+s*5/112))
}

func (h heading) km() float64 { return rf.EarthRadiusKm * math.Sqrt(h.sineSquared()) * h.stretch() }

func (h heading) bearingDeg() float64 { return math.Atan2(h.east, h.north) / degree }

// turn rises with the bearing, from 0 to 1, and costs less.
func (h heading) turn() float64 {
	const tiny = 1e-300 // the station's own cell has no bearing
	quarter := h.north / (math.Abs(h.east) + math.Abs(h.north) + tiny)
	if h.east >= 0 {
		return (1 - quarter) / 4
	}
	return (3 + quarter) / 4
}

// track is a great circle, as cubics in the share of the way. They are good to a metre over 400 km at 60 degrees.
type track struct{ lat, lon cubic }

type cubic struct{ c0, c1, c2, c3 float64 }

// hermite returns the cubic that goes a way from a start, with those slopes at its two ends.
func hermite(start, way, first, last float64) cubic {
	return cubic{start, first, 3*way - 2*first - last, first + last - 2*way}
}

func (c *cubic) at(t float64) float64 { return c.c0 + t*(c.c1+t*(c.c2+t*c.c3)) }

func (t *track) at(share float64) terrain.Point {
	return terrain.Point{Lat: t.lat.at(share), Lon: t.lon.at(share)}
}

func (c *compass) trackTo(cell spot, out heading) track {
	return c.track(&c.rows[cell.y], &c.columns[cell.x], out)
}

// trackOut returns the track that goes so far in the direction with that turn.
func (c *compass) trackOut(turn, km float64) track {
	north, side := 1-4*turn, 1.0
	if turn > 0.5 {
		north, side = 4*turn-3, -1
	}
	east := side * (1 - math.Abs(north))
	sin, cos := math.Sincos(km / rf.EarthRadiusKm)
	scale := sin / math.Hypot(east, north)
	out := heading{scale * east, scale * north}
	lat := newAngle(math.Asin(c.origin.sin*cos+c.origin.cos*out.north) / degree)
	lon := newAngle(math.Asin(out.east/lat.cos) / degree)
	return c.track(&lat, &lon, out)
}

// track takes the far end, with its longitude east of the station's.
func (c *compass) track(lat, lon *angle, out heading) track {
	in := heading{c.origin.cos * lon.sin, lat.sin*c.origin.cos*lon.cos - lat.cos*c.origin.sin}
	scale := out.stretch() * (1 / degree)
	return track{
		lat: hermite(c.origin.degrees, lat.degrees-c.origin.degrees, scale*out.north, scale*in.north),
		lon: hermite(c.lon, lon.degrees, scale*out.east*c.origin.sec, scale*in.east*lat.sec),
	}
}
