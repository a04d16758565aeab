// Package bluez talks to bluetoothd over the system bus, for the peripheral and the central alike.
package bluez

import (
	"context"
	"errors"
	"io/fs"
	"runtime"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/meshbenchd/meshbench/proto/apierr"
)

// The names of BlueZ and of its interfaces.
const (
	Name           = "org.bluez"
	Adapter        = "org.bluez.Adapter1"
	Device         = "org.bluez.Device1"
	Battery        = "org.bluez.Battery1"
	Service        = "org.bluez.GattService1"
	Characteristic = "org.bluez.GattCharacteristic1"
	GattManager    = "org.bluez.GattManager1"
	Advertisement  = "org.bluez.LEAdvertisement1"
	Advertiser     = "org.bluez.LEAdvertisingManager1"
	AgentManager   = "org.bluez.AgentManager1"
	Properties     = "org.freedesktop.DBus.Properties"
	ObjectManager  = "org.freedesktop.DBus.ObjectManager"
)

// The standard Battery Service and its one characteristic.
const (
	BatteryService = "0000180f" + BaseUUID
	BatteryLevel   = "00002a19" + BaseUUID
)

// BaseUUID follows the first eight digits of every UUID that has a short form.
const BaseUUID = "-0000-1000-8000-00805f9b34fb"

// MaxValue is the most bytes that a characteristic can hold.
const MaxValue = 512

// RoomyMTU takes the longest frame that any radio notifies, MeshCore's 176 bytes, with the longest header.
const RoomyMTU = 176 + 5

// Patience is how long bluetoothd gets for a call that does not wait for another device.
const Patience = 5 * time.Second

// Events is what a Bus reports. Each is optional. They are called one at a time, in the order of
// the bus, which godbus's own handlers do not keep; so they must not block or wait for a reply.
type Events struct {
	// Changed gives the new values of some properties.
	Changed func(path dbus.ObjectPath, iface string, values Values)
	// Removed says that an object has lost an interface.
	Removed func(path dbus.ObjectPath, iface string)
	// Called announces a method call, before the exported method runs.
	Called func(path dbus.ObjectPath, method string, args []any)
}

// Bus is a connection to one run of bluetoothd. It closes itself when that ends, which Context tells.
type Bus struct{ *dbus.Conn }

// Dial connects to the system bus.
func Dial(ctx context.Context, on Events) (*Bus, error) {
	if runtime.GOOS != "linux" {
		return nil, apierr.Unsupported.Errorf("Bluetooth needs BlueZ, which is Linux only; use tcp or serial here")
	}
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	life, end := context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, end)()

	conn, err := dbus.ConnectSystemBus(dbus.WithContext(life), dbus.WithOutgoingInterceptor(asDictionary),
		dbus.WithIncomingInterceptor(func(m *dbus.Message) { on.report(m, end) }))
	if err == nil {
		err = conn.AddMatchSignal(
			dbus.WithMatchSender("org.freedesktop.DBus"),
			dbus.WithMatchMember("NameOwnerChanged"),
			dbus.WithMatchArg(0, Name),
		)
	}
	if err == nil && on.Changed != nil {
		err = conn.AddMatchSignal(dbus.WithMatchSender(Name))
	}
	if err == nil {
		return &Bus{conn}, nil
	}
	end()
	switch {
	case errors.Is(err, fs.ErrPermission):
		return nil, apierr.Denied.Errorf(
			"this user may not reach the system D-Bus (%w); check the socket's permissions, or the sandbox's",
			err,
		)
	case ctx.Err() != nil:
		err = errors.New("it does not answer")
	}
	return nil, apierr.State.Errorf(
		"Bluetooth needs the system D-Bus (%w); start it with `sudo systemctl start dbus`, or mount /run/dbus into the container",
		err,
	)
}

func (on Events) report(m *dbus.Message, end func()) {
	path, _ := m.Headers[dbus.FieldPath].Value().(dbus.ObjectPath)
	member, _ := m.Headers[dbus.FieldMember].Value().(string)
	switch {
	case m.Type == dbus.TypeMethodCall && on.Called != nil:
		on.Called(path, member, m.Body)
	case m.Type != dbus.TypeSignal:
	case member == "NameOwnerChanged" && Arg[string](m.Body, 1) != "":
		end()
	case member == "PropertiesChanged" && on.Changed != nil:
		on.Changed(path, Arg[string](m.Body, 0), Arg[Values](m.Body, 1))
	case member == "InterfacesRemoved" && on.Removed != nil:
		for _, iface := range Arg[[]string](m.Body, 1) {
			on.Removed(Arg[dbus.ObjectPath](m.Body, 0), iface)
		}
	}
}

// Arg returns a message's i-th argument, or the zero value if it has none of that type.
func Arg[T any](args []any, i int) (value T) {
	if i < len(args) {
		value, _ = args[i].(T)
	}
	return value
}

// Call calls a method of bluetoothd, without starting it, and explains the errors that any call can meet.
// Where ctx has no deadline, it waits for Patience.
func (b *Bus) Call(ctx context.Context, path dbus.ObjectPath, method string, args ...any) *dbus.Call {
	if _, limited := ctx.Deadline(); !limited {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, Patience)
		defer cancel()
	}
	call := b.Object(Name, path).CallWithContext(ctx, method, dbus.FlagNoAutoStart, args...)
	if call.Err != nil {
		call.Err = b.explain(method[strings.LastIndexByte(method, '.')+1:], call.Err)
	}
	return call
}

// Set changes a property.
func (b *Bus) Set(ctx context.Context, path dbus.ObjectPath, iface, name string, value any) error {
	return b.Call(ctx, path, Properties+".Set", iface, name, dbus.MakeVariant(value)).Err
}

func (b *Bus) explain(method string, err error) error {
	refusal, answered := errors.AsType[dbus.Error](err)
	switch {
	case Is(err, "ServiceUnknown", "NameHasNoOwner"):
		return apierr.State.Errorf(
			"BlueZ is not running; install the bluez package, then run `sudo systemctl start bluetooth`",
		)
	case Is(err, "AccessDenied"):
		return apierr.Denied.Errorf("this user may not use BlueZ; run `sudo usermod -aG bluetooth $USER` and log in again")
	case Is(err, "NoReply"), !b.Connected():
		return apierr.Unavailable.Errorf("bluetoothd stopped during %s; try again once it is back", method)
	case errors.Is(err, context.DeadlineExceeded):
		return apierr.Timeout.Errorf(
			"BlueZ did not finish %s in time; if that goes on, run `sudo systemctl restart bluetooth`",
			method,
		)
	case answered:
		return apierr.State.Errorf("BlueZ refused %s: %w", method, refusal)
	}
	return err
}

// Is reports whether err is a D-Bus error with one of the names, each given by its last word.
func Is(err error, names ...string) bool {
	refusal, _ := errors.AsType[dbus.Error](err)
	for _, name := range names {
		if strings.HasSuffix(refusal.Name, "."+name) {
			return true
		}
	}
	return false
}

// Refusal returns the error with which an exported method turns bluetoothd down.
func Refusal(name string) *dbus.Error { return dbus.NewError("org.bluez.Error."+name, []any{name}) }
