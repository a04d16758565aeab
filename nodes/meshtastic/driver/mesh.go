package driver

import (
	"slices"
	"sync"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/load"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// mesh is the nodes of one session.
type mesh struct {
	drivers []*driver // in the order in which they were added
	byName  map[string]*driver
	byNum   map[uint32]*driver
	// onAir is the last transmission.
	onAir heardCopy
	needs *nodes.Needs
	// atlas is made once after each change, for the first of the nodes that start together.
	atlas func() *atlas
}

func (m *mesh) Add(spec *nodes.Spec, host nodes.Host) nodes.Driver {
	profile, _ := wire.NewProfile(spec.Seed, spec.Node) // it has passed Check
	d := &driver{
		mesh: m, spec: spec, host: host, profile: profile, random: engine.Stream(spec.Seed, "meshtastic driver", spec.Name),
		app: app{idleLimit: idleLimit}, learnt: map[string]bool{},
	}
	if m.needs == nil {
		m.needs = nodes.NeedsOf(spec.Fixture)
	}
	d.card = &mt.User{
		Id: wire.ID(profile.Num), LongName: spec.Name, ShortName: wire.ShortName(spec.Node, profile.Num),
		Macaddr: wire.MAC(profile.Num), HwModel: wire.Hardware, Role: profile.Role,
		PublicKey: wire.NewIdentity(profile.Key).Public(),
	}
	d.Feed = load.New(outlet{d}, spec.Seed, spec.Name)
	m.drivers, m.byName[spec.Name], m.byNum[profile.Num] = append(m.drivers, d), d, d
	m.forgetAtlas()
	return d
}

func (m *mesh) Remove(name string) {
	if d := m.byName[name]; d != nil {
		d.StopLoad()
		delete(m.byName, name)
		m.renumber(d, 0)
		m.drivers = slices.DeleteFunc(m.drivers, func(other *driver) bool { return other == d })
		m.forgetAtlas()
	}
}

func (m *mesh) forgetAtlas() { m.atlas = sync.OnceValue(func() *atlas { return newAtlas(m.drivers) }) }

// renumber gives a real radio the number that it turned out to have, or takes a node's away for 0.
func (m *mesh) renumber(d *driver, num uint32) {
	if m.byNum[d.profile.Num] == d {
		delete(m.byNum, d.profile.Num)
	}
	d.profile.Num = num
	if num != 0 && m.byNum[num] == nil {
		m.byNum[num] = d
	}
}

// contacts returns the nodes that one knows at time zero: those that its fixture names, or else those
// that it needs and then the nearest, up to four fifths of its database.
func (m *mesh) contacts(d *driver) (known []*driver) {
	if names := d.spec.GetContacts(); len(names) > 0 {
		for _, name := range names {
			if other := m.byName[name]; other != nil && other != d {
				known = append(known, other)
			}
		}
		return known
	}
	names := m.needs.Of(d.spec.Node)
	names = names[:min(len(names), d.capacity())]
	var needed []*driver
	for _, name := range names {
		if other := m.byName[name]; other != nil && other != d && other.spec.Provisioned {
			needed = append(needed, other)
		}
	}
	places := d.capacity()*4/5 - len(names)
	for _, other := range m.atlas().around(d, needed, max(places, 0)) {
		if slices.Contains(needed, other) {
			known = append(known, other)
		} else if places > 0 {
			known, places = append(known, other), places-1
		}
	}
	return known
}
