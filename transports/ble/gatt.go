package ble

import (
	"cmp"
	"errors"
	"path"

	"github.com/godbus/dbus/v5"

	"github.com/meshbenchd/meshbench/transports/ble/bluez"
)

// The objects that a registration exports.
const (
	advertPath   dbus.ObjectPath = "/org/meshbench/advertisement"
	appPath      dbus.ObjectPath = "/org/meshbench/gatt"
	meshPath                     = appPath + "/mesh"
	toNodePath                   = meshPath + "/to_node"
	fromNodePath                 = meshPath + "/from_node"
	doorbellPath                 = meshPath + "/doorbell"
	batteryPath                  = appPath + "/battery"
	levelPath                    = batteryPath + "/level"
)

// The services are at fixed handles, far above BlueZ's own, so that what a phone has cached of them
// stays true when a node is served again, as it does with a radio.
const meshHandle, batteryHandle = 0x4000, 0x4100

// tree returns the GATT services.
func (p *Peripheral) tree() bluez.Objects {
	tree, profile := bluez.Objects{}, p.options.Profile
	service := func(at dbus.ObjectPath, uuid string, handle uint16) {
		tree[at] = map[string]bluez.Values{
			bluez.Service: bluez.Variants(map[string]any{"UUID": uuid, "Primary": true, "Handle": handle}),
		}
	}
	characteristic := func(at dbus.ObjectPath, uuid string, flags ...string) {
		tree[at] = map[string]bluez.Values{bluez.Characteristic: bluez.Variants(map[string]any{
			"UUID": uuid, "Service": dbus.ObjectPath(path.Dir(string(at))), "Flags": flags,
		})}
	}
	// Without pairing the demand is empty, and a flag that is given twice does no harm.
	demand, notifier := p.pairing.demand, fromNodePath
	service(meshPath, profile.Service, meshHandle)
	characteristic(toNodePath, profile.ToNode, "write", "write-without-response", demand+"write")
	if profile.Doorbell == "" {
		characteristic(fromNodePath, profile.FromNode, "notify", demand+"notify")
	} else {
		notifier = doorbellPath
		characteristic(fromNodePath, profile.FromNode, "read", demand+"read")
		characteristic(doorbellPath, profile.Doorbell, "read", "notify", demand+"read", demand+"notify")
	}
	// Having this property makes BlueZ call AcquireNotify, which unlike StartNotify says who subscribes.
	tree[notifier][bluez.Characteristic]["NotifyAcquired"] = dbus.MakeVariant(false)
	if p.options.Battery != nil {
		service(batteryPath, bluez.BatteryService, batteryHandle)
		characteristic(levelPath, bluez.BatteryLevel, "read", "notify")
	}
	return tree
}

func (r *registration) export() error {
	advert := bluez.Variants(map[string]any{
		"Type":         "peripheral",
		"LocalName":    r.p.Addr(),
		"Discoverable": true,
		"ServiceUUIDs": []string{r.p.options.Profile.Service},
	})
	tree := r.p.tree()
	err := cmp.Or(
		r.bus.Export(appPath, tree),
		r.bus.Export(advertPath, bluez.Objects{advertPath: {bluez.Advertisement: advert}}),
		r.bus.ExportMethodTable(map[string]any{"Release": func() *dbus.Error {
			r.lose(errors.New("BlueZ ended the advertisement"))
			return nil
		}}, advertPath, bluez.Advertisement))
	for _, at := range tree.Under(appPath, bluez.Characteristic) {
		err = cmp.Or(err, r.bus.ExportMethodTable(map[string]any{
			"ReadValue":  func(options bluez.Values) ([]byte, *dbus.Error) { return r.read(at, options) },
			"WriteValue": func([]byte, bluez.Values) *dbus.Error { return nil }, // see called
			// On this refusal BlueZ falls back to StartNotify, and no descriptor has to be passed.
			"AcquireNotify": func(bluez.Values) *dbus.Error { return bluez.Refusal("NotSupported") },
			"StartNotify":   func() *dbus.Error { return nil },
			"StopNotify":    func() *dbus.Error { return nil },
		}, at, bluez.Characteristic))
	}
	return err
}

// called takes what must keep its order: godbus runs each exported method on a goroutine of its own.
func (r *registration) called(at dbus.ObjectPath, method string, args []any) {
	switch {
	case method == "WriteValue" && at == toNodePath:
		r.linkOf(bluez.Arg[bluez.Values](args, 1)).wrote(bluez.Arg[[]byte](args, 0))
	case (method == "AcquireNotify" || method == "ReadValue") && bluez.Below(at, meshPath):
		r.linkOf(bluez.Arg[bluez.Values](args, 0))
	}
}

func (r *registration) read(at dbus.ObjectPath, options bluez.Values) ([]byte, *dbus.Error) {
	r.mu.Lock()
	l := r.links[bluez.Get[dbus.ObjectPath](options, "device")]
	r.mu.Unlock()
	var value []byte
	offset := int(bluez.Get[uint16](options, "offset"))
	switch {
	case at == levelPath:
		value = []byte{byte(r.p.battery.Load())}
	case l == nil:
	case at == doorbellPath:
		value = l.rings()
	default:
		value = l.fetch(offset == 0)
	}
	if offset > len(value) {
		return nil, bluez.Refusal("InvalidOffset")
	}
	return value[offset:], nil
}

func (r *registration) notify(at dbus.ObjectPath, value []byte) error {
	return r.bus.Emit(
		at,
		bluez.Properties+".PropertiesChanged",
		bluez.Characteristic,
		bluez.Values{"Value": dbus.MakeVariant(value)},
		[]string{},
	)
}
