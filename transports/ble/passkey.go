package ble

import (
	"context"
	"fmt"
	"sync"

	"github.com/godbus/dbus/v5"

	"github.com/meshbenchd/meshbench/transports/ble/bluez"
)

// typists holds a channel for each central of this process that would type a passkey, by its address.
// Like the adapters and BlueZ's default agent, it belongs to no one session.
var typists sync.Map

// show tells the user what a radio would put on its screen.
func (p *Peripheral) show(device dbus.ObjectPath, number uint32, toType bool) {
	address := bluez.Address(device)
	if !toType {
		p.handler.Warn(fmt.Sprintf("%s accepted %06d as the number that %s shows for pairing", p.Addr(), number, address))
		return
	}
	p.handler.Warn(fmt.Sprintf("to pair with %s, type the passkey %06d on %s", p.Addr(), number, address))
	if typist, ok := typists.LoadAndDelete(address); ok {
		typist.(chan uint32) <- number
	}
}

// WatchPasskey returns a channel that gets the next passkey that a Peripheral of this process shows
// for the device with an address, before ctx ends.
func WatchPasskey(ctx context.Context, address string) <-chan uint32 {
	typist := make(chan uint32, 1)
	typists.Store(address, typist)
	context.AfterFunc(ctx, func() { typists.CompareAndDelete(address, typist) })
	return typist
}
