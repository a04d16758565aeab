package server

import "github.com/meshbenchd/meshbench/proto/apierr"

// requireCoordinates refuses half a position, whose other half would read as the equator or as Greenwich.
// It is for calls as they come in: a journal of 0.1.0 leaves out a coordinate that is 0, and must still replay.
func requireCoordinates(lat, lon *float64) error {
	switch {
	case lat == nil:
		return apierr.Invalid.Errorf("lat is missing; give both lat and lon")
	case lon == nil:
		return apierr.Invalid.Errorf("lon is missing; give both lat and lon")
	}
	return nil
}
