// Package central plays the phone's part in Bluetooth LE, through BlueZ.
// Its methods take and give the messages of the Host service, where they are described.
package central

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/ble/bluez"
)

// How long another device gets.
const (
	findTime    = 15 * time.Second
	connectTime = 30 * time.Second
	pairTime    = 40 * time.Second
)

// Central holds the subscriptions that outlast a call. The zero value is ready,
// and reaches for BlueZ only when it is used.
type Central struct {
	dialing sync.Mutex
	bus     *bluez.Bus

	mu            sync.Mutex
	subscriptions map[string]*subscription
}

// Close ends the subscriptions. Connections stay, as they do when any program that uses BlueZ ends.
func (c *Central) Close() {
	c.dialing.Lock()
	defer c.dialing.Unlock()
	if c.bus != nil {
		c.bus.Close()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.subscriptions {
		s.bus.Close()
	}
}

// view is BlueZ's objects at one moment, and the adapter to work with.
type view struct {
	*bluez.Bus
	all     bluez.Objects
	adapter dbus.ObjectPath
}

func (c *Central) look(ctx context.Context, adapter string) (*view, error) {
	bus, err := c.dial(ctx)
	if err != nil {
		return nil, err
	}
	v := &view{Bus: bus}
	if err := v.refresh(ctx); err != nil {
		return nil, err
	}
	adapters, err := v.all.Adapters(adapter)
	if err != nil {
		return nil, err
	}
	v.adapter = adapters[0]
	return v, nil
}

func (c *Central) dial(ctx context.Context) (_ *bluez.Bus, err error) {
	c.dialing.Lock()
	defer c.dialing.Unlock()
	if c.bus == nil || !c.bus.Connected() {
		c.bus, err = bluez.Dial(ctx, bluez.Events{})
	}
	return c.bus, err
}

func (v *view) refresh(ctx context.Context) error {
	all, err := v.Objects(ctx)
	if err == nil {
		v.all = all
	}
	return err
}

// await refreshes the view until a condition holds, and reports whether it did within the limit.
// It polls, because a scan in a crowded place signals hundreds of changes a second.
func (v *view) await(ctx context.Context, limit time.Duration, holds func() bool) (bool, error) {
	for end := time.Now().Add(limit); ; {
		if err := v.refresh(ctx); err != nil {
			return false, err
		}
		if held := holds(); held || time.Now().After(end) {
			return held, nil
		}
		select {
		case <-ctx.Done():
			return false, ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// setIf changes a property, unless the value is nil.
func setIf[T any](ctx context.Context, v *view, path dbus.ObjectPath, iface, name string, value *T) error {
	if value == nil {
		return nil
	}
	return v.Set(ctx, path, iface, name, *value)
}

// BleAdapters implements pb.HostServer.
func (c *Central) BleAdapters(ctx context.Context, _ *pb.BleAdaptersRequest) (*pb.BleAdaptersResponse, error) {
	v, err := c.look(ctx, "")
	if err != nil {
		return nil, err
	}
	list := &pb.BleAdaptersResponse{}
	for _, path := range v.all.Under("", bluez.Adapter) {
		list.Adapters = append(list.Adapters, v.describeAdapter(path))
	}
	return list, nil
}

func (v *view) describeAdapter(path dbus.ObjectPath) *pb.BleAdapter {
	values := v.all[path][bluez.Adapter]
	return &pb.BleAdapter{
		Name:         bluez.Base(path),
		Address:      bluez.Get[string](values, "Address"),
		Alias:        bluez.Get[string](values, "Alias"),
		Powered:      bluez.Get[bool](values, "Powered"),
		Pairable:     bluez.Get[bool](values, "Pairable"),
		Discoverable: bluez.Get[bool](values, "Discoverable"),
		CanAdvertise: v.all[path][bluez.Advertiser] != nil,
		Advertising:  v.all.Advertising(path),
	}
}

// BleSetAdapter implements pb.HostServer.
func (c *Central) BleSetAdapter(ctx context.Context, req *pb.BleSetAdapterRequest) (*pb.BleAdapter, error) {
	const longestAlias = 248
	if len(req.GetAlias()) > longestAlias {
		return nil, apierr.Invalid.Errorf(
			"the alias has %d bytes, and an adapter's name holds %d",
			len(req.GetAlias()),
			longestAlias,
		)
	}
	v, err := c.look(ctx, req.Adapter)
	if err != nil {
		return nil, err
	}
	err = cmp.Or(
		setIf(ctx, v, v.adapter, bluez.Adapter, "Powered", req.Powered),
		setIf(ctx, v, v.adapter, bluez.Adapter, "Alias", req.Alias),
		setIf(ctx, v, v.adapter, bluez.Adapter, "Pairable", req.Pairable),
		setIf(ctx, v, v.adapter, bluez.Adapter, "Discoverable", req.Discoverable),
		v.refresh(ctx))
	return v.describeAdapter(v.adapter), err
}
