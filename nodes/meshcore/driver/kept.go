package driver

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

const keptVersion = 1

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
	Rules *meshcore.Rules `json:"rules,omitempty"`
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

func (n *node) Kept() []byte {
	k := n.kept
	if n.kind != meshcore.NodeCompanion {
		k.Rules = new(n.presentRules())
	}
	k.Version, k.Clock = keptVersion, max(n.clock.fresh, n.clock.latest)
	data, _ := json.Marshal(k) // it has no value that JSON lacks
	return data
}

// forget takes note that the flash is blank, so that the next session provisions it in full.
func (n *node) forget() { n.kept = kept{} }

// provisioned takes note of the settings that the node has been given, unless its flash ends with the session.
func (n *node) provisioned(settings []setting, opening []string) {
	if n.opening = opening; n.spec.Flash.Dir() != "" {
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
		if err := json.Unmarshal(boot.Kept, &n.kept); err != nil || n.kept.Version != keptVersion {
			return apierr.State.Errorf("its kept state is damaged or not of version %d; start with --fresh, or run `meshctl firmware wipe`", keptVersion)
		}
		n.clock.fresh = max(n.clock.fresh, n.kept.Clock)
		if n.kept.Key != id.Public.String() {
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

// changes returns the settings that are new or changed, and the commands that take back those that are gone.
func (k *kept) changes(wanted []setting) (changed []setting, undo [][]byte) {
	if len(k.Settings) == 0 {
		return wanted, nil
	}
	had := make(map[string]setting, len(k.Settings))
	for _, s := range k.Settings {
		had[s.Name] = s
	}
	for i, s := range wanted {
		old, ok := had[s.Name]
		if s.Undo == nil {
			wanted[i].Undo = old.Undo
		}
		if !ok || !slices.Equal(old.Value, s.Value) {
			changed = append(changed, wanted[i])
		}
	}
	for _, s := range wanted {
		delete(had, s.Name)
	}
	for _, s := range slices.Backward(k.Settings) {
		if _, gone := had[s.Name]; gone && s.Undo != nil {
			undo = append(undo, s.Undo)
		}
	}
	return changed, undo
}
