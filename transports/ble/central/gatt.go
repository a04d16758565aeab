package central

import (
	"context"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/godbus/dbus/v5"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/ble/bluez"
)

// connected returns a device whose services are known.
func (c *Central) connected(ctx context.Context, t target) (*peer, error) {
	p, err := c.known(ctx, t)
	if err == nil && !p.resolved() {
		err = apierr.State.Errorf("%[1]q is not connected; run `meshctl ble connect %[1]q`", t.GetDevice())
	}
	return p, err
}

// BleServices implements pb.HostServer.
func (c *Central) BleServices(ctx context.Context, req *pb.BleServicesRequest) (*pb.BleServicesResponse, error) {
	p, err := c.connected(ctx, req)
	if err != nil {
		return nil, err
	}
	list := &pb.BleServicesResponse{}
	for _, path := range p.all.Under(p.path, bluez.Characteristic) {
		list.Characteristics = append(list.Characteristics, p.describeCharacteristic(path))
	}
	return list, nil
}

func (p *peer) describeCharacteristic(path dbus.ObjectPath) *pb.BleCharacteristic {
	values := p.all[path][bluez.Characteristic]
	return &pb.BleCharacteristic{
		Service: bluez.Get[string](p.all[bluez.Get[dbus.ObjectPath](values, "Service")][bluez.Service], "UUID"),
		Uuid:    bluez.Get[string](values, "UUID"),
		Flags:   bluez.Get[[]string](values, "Flags"),
		Mtu:     uint32(bluez.Get[uint16](values, "MTU")),
	}
}

// characteristic finds one by its UUID, or by that's first 4 or 8 digits, and checks that it has one of the flags.
func (p *peer) characteristic(uuid string, flags ...string) (dbus.ObjectPath, error) {
	want := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(uuid)), "0x")
	if len(want) == 4 {
		want = "0000" + want + bluez.BaseUUID
	}
	for _, path := range p.all.Under(p.path, bluez.Characteristic) {
		c := p.describeCharacteristic(path)
		if c.Uuid != want && (len(want) != 8 || !strings.HasPrefix(c.Uuid, want)) {
			continue
		}
		if !slices.ContainsFunc(flags, func(flag string) bool { return slices.Contains(c.Flags, flag) }) {
			return "", apierr.Invalid.Errorf(
				"%s of %q does not allow %s, only %s",
				c.Uuid,
				p.name,
				flags[0],
				strings.Join(c.Flags, ", "),
			)
		}
		return path, nil
	}
	return "", apierr.NotFound.Errorf(
		"%[1]q has no characteristic %[2]q; `meshctl ble services %[1]q` lists them",
		p.name,
		uuid,
	)
}

// use calls a method of a characteristic, and says so when the device wants to be paired first.
func (p *peer) use(ctx context.Context, path dbus.ObjectPath, method string, args ...any) *dbus.Call {
	ctx, cancel := context.WithTimeout(ctx, connectTime)
	defer cancel()
	call := p.Call(ctx, path, bluez.Characteristic+"."+method, args...)
	if bluez.Is(call.Err, "NotPermitted", "NotAuthorized") && !p.state().Paired {
		call.Err = apierr.Denied.Errorf("%[1]w; run `meshctl ble pair %[2]q` first", call.Err, p.name)
	}
	return call
}

// BleRead implements pb.HostServer.
func (c *Central) BleRead(ctx context.Context, req *pb.BleReadRequest) (*pb.BleValue, error) {
	p, err := c.connected(ctx, req)
	if err != nil {
		return nil, err
	}
	value, err := p.read(ctx, req.Characteristic)
	return &pb.BleValue{Hex: hex.EncodeToString(value)}, err
}

func (p *peer) read(ctx context.Context, uuid string) (value []byte, err error) {
	path, err := p.characteristic(uuid, "read")
	if err == nil {
		err = p.use(ctx, path, "ReadValue", bluez.Values{}).Store(&value)
	}
	return value, err
}

// BleWrite implements pb.HostServer.
func (c *Central) BleWrite(ctx context.Context, req *pb.BleWriteRequest) (*pb.BleWriteResponse, error) {
	value, err := hex.DecodeString(strings.NewReplacer("0x", "", " ", "", ":", "").Replace(strings.ToLower(req.Hex)))
	switch {
	case err != nil:
		return nil, apierr.Invalid.Errorf("%.40q is not bytes in hex; write two digits for each, such as 1603", req.Hex)
	case len(value) > bluez.MaxValue:
		return nil, apierr.Limit.Errorf("a characteristic holds %d bytes, not %d", bluez.MaxValue, len(value))
	}
	p, err := c.connected(ctx, req)
	if err != nil {
		return nil, err
	}
	return &pb.BleWriteResponse{}, p.write(ctx, req.Characteristic, value, req.WithoutResponse)
}

func (p *peer) write(ctx context.Context, uuid string, value []byte, withoutResponse bool) error {
	flag, kind := "write", "request"
	if withoutResponse {
		flag, kind = "write-without-response", "command"
	}
	path, err := p.characteristic(uuid, flag)
	if err != nil {
		return err
	}
	return p.use(ctx, path, "WriteValue", value, bluez.Variants(map[string]any{"type": kind})).Err
}

// BleBattery implements pb.HostServer.
func (c *Central) BleBattery(ctx context.Context, req *pb.BleBatteryRequest) (*pb.BleBatteryResponse, error) {
	p, err := c.connected(ctx, req)
	if err != nil {
		return nil, err
	}
	percent, err := p.battery(ctx)
	return &pb.BleBatteryResponse{Percent: uint32(percent)}, err
}

func (p *peer) battery(ctx context.Context) (byte, error) {
	if _, err := p.characteristic(bluez.BatteryLevel, "read"); err != nil {
		// BlueZ's battery plugin hides the service in some versions, and offers the level itself.
		if values := p.all[p.path][bluez.Battery]; values != nil {
			return bluez.Get[byte](values, "Percentage"), nil
		}
		return 0, apierr.NotFound.Errorf("%q has no Battery Service", p.name)
	}
	value, err := p.read(ctx, bluez.BatteryLevel)
	if err != nil {
		return 0, err
	}
	if len(value) != 1 || value[0] > 100 {
		return 0, apierr.Unavailable.Errorf(
			"%q gives its battery's level as %q in hex, which is not a percentage",
			p.name,
			hex.EncodeToString(value),
		)
	}
	return value[0], nil
}
