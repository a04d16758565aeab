package driver

import (
	"slices"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
)

// tellRules records the settings by which the node relays, if they have changed, for a trace to infer reasons from.
func (d *driver) tellRules() {
	host, records := d.host.(nodes.SettingsHost)
	rules := wire.NewRules(d.view.config("device").GetDevice(), d.view.channels())
	if records && !slices.Equal(rules, d.rules) {
		d.rules = rules
		host.Configured(rules)
	}
}
