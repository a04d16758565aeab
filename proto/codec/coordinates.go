package codec

import "google.golang.org/protobuf/reflect/protoreflect"

// coordinates returns the names of a message's latitude and longitude, if the message cannot tell 0 from none.
// JSON must then have both, since one that was left out would read as the equator or as Greenwich.
func coordinates(md protoreflect.MessageDescriptor) []string {
	lat, lon := md.Fields().ByName("lat"), md.Fields().ByName("lon")
	if lat == nil || lon == nil || lat.HasPresence() || lon.HasPresence() {
		return nil
	}
	return []string{"lat", "lon"}
}

func (d *decoder) requireCoordinates(v *Value, md protoreflect.MessageDescriptor) {
	for _, name := range coordinates(md) {
		if given := v.Get(name); given == nil || given.Shape == Null {
			d.fail(v, "%s is missing; give both lat and lon", name)
		}
	}
}
