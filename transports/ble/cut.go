package ble

import (
	"cmp"
	"fmt"

	"github.com/meshbenchd/meshbench/transports"
	"github.com/meshbenchd/meshbench/transports/ble/bluez"
)

const (
	minMTU = 23
	// A notification's header is 3 bytes, or 5 for a client that takes several in one packet, as BlueZ does.
	// Nothing tells a peripheral which it is.
	header, longHeader = 3, 5
	// maxMTU carries the longest value.
	maxMTU = bluez.MaxValue + longHeader
)

// Cut returns what an app gets of a frame at an MTU, where 0 is the largest, and why if that is not all.
func Cut(profile transports.GATT, value []byte, mtu int) (kept []byte, why string) {
	mtu = max(cmp.Or(mtu, maxMTU), minMTU)
	room := min(mtu-header, bluez.MaxValue)
	switch {
	case profile.Doorbell != "" && len(value) > bluez.MaxValue:
		return value[:bluez.MaxValue], fmt.Sprintf("is cut to the %d that a characteristic holds", bluez.MaxValue)
	case profile.Doorbell != "" || len(value) <= room: // a read takes as many packets as it needs
		return value, ""
	}
	return value[:room], fmt.Sprintf("is cut to %d at MTU %d; %s", room, mtu, needs(value))
}

func needs(value []byte) string {
	return fmt.Sprintf("the app needs an MTU of %d", len(value)+longHeader)
}

// CutWarning tells the user of a frame that was cut.
func CutWarning(framing transports.Framing, token, value []byte, why string) string {
	return fmt.Sprintf("a frame of %d bytes (%s) %s", len(value), cmp.Or(framing.Name(token, false), "text"), why)
}
