package bluez

import (
	"maps"
	"slices"

	"github.com/godbus/dbus/v5"
)

// Export offers read-only properties on the bus, and the whole tree through an ObjectManager at root.
func (b *Bus) Export(root dbus.ObjectPath, tree Objects) error {
	for p, ifaces := range tree {
		err := b.ExportMethodTable(map[string]any{
			"GetAll": func(iface string) (Values, *dbus.Error) { return ifaces[iface], nil },
			"Get": func(iface, name string) (dbus.Variant, *dbus.Error) {
				if value, ok := ifaces[iface][name]; ok {
					return value, nil
				}
				return dbus.Variant{}, &dbus.ErrMsgInvalidArg
			},
		}, p, Properties)
		if err != nil {
			return err
		}
	}
	var list ordered
	for _, p := range slices.Sorted(maps.Keys(tree)) {
		list = append(list, entry{p, tree[p]})
	}
	return b.ExportMethodTable(
		map[string]any{"GetManagedObjects": func() (ordered, *dbus.Error) { return list, nil }},
		root,
		ObjectManager,
	)
}

// ordered is Objects in the order of their paths. BlueZ numbers attributes in the order in which it is
// given them, and clients cache those numbers, but godbus writes a map in any order.
type ordered []entry

type entry struct {
	Path       dbus.ObjectPath
	Interfaces map[string]Values
}

// asDictionary relabels an outgoing ordered as the Objects that it stands for. Their bytes are the same.
func asDictionary(m *dbus.Message) {
	if Arg[ordered](m.Body, 0) != nil {
		m.Headers[dbus.FieldSignature] = dbus.MakeVariant(dbus.SignatureOf(Objects{}))
	}
}
