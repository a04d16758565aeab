package terraintest

import (
	"math"

	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
)

// Land gives the height above sea level at each place.
type Land func(lat, lon float64) float64

// Plain is level at that height.
func Plain(heightM float64) Land { return func(_, _ float64) float64 { return heightM } }

// WithCone returns the land with a hill on it, which adds that height at its top.
func (l Land) WithCone(topLat, topLon, heightM, radiusKm float64) Land {
	narrowing := math.Cos(topLat * math.Pi / 180)
	return func(lat, lon float64) float64 {
		north := terrain.KmPerDegree * (lat - topLat)
		if math.Abs(north) > radiusKm {
			return l(lat, lon)
		}
		east := terrain.KmPerDegree * narrowing * math.Remainder(lon-topLon, 360)
		return l(lat, lon) + heightM*max(0, 1-math.Hypot(north, east)/radiusKm)
	}
}
