package ble

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/godbus/dbus/v5"
	"github.com/gofrs/flock"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/transports"
	"github.com/meshbenchd/meshbench/transports/ble/bluez"
)

// lease is the sole use of one adapter. BlueZ stores an adapter's settings, so the lease keeps the old
// ones in a file: if this process is killed, the next lease of the adapter puts them back.
type lease struct {
	address string // which outlasts the adapter's name
	file    string
	locks   []*flock.Flock
}

// saved is the lease's file.
type saved struct {
	Version int `json:"version"`
	// Served is the alias that was set. If the adapter has another by now, the user has been there since.
	Served   string `json:"served"`
	Alias    string `json:"alias"`
	Pairable bool   `json:"pairable"`
}

const savedVersion = 1

// leaseAdapter takes the first adapter that can serve, of those that the options allow.
func leaseAdapter(all bluez.Objects, o Options, pairs bool) (*lease, error) {
	candidates, err := all.Adapters(o.Adapter)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(o.Dir, 0o700); err != nil {
		return nil, err
	}
	var first error
	for _, adapter := range candidates {
		address := bluez.Get[string](all[adapter][bluez.Adapter], "Address")
		l := &lease{address: address, file: filepath.Join(o.Dir, strings.ReplaceAll(address, ":", "")+".json")}
		err := cmp.Or(l.lock(l.file, inUse(adapter)), usable(all, adapter, o.Profile))
		if err == nil && pairs {
			err = l.lock(
				filepath.Join(o.Dir, "agent"),
				apierr.InUse.Errorf(
					"another node is served with pairing, and BlueZ has one pairing agent for the machine; drop that node, or turn pairing off",
				),
			)
		}
		if err == nil {
			return l, nil
		}
		l.release()
		first = cmp.Or(first, err)
	}
	return nil, first
}

func inUse(adapter dbus.ObjectPath) error {
	return apierr.InUse.Errorf(
		"the Bluetooth adapter %s is in use, and can serve only one node; drop what it serves, or choose another adapter",
		bluez.Base(adapter),
	)
}

func usable(all bluez.Objects, adapter dbus.ObjectPath, p transports.GATT) error {
	ifaces := all[adapter]
	if err := all.CanAdvertise(adapter); err != nil {
		return err
	}
	left := bluez.Get[byte](ifaces[bluez.Advertiser], "SupportedInstances")
	if left == 0 || slices.Contains(bluez.Get[[]string](ifaces[bluez.Adapter], "UUIDs"), p.Service) {
		return inUse(adapter)
	}
	return nil
}

func (l *lease) lock(name string, taken error) error {
	lock := flock.New(name + ".lock")
	l.locks = append(l.locks, lock)
	if locked, err := lock.TryLock(); !locked {
		return cmp.Or(err, taken)
	}
	return nil
}

func (l *lease) release() {
	if l != nil {
		for _, lock := range l.locks {
			_ = lock.Unlock() // it is closed whatever that says
		}
	}
}

// read returns the settings that wait to be put back, if any do.
func (l *lease) read() (s saved, ok bool) {
	data, err := os.ReadFile(l.file)
	return s, err == nil && json.Unmarshal(data, &s) == nil && s.Version == savedVersion
}

// configure gives the adapter the peripheral's name, which a phone shows once it has connected.
func (l *lease) configure(
	ctx context.Context,
	bus *bluez.Bus,
	adapter dbus.ObjectPath,
	now bluez.Values,
	name string,
	pairable bool,
) error {
	s, ok := l.read()
	if !ok || s.Served != bluez.Get[string](now, "Alias") {
		s = saved{Version: savedVersion, Alias: bluez.OwnAlias(now), Pairable: bluez.Get[bool](now, "Pairable")}
	}
	s.Served = name
	data, _ := json.Marshal(s) // plain fields
	if err := os.WriteFile(l.file, data, 0o600); err != nil {
		return err
	}
	return setAdapter(ctx, bus, adapter, name, pairable || s.Pairable)
}

// restore puts the adapter's settings back.
func (l *lease) restore(ctx context.Context, bus *bluez.Bus, adapter dbus.ObjectPath) error {
	s, ok := l.read()
	if !ok {
		return nil
	}
	if err := setAdapter(ctx, bus, adapter, s.Alias, s.Pairable); err != nil {
		return errors.Join(l.outstanding(), err)
	}
	return os.Remove(l.file)
}

func setAdapter(ctx context.Context, bus *bluez.Bus, adapter dbus.ObjectPath, alias string, pairable bool) error {
	return cmp.Or(
		bus.Set(ctx, adapter, bluez.Adapter, "Alias", alias),
		bus.Set(ctx, adapter, bluez.Adapter, "Pairable", pairable),
	)
}

// outstanding returns an error if the adapter still has the peripheral's settings.
func (l *lease) outstanding() error {
	if s, ok := l.read(); ok {
		return apierr.Unavailable.Errorf(
			"the Bluetooth adapter %s is still named %q; serving on it again and dropping puts its name back",
			l.address,
			s.Served,
		)
	}
	return nil
}
