//go:build linux

package ble_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/godbus/dbus/v5"

	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/transports/ble/bluez"
)

// privateBus starts a dbus-daemon, and makes it the system bus for the test.
func privateBus(t testing.TB, policy string) {
	config := filepath.Join(t.TempDir(), "bus.conf")
	must(t, os.WriteFile(config, fmt.Appendf(nil, `<busconfig><listen>unix:tmpdir=%s</listen><policy context="default">
		<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>%s</policy></busconfig>`, os.TempDir(), policy), 0o600))
	daemon := exec.Command(testenv.Tool(t, "dbus-daemon"), "--config-file", config, "--print-address")
	out, err := daemon.StdoutPipe()
	must(t, err)
	must(t, daemon.Start())
	t.Cleanup(func() { _, _ = daemon.Process.Signal(os.Interrupt), daemon.Wait() })
	address, err := bufio.NewReader(out).ReadString('\n')
	must(t, err)
	t.Setenv("DBUS_SYSTEM_BUS_ADDRESS", address[:len(address)-1])
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const (
	hci0  = dbus.ObjectPath("/org/bluez/hci0")
	phone = hci0 + "/dev_00_00_00_00_00_01"
	mouse = hci0 + "/dev_00_00_00_00_00_02"
)

// fakeBlueZ is as much of bluetoothd as a peripheral uses, with one adapter. Package guest tests against the real one.
type fakeBlueZ struct {
	t        testing.TB
	conn     *dbus.Conn
	notified chan []byte
	dropped  chan dbus.ObjectPath

	mu      sync.Mutex
	adapter map[string]any // nil for none
	app     string         // the bus name of the peripheral
	tree    bluez.Objects
	advert  bluez.Values
}

func newFake(t testing.TB) *fakeBlueZ {
	privateBus(t, "")
	f := &fakeBlueZ{t: t, notified: make(chan []byte, 1000), dropped: make(chan dbus.ObjectPath, 10), adapter: map[string]any{
		"Address": "00:AA:01:00:00:00", "Name": "desk", "Alias": "desk", "Powered": true, "Pairable": false, "UUIDs": []string{},
	}}
	f.start()
	return f
}

func (f *fakeBlueZ) locked(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

// grant is the body of a method that succeeds.
func (f *fakeBlueZ) grant(do func()) *dbus.Error {
	f.locked(do)
	return nil
}

func (f *fakeBlueZ) start() {
	conn, err := dbus.ConnectSystemBus(dbus.WithIncomingInterceptor(func(m *dbus.Message) {
		if value, ok := bluez.Arg[bluez.Values](m.Body, 1)["Value"].Value().([]byte); ok && m.Type == dbus.TypeSignal {
			f.notified <- value
		}
	}))
	must(f.t, err)
	f.t.Cleanup(func() { conn.Close() })
	f.locked(func() { f.conn, f.advert = conn, nil })
	export := func(path dbus.ObjectPath, iface string, methods map[string]any) {
		must(f.t, conn.ExportMethodTable(methods, path, iface))
	}
	export("/", bluez.ObjectManager, map[string]any{"GetManagedObjects": f.objects})
	export("/org/bluez", bluez.AgentManager, map[string]any{
		"RegisterAgent":       func(dbus.ObjectPath, string) *dbus.Error { return nil },
		"RequestDefaultAgent": func(dbus.ObjectPath) *dbus.Error { return nil },
	})
	export(hci0, bluez.Properties, map[string]any{"Set": func(_, name string, value dbus.Variant) *dbus.Error {
		return f.grant(func() {
			if f.adapter[name] = value.Value(); value.Value() == "" {
				f.adapter[name] = f.adapter["Name"]
			}
		})
	}})
	export(hci0, bluez.GattManager, map[string]any{"RegisterApplication": func(app dbus.Sender, at dbus.ObjectPath, _ bluez.Values) *dbus.Error {
		return f.grant(func() {
			f.app, f.tree = string(app), nil
			_ = conn.Object(f.app, at).Call(bluez.ObjectManager+".GetManagedObjects", 0).Store(&f.tree)
		})
	}})
	export(hci0, bluez.Advertiser, map[string]any{
		"RegisterAdvertisement": func(at dbus.ObjectPath, _ bluez.Values) *dbus.Error {
			return f.grant(func() {
				_ = conn.Object(f.app, at).Call(bluez.Properties+".GetAll", 0, bluez.Advertisement).Store(&f.advert)
			})
		},
		"UnregisterAdvertisement": func(dbus.ObjectPath) *dbus.Error { return f.grant(func() { f.advert = nil }) },
	})
	for _, device := range []dbus.ObjectPath{phone, mouse} {
		export(device, bluez.Device, map[string]any{"Disconnect": func() *dbus.Error {
			f.change(device, bluez.Device, "Connected", false)
			f.dropped <- device
			return nil
		}})
	}
	must(f.t, conn.AddMatchSignal(dbus.WithMatchMember("PropertiesChanged")))
	_, err = conn.RequestName(bluez.Name, 0)
	must(f.t, err)
}

func (f *fakeBlueZ) objects() (all bluez.Objects, _ *dbus.Error) {
	f.locked(func() {
		if all = (bluez.Objects{}); f.adapter != nil {
			all[hci0] = map[string]bluez.Values{
				bluez.Adapter: bluez.Variants(f.adapter), bluez.GattManager: {},
				bluez.Advertiser: bluez.Variants(map[string]any{"SupportedInstances": byte(5)}),
			}
		}
	})
	return all, nil
}

func (f *fakeBlueZ) change(path dbus.ObjectPath, iface, name string, value any) {
	_ = f.conn.Emit(path, bluez.Properties+".PropertiesChanged", iface, bluez.Variants(map[string]any{name: value}), []string{})
}

func (f *fakeBlueZ) set(name string, value any) {
	f.locked(func() { f.adapter[name] = value })
	f.change(hci0, bluez.Adapter, name, value)
}

// state returns the adapter's alias, whether it is pairable, and the name that it advertises.
func (f *fakeBlueZ) state() (s string) {
	f.locked(func() {
		s = fmt.Sprint(f.adapter["Alias"], " ", f.adapter["Pairable"], " ", bluez.Get[string](f.advert, "LocalName"))
	})
	return s
}

func (f *fakeBlueZ) characteristic(uuid string) (found dbus.BusObject) {
	f.locked(func() {
		for path, ifaces := range f.tree {
			if bluez.Get[string](ifaces[bluez.Characteristic], "UUID") == uuid {
				found = f.conn.Object(f.app, path)
			}
		}
	})
	return found
}

func from(device dbus.ObjectPath, mtu, offset uint16) bluez.Values {
	return bluez.Variants(map[string]any{"device": device, "mtu": mtu, "offset": offset})
}

// write does not wait, as bluetoothd does not.
func (f *fakeBlueZ) write(uuid string, value []byte, options bluez.Values) {
	f.characteristic(uuid).Go(bluez.Characteristic+".WriteValue", dbus.FlagNoReplyExpected, nil, value, options)
}

func (f *fakeBlueZ) read(uuid string, options bluez.Values) (value []byte) {
	must(f.t, f.characteristic(uuid).Call(bluez.Characteristic+".ReadValue", 0, options).Store(&value))
	return value
}
