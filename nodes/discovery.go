package nodes

import pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"

// Bluetooth is a Framing whose apps can also reach a node over BLE.
type Bluetooth interface {
	// GATT returns the service that those apps look for.
	GATT() GATT
	// BatteryPercent returns the level that the protocol's apps show for a simulated node with these readings.
	BatteryPercent(r *pb.Readings) uint8
}

// GATT is a service that carries frames without the stream's header. Its UUIDs are whole, in lower case.
type GATT struct {
	Service string
	// ToNode is written by the app, one frame at a time.
	ToNode string
	// FromNode notifies each frame. Where there is a Doorbell, the app reads it instead, until it is empty.
	FromNode string
	// Doorbell notifies a count, 32 bits in little-endian order, for each frame that waits to be read.
	Doorbell string
	// Greeting is a frame that any radio answers, and that changes nothing on it.
	Greeting []byte
	// Bonds says that apps pair before they use the service, so that a radio asks for a passkey by default.
	Bonds bool
}

// Announcer is a Framing whose apps find radios by what those announce.
type Announcer interface {
	// Announce returns what a radio would in that node's place.
	Announce(spec *Spec) Announcement
}

// Announcement is how a node makes itself known to apps.
type Announcement struct {
	// Suffix is what apps expect at the end of a radio's name.
	Suffix string
	// Service is a DNS-SD type, such as "_meshtastic._tcp", and Text its TXT strings.
	Service string
	Text    []string
}
