package bluez

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/godbus/dbus/v5"

	"github.com/meshbenchd/meshbench/proto/apierr"
)

// Values are the properties of one interface, or the options of a call.
type Values = map[string]dbus.Variant

// Get returns one of the values, or the zero value if there is none of that type.
func Get[T any](values Values, name string) T {
	value, _ := values[name].Value().(T)
	return value
}

// Variants turns plain values into Values.
func Variants(plain map[string]any) Values {
	values := Values{}
	for name, value := range plain {
		values[name] = dbus.MakeVariant(value)
	}
	return values
}

// Objects is a tree of D-Bus objects: their properties by path and interface.
type Objects map[dbus.ObjectPath]map[string]Values

// Objects returns all that bluetoothd knows now.
func (b *Bus) Objects(ctx context.Context) (all Objects, err error) {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	err = b.Call(ctx, "/", ObjectManager+".GetManagedObjects").Store(&all)
	return all, err
}

// Under returns the paths below parent that have an interface, in order.
func (o Objects) Under(parent dbus.ObjectPath, iface string) []dbus.ObjectPath {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(o)), func(p dbus.ObjectPath) bool {
		return o[p][iface] == nil || !Below(p, parent)
	})
}

// Below reports whether an object is a descendant of another.
func Below(p, parent dbus.ObjectPath) bool { return strings.HasPrefix(string(p), string(parent)+"/") }

// Base returns the last part of a path, which for an adapter is its name.
func Base(p dbus.ObjectPath) string { return path.Base(string(p)) }

// Adapters returns the named adapter, or else all of them, with those that are on and not advertising first.
func (o Objects) Adapters(name string) ([]dbus.ObjectPath, error) {
	all := o.Under("", Adapter)
	if len(all) == 0 {
		return nil, apierr.State.Errorf("BlueZ has no Bluetooth adapter; plug one in, and check `rfkill list`")
	}
	if name == "" {
		slices.SortStableFunc(all, func(a, b dbus.ObjectPath) int { return o.unfitness(a) - o.unfitness(b) })
		return all, nil
	}
	var names []string
	for _, p := range all {
		if strings.EqualFold(name, Base(p)) || strings.EqualFold(name, Get[string](o[p][Adapter], "Address")) {
			return []dbus.ObjectPath{p}, nil
		}
		names = append(names, Base(p))
	}
	return nil, apierr.NotFound.Errorf(
		"there is no Bluetooth adapter %q; this machine has %s",
		name,
		strings.Join(names, ", "),
	)
}

func (o Objects) unfitness(adapter dbus.ObjectPath) int {
	switch {
	case o.Powered(adapter) != nil:
		return 2
	case o.Advertising(adapter):
		return 1
	}
	return 0
}

// Advertising reports whether any program advertises on an adapter.
func (o Objects) Advertising(adapter dbus.ObjectPath) bool {
	return Get[byte](o[adapter][Advertiser], "ActiveInstances") > 0
}

// Powered returns an error if an adapter is off.
func (o Objects) Powered(adapter dbus.ObjectPath) error {
	if Get[bool](o[adapter][Adapter], "Powered") {
		return nil
	}
	return apierr.State.Errorf(
		"the Bluetooth adapter %[1]s is off; run `rfkill unblock bluetooth`, then `meshctl ble adapter %[1]s --powered`",
		Base(adapter),
	)
}

// CanAdvertise returns an error if an adapter is off, or cannot be a peripheral.
func (o Objects) CanAdvertise(adapter dbus.ObjectPath) error {
	if err := o.Powered(adapter); err != nil || o[adapter][Advertiser] != nil && o[adapter][GattManager] != nil {
		return err
	}
	return apierr.Unsupported.Errorf(
		"the Bluetooth adapter %s cannot advertise; use one with Bluetooth 4.0 or later, and a ControllerMode other than bredr",
		Base(adapter),
	)
}

// OwnAlias returns what to set an adapter's Alias to, to have it as it is now. That is empty where
// the adapter follows the system's name.
func OwnAlias(adapter Values) string {
	if alias := Get[string](adapter, "Alias"); alias != Get[string](adapter, "Name") {
		return alias
	}
	return ""
}

// Address returns the Bluetooth address that a device's path spells.
func Address(device dbus.ObjectPath) string {
	return strings.ReplaceAll(strings.TrimPrefix(Base(device), "dev_"), "_", ":")
}
