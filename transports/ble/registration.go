package ble

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/godbus/dbus/v5"

	"github.com/meshbenchd/meshbench/transports/ble/bluez"
)

// registration is the peripheral as one run of bluetoothd knows it.
type registration struct {
	p       *Peripheral
	bus     *bluez.Bus
	life    context.Context
	lose    context.CancelCauseFunc
	applied struct {
		advertising bool
		battery     int32
	}

	mu      sync.Mutex // guards the rest, which the bus's events use
	adapter dbus.ObjectPath
	links   map[dbus.ObjectPath]*link // by device; one that was hung up on stays until it has disconnected
}

func (p *Peripheral) register(ctx context.Context) (*registration, error) {
	ctx, cancel := context.WithTimeout(ctx, setupTime)
	defer cancel()
	r := &registration{p: p, links: map[dbus.ObjectPath]*link{}}
	r.applied.battery = p.battery.Load()
	r.life, r.lose = context.WithCancelCause(context.Background())
	var err error
	if r.bus, err = bluez.Dial(ctx, bluez.Events{Changed: r.changed, Removed: r.removed, Called: r.called}); err != nil {
		return nil, err
	}
	context.AfterFunc(r.bus.Context(), func() { r.lose(errors.New("bluetoothd has stopped")) })
	if err := r.offer(ctx); err != nil {
		_ = r.withdraw() // err is the one to tell
		return nil, err
	}
	return r, nil
}

// offer dresses the adapter, and registers the agent, the services and the advertisement.
func (r *registration) offer(ctx context.Context) error {
	p, pairs := r.p, r.p.pairing.capability != ""
	all, err := r.bus.Objects(ctx)
	if err == nil && p.lease == nil {
		p.lease, err = leaseAdapter(all, p.options, pairs)
	}
	if err != nil {
		return err
	}
	found, err := all.Adapters(p.lease.address)
	if err != nil {
		return err
	}
	adapter := found[0]
	if err := usable(all, adapter, p.options.Profile); err != nil {
		return err
	}
	r.mu.Lock()
	r.adapter = adapter
	r.mu.Unlock()

	if err := p.lease.configure(ctx, r.bus, adapter, all[adapter][bluez.Adapter], p.Addr(), pairs); err != nil {
		return err
	}
	if pairs {
		if err := r.bus.Register(
			ctx,
			bluez.Agent{Capability: p.pairing.capability, Scope: adapter, Show: p.show},
			true,
		); err != nil {
			return err
		}
	}
	if err := r.export(); err != nil {
		return err
	}
	if err := r.bus.Call(ctx, adapter, bluez.GattManager+".RegisterApplication", appPath, bluez.Values{}).Err; err != nil {
		return err
	}
	return r.update(ctx)
}

// update brings the advertisement and the battery's subscribers in line with the peripheral.
func (r *registration) update(ctx context.Context) error {
	if level := r.p.battery.Load(); level != r.applied.battery {
		r.applied.battery = level
		if err := r.notify(levelPath, []byte{byte(level)}); err != nil {
			return err
		}
	}
	return r.advertise(ctx, !r.p.refused.Load())
}

func (r *registration) advertise(ctx context.Context, on bool) (err error) {
	switch {
	case on == r.applied.advertising:
	case on:
		err = r.bus.Call(ctx, r.adapter, bluez.Advertiser+".RegisterAdvertisement", advertPath, bluez.Values{}).Err
	default:
		r.awaitHangups()
		err = r.bus.Call(ctx, r.adapter, bluez.Advertiser+".UnregisterAdvertisement", advertPath).Err
	}
	if err == nil {
		r.applied.advertising = on
	}
	return err
}

// awaitHangups waits until the devices that were thrown off have gone. Linux advertises again whenever
// a link ends, even what has been withdrawn meanwhile, so the advertisement must go last.
func (r *registration) awaitHangups() {
	r.mu.Lock()
	links := slices.Collect(maps.Values(r.links))
	r.mu.Unlock()
	ctx, cancel := context.WithTimeout(r.life, bluez.Patience)
	defer cancel()
	for _, l := range links {
		select {
		case <-l.gone:
		case <-ctx.Done():
		}
	}
}

// withdraw undoes as much of offer as was done, and closes the bus.
func (r *registration) withdraw() error {
	defer r.bus.Close()
	if r.adapter == "" {
		return nil
	}
	ctx := context.Background() // each call has its own limit
	// Closing the bus would undo these two as well, but not before the adapter is asked for again.
	_ = r.advertise(ctx, false)
	r.bus.Call(ctx, r.adapter, bluez.GattManager+".UnregisterApplication", appPath)
	return r.p.lease.restore(ctx, r.bus, r.adapter)
}

func (r *registration) changed(path dbus.ObjectPath, iface string, values bluez.Values) {
	switch {
	case iface == bluez.Device && values["Connected"].Value() == false:
		r.disconnected(path)
	case iface == bluez.Adapter && values["Powered"].Value() == false:
		r.adapterGone(path, "was switched off")
	}
}

func (r *registration) removed(path dbus.ObjectPath, iface string) {
	switch iface {
	case bluez.Device:
		r.disconnected(path)
	case bluez.Adapter:
		r.adapterGone(path, "is gone")
	}
}

func (r *registration) adapterGone(path dbus.ObjectPath, how string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if path == r.adapter {
		r.lose(fmt.Errorf("the adapter %s %s", bluez.Base(path), how))
	}
}

func (r *registration) disconnected(device dbus.ObjectPath) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if l := r.links[device]; l != nil {
		delete(r.links, device)
		l.end()
		close(l.gone)
	}
}

// linkOf returns the link of the device that a call's options name. A device becomes the client when
// it first uses the service: the adapter's other devices, a mouse or headphones, are never touched.
func (r *registration) linkOf(options bluez.Values) *link {
	device := bluez.Get[dbus.ObjectPath](options, "device")
	r.mu.Lock()
	l, known := r.links[device]
	if !known {
		l = newLink(r, device)
		r.links[device] = l
	}
	r.mu.Unlock()
	if mtu := bluez.Get[uint16](options, "mtu"); mtu > 0 {
		l.mtu.Store(int32(mtu))
	}
	if !known {
		r.p.Admit(bluez.Address(device), l)
	}
	return l
}
