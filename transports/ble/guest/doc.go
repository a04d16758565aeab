// Package guest tests Bluetooth against a real bluetoothd and kernel, in the virtual machine of .ci/bluez-guest:
//
//	go test -tags bluez -exec "$PWD/.ci/bluez-guest" ./transports/ble/guest
//
// There hci0 serves nodes, and hci1 plays the phone.
package guest
