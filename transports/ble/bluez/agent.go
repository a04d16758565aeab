package bluez

import (
	"context"

	"github.com/godbus/dbus/v5"
)

// Agent answers bluetoothd's questions about pairing. It accepts without asking anyone, but only for
// devices in its scope, and it never lets a device use one of the machine's own services.
type Agent struct {
	// Capability is what it claims to have, such as "DisplayOnly". Both ends' decide the method.
	Capability string
	// Scope is the path of one device, or of an adapter for all of its devices.
	Scope dbus.ObjectPath
	// Show, if set, is given a passkey for the other end to type, or a number that was accepted as compared.
	Show func(device dbus.ObjectPath, number uint32, toType bool)
	// Ask, if set, returns the passkey that the other end shows.
	Ask func() (uint32, bool)
}

// Register has the agent answer for the pairings that this bus starts, until the bus is closed.
// As the default it also answers for those that other devices start.
func (b *Bus) Register(ctx context.Context, a Agent, asDefault bool) error {
	const path = dbus.ObjectPath("/org/meshbench/agent")
	err := b.ExportMethodTable(map[string]any{
		"Release":              func() *dbus.Error { return nil },
		"Cancel":               func() *dbus.Error { return nil },
		"AuthorizeService":     func(dbus.ObjectPath, string) *dbus.Error { return Refusal("Rejected") },
		"RequestAuthorization": a.admit,
		"RequestConfirmation":  func(device dbus.ObjectPath, n uint32) *dbus.Error { return a.show(device, n, false) },
		"DisplayPasskey":       func(device dbus.ObjectPath, n uint32, _ uint16) *dbus.Error { return a.show(device, n, true) },
		"RequestPasskey":       a.ask,
	}, path, "org.bluez.Agent1")
	if err == nil {
		err = b.Call(ctx, "/org/bluez", AgentManager+".RegisterAgent", path, a.Capability).Err
	}
	if err == nil && asDefault {
		err = b.Call(ctx, "/org/bluez", AgentManager+".RequestDefaultAgent", path).Err
	}
	return err
}

func (a Agent) admit(device dbus.ObjectPath) *dbus.Error {
	if device != a.Scope && !Below(device, a.Scope) {
		return Refusal("Rejected")
	}
	return nil
}

func (a Agent) show(device dbus.ObjectPath, number uint32, toType bool) *dbus.Error {
	refusal := a.admit(device)
	if refusal == nil && a.Show != nil {
		a.Show(device, number, toType)
	}
	return refusal
}

func (a Agent) ask(device dbus.ObjectPath) (uint32, *dbus.Error) {
	if a.admit(device) == nil && a.Ask != nil {
		if passkey, ok := a.Ask(); ok {
			return passkey, nil
		}
	}
	return 0, Refusal("Rejected")
}
