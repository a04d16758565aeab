package central

import (
	"cmp"
	"context"
	"slices"

	"github.com/godbus/dbus/v5"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/ble"
	"github.com/meshbenchd/meshbench/transports/ble/bluez"
)

// target is a request that names a device.
type target interface {
	GetAdapter() string
	GetDevice() string
}

// peer is a view with one device in it.
type peer struct {
	*view
	path dbus.ObjectPath
	name string // as the user gave it
}

func (p *peer) state() *pb.BleDevice { return p.describe(p.path) }

func (p *peer) resolved() bool {
	return bluez.Get[bool](p.all[p.path][bluez.Device], "ServicesResolved")
}

// known returns a device that the adapter knows already. Of several with one name, it takes the connected one.
func (c *Central) known(ctx context.Context, t target) (*peer, error) {
	v, err := c.look(ctx, t.GetAdapter())
	if err != nil {
		return nil, err
	}
	found := v.linked(t.GetDevice())
	if len(found) == 0 {
		found = v.devices(t.GetDevice())
	}
	path, err := v.one(t.GetDevice(), found, "does not know")
	return &peer{v, path, t.GetDevice()}, err
}

func (v *view) linked(device string) []dbus.ObjectPath {
	return slices.DeleteFunc(v.devices(device), func(p dbus.ObjectPath) bool { return !v.describe(p).Connected })
}

// find returns a device that is connected, or else scans for it.
func (c *Central) find(ctx context.Context, t target) (*peer, error) {
	v, err := c.look(ctx, t.GetAdapter())
	if err != nil {
		return nil, err
	}
	name := t.GetDevice()
	found := v.linked(name)
	if len(found) == 0 && name != "" {
		if slices.ContainsFunc(v.describeDevices(v.devices(name)).Devices, (*pb.BleDevice).GetBlocked) {
			return nil, apierr.State.Errorf("%[1]q is blocked; run `meshctl ble unblock %[1]q`", name)
		}
		if found, err = v.scan(ctx, findTime, name); err != nil {
			return nil, err
		}
	}
	path, err := v.one(name, found, "does not hear")
	return &peer{v, path, name}, err
}

// BleConnect implements pb.HostServer.
func (c *Central) BleConnect(ctx context.Context, req *pb.BleConnectRequest) (*pb.BleDevice, error) {
	p, err := c.find(ctx, req)
	if err == nil {
		err = p.connect(ctx)
	}
	if err != nil {
		return nil, err
	}
	return p.state(), nil
}

func (p *peer) connect(ctx context.Context) error {
	if !p.state().Connected {
		limited, cancel := context.WithTimeout(ctx, connectTime)
		defer cancel()
		if err := p.Call(limited, p.path, bluez.Device+".Connect").Err; err != nil {
			p.Call(context.WithoutCancel(ctx), p.path, bluez.Device+".Disconnect") // or BlueZ would go on trying
			return apierr.Unavailable.Errorf("cannot connect to %q: %w", p.name, err)
		}
	}
	_, err := p.await(ctx, connectTime, func() bool { return p.resolved() || !p.state().Connected })
	if err == nil && !p.resolved() {
		err = apierr.Unavailable.Errorf(
			"%[1]q did not list its services; if it has lost its keys, run `meshctl ble forget %[1]q`",
			p.name,
		)
	}
	return err
}

// BleDisconnect implements pb.HostServer.
func (c *Central) BleDisconnect(ctx context.Context, req *pb.BleDisconnectRequest) (*pb.BleDevice, error) {
	p, err := c.known(ctx, req)
	if err != nil {
		return nil, err
	}
	err = p.disconnect(ctx)
	return p.state(), err
}

func (p *peer) disconnect(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, connectTime)
	defer cancel()
	if err := p.Call(ctx, p.path, bluez.Device+".Disconnect").Err; err != nil && !bluez.Is(err, "NotConnected") {
		return err
	}
	return p.refresh(ctx)
}

// BlePair implements pb.HostServer.
func (c *Central) BlePair(ctx context.Context, req *pb.BlePairRequest) (*pb.BleDevice, error) {
	if err := checkPasskey(req.GetPasskey()); err != nil {
		return nil, err
	}
	p, err := c.find(ctx, req)
	if err != nil {
		return nil, err
	}
	err = p.pair(ctx, req.Passkey)
	return p.state(), err
}

func checkPasskey(passkey uint32) error {
	if passkey > 999999 {
		return apierr.Invalid.Errorf("a passkey has six digits at most, not %d", passkey)
	}
	return nil
}

func (p *peer) pair(ctx context.Context, passkey *uint32) error {
	if p.state().Paired {
		return p.connect(ctx)
	}
	// BlueZ takes the agent of the connection that asks to pair, and it ends with that connection.
	bus, err := bluez.Dial(ctx, bluez.Events{})
	if err != nil {
		return err
	}
	defer bus.Close()
	pairing, cancel := context.WithTimeout(ctx, connectTime+pairTime)
	defer cancel()
	if err := bus.Register(pairing, p.agent(pairing, passkey), false); err != nil {
		return err
	}
	if err := p.connect(ctx); err != nil {
		return err
	}
	err = bus.Call(pairing, p.path, bluez.Device+".Pair").Err
	switch {
	case bluez.Is(err, "AuthenticationFailed", "AuthenticationRejected", "AuthenticationCanceled", "AuthenticationTimeout"):
		return apierr.Denied.Errorf(
			"%q did not pair (%w); give the right passkey if it has one, and have it forget this machine if it paired before",
			p.name,
			err,
		)
	case err != nil && !bluez.Is(err, "AlreadyExists"):
		return err
	}
	return p.refresh(ctx)
}

// agent types the passkey that was given, or else the one that a node of this process shows.
func (p *peer) agent(ctx context.Context, passkey *uint32) bluez.Agent {
	if passkey != nil {
		return bluez.Agent{Capability: "KeyboardOnly", Scope: p.path, Ask: func() (uint32, bool) { return *passkey, true }}
	}
	shown := ble.WatchPasskey(ctx, p.describeAdapter(p.adapter).Address)
	return bluez.Agent{Capability: "KeyboardDisplay", Scope: p.path, Ask: func() (uint32, bool) {
		ctx, cancel := context.WithTimeout(ctx, bluez.Patience)
		defer cancel()
		select {
		case passkey := <-shown:
			return passkey, true
		case <-ctx.Done():
			return 0, false
		}
	}}
}

// BleSetDevice implements pb.HostServer.
func (c *Central) BleSetDevice(ctx context.Context, req *pb.BleSetDeviceRequest) (*pb.BleDevice, error) {
	p, err := c.known(ctx, req)
	if err != nil {
		return nil, err
	}
	err = cmp.Or(
		setIf(ctx, p.view, p.path, bluez.Device, "Trusted", req.Trusted),
		setIf(ctx, p.view, p.path, bluez.Device, "Blocked", req.Blocked),
		setIf(ctx, p.view, p.path, bluez.Device, "Alias", req.Alias),
		p.refresh(ctx))
	return p.state(), err
}

// BleForget implements pb.HostServer.
func (c *Central) BleForget(ctx context.Context, req *pb.BleForgetRequest) (*pb.BleForgetResponse, error) {
	p, err := c.known(ctx, req)
	if err != nil {
		return nil, err
	}
	return &pb.BleForgetResponse{}, p.forget(ctx)
}

func (p *peer) forget(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, connectTime) // it disconnects first
	defer cancel()
	return p.Call(ctx, p.adapter, bluez.Adapter+".RemoveDevice", p.path).Err
}
