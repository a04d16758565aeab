package driver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/internal/changes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

// keptVersion 1 differs only in that it lacks Rules, Capacity and the marks of faults.
const keptVersion = 2

// kept is what a later session needs to take up a node's flash.
type kept struct {
	Version int `json:"version"`
	// Clock is the earliest time at which the node's clock may resume.
	Clock uint32 `json:"clock"`
	// Key is the public key that the fixture gave the node.
	Key string `json:"key,omitempty"`
	// Settings are the fixture's, as they were applied. What differs on the node is the app's doing.
	Settings []setting `json:"settings,omitempty"`
	// Radio is the last command that tuned a companion, for builds that forget it.
	Radio []byte `json:"radio,omitempty"`
	// Rules are what is known of the settings by which the node relays.
	Rules *wire.Rules `json:"rules,omitempty"`
	// Capacity is the size that a companion's table of contacts had.
	Capacity int `json:"capacity,omitempty"`
	faultMarks

	// lost says that the node no longer has its Settings.
	lost bool
}

// setting is one thing that a fixture says of a node. It is applied again only when its value changes.
type setting struct {
	Name  string `json:"name"`
	Value []byte `json:"value"`
	// Undo is the command that takes it back, once the fixture no longer has it. A console's may be
	// several lines, with carriage returns between them.
	Undo []byte `json:"undo,omitempty"`

	// commands apply it: console lines, or the payloads of frames. One of the fixture's own lines has none.
	commands [][]byte
}

// ownLine returns the setting for a line of the fixture's `commands`.
func ownLine(line string, undo []byte) setting {
	return setting{Name: ownPrefix + line, Value: []byte(line), Undo: undo}
}

const ownPrefix = "command "

func (s setting) own() bool { return strings.HasPrefix(s.Name, ownPrefix) }

func (s setting) Same(other setting) bool {
	return s.Name == other.Name && bytes.Equal(s.Value, other.Value)
}

// Topic is the same for settings that overwrite each other, such as the field for the power and `set tx 14`.
func (s setting) Topic() string {
	if !s.own() {
		return s.Name
	}
	switch name := strings.TrimPrefix(subject(string(s.Value)), "set "); name {
	case "freq":
		return "radio"
	case "dutycycle":
		return "af"
	default:
		return name
	}
}

func (n *node) Kept() []byte {
	k := n.kept
	if n.kind != wire.NodeCompanion {
		k.Rules = new(n.presentRules())
	}
	k.Version, k.Clock = keptVersion, cmp.Or(n.clock.beforeShift, max(n.clock.fresh, n.clock.latest))
	data, _ := json.Marshal(k) // it has no value that JSON lacks
	return data
}

// forget takes note that the flash is blank, so that the next session provisions it in full.
func (n *node) forget() { n.kept = kept{} }

// provisioned takes note of the settings that the node has been given, unless its flash ends with the session.
func (n *node) provisioned(settings []setting, opening []string) {
	n.opening = opening
	if n.spec.Flash.Dir() != "" {
		n.kept.Settings = settings
	}
}

// takeUp reads what an earlier session left, and gives the node its new key if the fixture has changed that.
func (n *node) takeUp(rig *engine.Rig, boot nodes.Boot) error {
	if !boot.Provision {
		return nil
	}
	id, err := n.planned()
	if err != nil {
		return apierr.Invalid.Errorf("%w", err)
	}
	n.forget()
	if boot.Kept != nil {
		err := json.Unmarshal(boot.Kept, &n.kept)
		if err != nil || n.kept.Version < 1 || n.kept.Version > keptVersion {
			return apierr.State.Errorf("its kept state is damaged, or from a later meshbench; " +
				"start with --fresh, or run `meshctl firmware wipe`")
		}
		n.clock.fresh = max(n.clock.fresh, n.kept.Clock)
		if n.kept.Key != id.Public.String() {
			overwritten := func(s setting) bool { return s.own() && setsKey(string(s.Value)) }
			n.kept.Settings = slices.DeleteFunc(n.kept.Settings, overwritten)
			if err := n.writeIdentity(); err != nil {
				return fmt.Errorf("writing its key: %w", err)
			}
			if err := rig.Cycle(); err != nil {
				return err
			}
		}
	}
	n.takeUpRules()
	n.kept.Key = id.Public.String()
	return nil
}

// checkKept has a node provisioned in full if its name shows that it has lost the settings that it was given.
func (n *node) checkKept(name, factoryName string) {
	given := func(s setting) bool { return s.Topic() == "name" && bytes.HasSuffix(s.Value, []byte(name)) }
	if name != factoryName || len(n.kept.Settings) == 0 || slices.ContainsFunc(n.kept.Settings, given) {
		return
	}
	n.warn("%s had lost its kept settings, and was provisioned again from the fixture", n.spec.GetName())
	n.kept.lost = true
}

// changes returns what turns the settings that were applied into those that are wanted: first the commands in undo,
// and then the settings in changed.
func (k *kept) changes(wanted []setting) (changed []*setting, undo [][]byte) {
	diff := changes.Between(k.Settings, wanted)
	for i := range wanted {
		s := &wanted[i]
		if k.lost {
			diff.Force(s.Topic())
		}
		if diff.Changed(s.Topic()) {
			changed = append(changed, s)
		} else if s.Undo == nil {
			s.Undo = diff.Former(s).Undo
		}
	}
	for old := range diff.Outdated() {
		overwrites := func(s *setting) bool { return !s.own() && s.Name == old.Name && bytes.Equal(s.Undo, old.Undo) }
		if old.Undo != nil && !slices.ContainsFunc(diff.Wanted(old.Topic()), overwrites) {
			undo = append(undo, old.Undo)
		}
	}
	return changed, undo
}
