package central

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/ble/bluez"
)

const longestScan = 5 * time.Minute

// BleScan implements pb.HostServer.
func (c *Central) BleScan(ctx context.Context, req *pb.BleScanRequest) (*pb.BleDevices, error) {
	limit := cmp.Or(req.Duration.AsDuration(), 5*time.Second)
	if limit < 0 || limit > longestScan {
		return nil, apierr.Invalid.Errorf("a scan lasts up to %v, not %v", longestScan, limit)
	}
	v, err := c.look(ctx, req.Adapter)
	if err != nil {
		return nil, err
	}
	heard, err := v.scan(ctx, limit, req.Device)
	return v.describeDevices(heard), err
}

// BleKnown implements pb.HostServer.
func (c *Central) BleKnown(ctx context.Context, req *pb.BleKnownRequest) (*pb.BleDevices, error) {
	v, err := c.look(ctx, req.Adapter)
	if err != nil {
		return nil, err
	}
	return v.describeDevices(v.devices("")), nil
}

// scan returns the devices that are heard within the limit, or the first that are heard with a name or address.
func (v *view) scan(ctx context.Context, limit time.Duration, device string) (heard []dbus.ObjectPath, err error) {
	if err := v.all.Powered(v.adapter); err != nil {
		return nil, err
	}
	// BlueZ runs one discovery for each connection to the bus, so each scan has its own.
	bus, err := bluez.Dial(ctx, bluez.Events{})
	if err != nil {
		return nil, err
	}
	defer bus.Close()
	err = cmp.Or(
		bus.Call(ctx, v.adapter, bluez.Adapter+".SetDiscoveryFilter", bluez.Variants(map[string]any{"Transport": "le"})).Err,
		bus.Call(ctx, v.adapter, bluez.Adapter+".StartDiscovery").Err)
	if err != nil {
		return nil, err
	}
	defer bus.Call(context.WithoutCancel(ctx), v.adapter, bluez.Adapter+".StopDiscovery")
	_, err = v.await(ctx, limit, func() bool {
		heard = slices.DeleteFunc(v.devices(device), func(p dbus.ObjectPath) bool { return v.describe(p).RssiDbm == 0 })
		return device != "" && len(heard) > 0
	})
	return heard, err
}

// devices returns those of the adapter with a name or address, or all of them.
func (v *view) devices(device string) []dbus.ObjectPath {
	return slices.DeleteFunc(v.all.Under(v.adapter, bluez.Device), func(p dbus.ObjectPath) bool {
		d := v.describe(p)
		return device != "" && !strings.EqualFold(device, d.Address) && device != d.Name && device != d.Alias
	})
}

// one returns the only device among those that were found.
func (v *view) one(device string, found []dbus.ObjectPath, how string) (dbus.ObjectPath, error) {
	var names, addresses []string
	for _, p := range v.devices("") {
		if d := v.describe(p); slices.Contains(found, p) {
			addresses = append(addresses, d.Address)
		} else if d.Name != device {
			names = append(names, d.Name)
		}
	}
	switch {
	case device == "":
		return "", apierr.Invalid.Errorf("give a device's name or address; `meshctl ble scan` lists them")
	case len(found) == 0:
		return "", apierr.NotFound.Errorf(
			"%s %s %q%s",
			bluez.Base(v.adapter),
			how,
			device,
			cmp.Or(
				apierr.Suggest(device, slices.Values(names)),
				"; `meshctl ble scan` lists what it hears, which is never what it serves itself",
			),
		)
	case len(found) > 1:
		return "", apierr.Invalid.Errorf(
			"several devices are named %q; give one's address: %s",
			device,
			strings.Join(addresses, ", "),
		)
	}
	return found[0], nil
}

func (v *view) describe(device dbus.ObjectPath) *pb.BleDevice {
	values := v.all[device][bluez.Device]
	return &pb.BleDevice{
		Adapter:   bluez.Base(v.adapter),
		Address:   bluez.Get[string](values, "Address"),
		Name:      bluez.Get[string](values, "Name"),
		Alias:     bluez.Get[string](values, "Alias"),
		RssiDbm:   int32(bluez.Get[int16](values, "RSSI")),
		Services:  bluez.Get[[]string](values, "UUIDs"),
		Connected: bluez.Get[bool](values, "Connected"),
		Paired:    bluez.Get[bool](values, "Paired"),
		Trusted:   bluez.Get[bool](values, "Trusted"),
		Blocked:   bluez.Get[bool](values, "Blocked"),
	}
}

func (v *view) describeDevices(paths []dbus.ObjectPath) *pb.BleDevices {
	list := &pb.BleDevices{}
	for _, p := range paths {
		list.Devices = append(list.Devices, v.describe(p))
	}
	const unheard = -1000
	slices.SortStableFunc(list.Devices, func(a, b *pb.BleDevice) int {
		return cmp.Compare(cmp.Or(b.RssiDbm, unheard), cmp.Or(a.RssiDbm, unheard))
	})
	return list
}
