package rf

import "math"

// EarthRadiusKm is the radius of the sphere that positions lie on.
const EarthRadiusKm = 6371.0

const degree = math.Pi / 180

// Position is a point on the earth. It is a unit vector, so that distances are cheap and neither the poles
// nor the date line need care.
type Position struct{ x, y, z float64 }

// At returns the position with that latitude and longitude, in degrees.
func At(lat, lon float64) Position {
	sinLat, cosLat := math.Sincos(lat * degree)
	sinLon, cosLon := math.Sincos(lon * degree)
	return Position{cosLat * cosLon, cosLat * sinLon, sinLat}
}

// LatLon is the reverse of At.
func (p Position) LatLon() (lat, lon float64) {
	return math.Atan2(p.z, math.Sqrt(p.x*p.x+p.y*p.y)) / degree, math.Atan2(p.y, p.x) / degree
}

// ChordKm returns the distance through the earth, which is cheaper than DistanceKm and never more.
func (p Position) ChordKm(q Position) float64 {
	x, y, z := p.x-q.x, p.y-q.y, p.z-q.z
	return EarthRadiusKm * math.Sqrt(x*x+y*y+z*z)
}

// DistanceKm returns the distance along the great circle.
func (p Position) DistanceKm(q Position) float64 {
	return 2 * EarthRadiusKm * math.Asin(min(1, p.ChordKm(q)/(2*EarthRadiusKm)))
}

// Bearing returns the direction in which q lies, in degrees clockwise from north.
func (p Position) Bearing(q Position) float64 {
	east := p.x*q.y - p.y*q.x
	north := q.z*(p.x*p.x+p.y*p.y) - p.z*(p.x*q.x+p.y*q.y)
	return math.Mod(math.Atan2(east, north)/degree+360, 360)
}

// Toward returns the point at a share of the way to q, on the great circle. The steps are even to
// within 0.01% over 400 km.
func (p Position) Toward(q Position, share float64) Position {
	x, y, z := p.x+share*(q.x-p.x), p.y+share*(q.y-p.y), p.z+share*(q.z-p.z)
	length := math.Sqrt(x*x + y*y + z*z)
	return Position{x / length, y / length, z / length}
}

// Along returns the point at a distance from p, on the great circle through q.
func (p Position) Along(q Position, km float64) Position {
	gone, left := math.Sin(km/EarthRadiusKm), math.Sin((p.DistanceKm(q)-km)/EarthRadiusKm)
	return p.Toward(q, gone/(gone+left))
}

// Beam is the main lobe of an antenna. The zero value sends alike in every direction.
type Beam struct {
	BearingDeg  float64
	WidthDeg    float64 // between the half-power directions
	FrontToBack DB
}

// Loss returns how far the gain toward a bearing is below the peak: a parabola, down to the back lobe.
func (b Beam) Loss(bearingDeg float64) DB {
	if b.WidthDeg == 0 {
		return 0
	}
	off := math.Remainder(bearingDeg-b.BearingDeg, 360) / b.WidthDeg
	return min(DB(12*off*off), b.FrontToBack)
}
