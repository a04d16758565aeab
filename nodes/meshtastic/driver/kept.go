package driver

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/nodes/internal/changes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

// kept is what a node's flash has been given of its fixture, and what faults have left on it.
type kept struct {
	Version int `json:"version"`
	// Applied holds a short hash of each step of provisioning.
	Applied []string `json:"applied"`
	// Own holds those of the fixture's `commands` that change the flash, in order.
	Own []ownLine `json:"own,omitempty"`
	// Contacts holds the numbers of the nodes that it was introduced to.
	Contacts []uint32 `json:"contacts,omitempty"`

	// MadeUp holds the numbers of the nodes that faults made up, in order. Shifted says that one moved the clock.
	MadeUp  []uint32 `json:"made_up,omitempty"`
	Shifted bool     `json:"shifted,omitempty"`
}

// ownLine is a line of the fixture's, with the line that takes it back unless the fixture's fields do.
type ownLine struct {
	Line string `json:"line"`
	Undo string `json:"undo,omitempty"`
}

func (o ownLine) Topic() string           { return topicOf(o.Line) }
func (o ownLine) Same(other ownLine) bool { return o.Line == other.Line }

// keptVersion 1 has only Applied.
const keptVersion = 2

func (d *driver) Kept() []byte {
	k := d.kept
	k.Version = keptVersion
	data, _ := json.Marshal(k) // it has only numbers and strings
	return data
}

// takeUp reads what an earlier session left.
func (w *workbench) takeUp(data []byte) error {
	w.kept, w.later = kept{}, nil
	if data == nil {
		return nil
	}
	if json.Unmarshal(data, &w.before) != nil || w.before.Version < 1 || w.before.Version > keptVersion {
		return apierr.State.Errorf("its kept state is damaged, or from a later meshbench; start with --fresh")
	}
	if w.before.Version == 1 {
		for _, line := range w.spec.GetCommands() {
			if w.had(line) {
				w.before.Own = append(w.before.Own, ownLine{Line: line})
			}
		}
	}
	return nil
}

func hashOf(step string) string {
	sum := sha256.Sum256([]byte(step))
	return hex.EncodeToString(sum[:6])
}

// had reports whether the flash got a step of provisioning in the last session.
func (w *workbench) had(step string) bool {
	return len(w.before.Applied) > 0 && slices.Contains(w.before.Applied, hashOf(step))
}

// fresh notes a step of provisioning, and reports whether the flash has yet to get it.
func (w *workbench) fresh(step string) bool {
	w.kept.Applied = append(w.kept.Applied, hashOf(step))
	return !w.had(step)
}

// topicOf is the same for lines that overwrite each other.
func topicOf(line string) string {
	word, args := cutWord(line)
	first, _ := cutWord(args)
	switch {
	case word == "newkey":
		return "set security.private_key"
	case word == "set" && first == "name":
		return "set owner.long_name"
	case word == "position", word == "set" && first == "position.fixed_position":
		return "position"
	case word == "forget", word == "favorite", word == "unfavorite":
		return "forget " + args
	}
	return word + " " + first
}

// usualMetrics follows a new role, or the first. From the factory a client sends its metrics only as it starts.
const usualMetrics = "set telemetry.device_update_interval 0"

// applyFixture applies what has changed in the fixture. Where anything on a topic has, all on it is done anew.
func (w *workbench) applyFixture() error {
	for _, line := range w.spec.GetCommands() {
		if c, _, _ := findCommand(line); c.edit != nil { // Check has passed
			w.kept.Own = append(w.kept.Own, ownLine{Line: line})
		} else {
			w.later = append(w.later, line)
		}
	}
	diff, refreshed := changes.Between(w.before.Own, w.kept.Own), map[string]bool{}
	settings := w.settings()
	for _, line := range settings {
		if w.fresh(line) {
			diff.Force(topicOf(line))
			refreshed[topicOf(line)] = true
		}
	}
	var lines []string
	for old := range diff.Outdated() {
		refreshed[old.Topic()] = true
		if old.Undo != "" {
			lines = append(lines, old.Undo)
		}
	}
	for _, own := range w.kept.Own {
		refreshed[own.Topic()] = diff.Changed(own.Topic())
	}
	lines = append(lines, slices.DeleteFunc(settings, func(line string) bool { return !refreshed[topicOf(line)] })...)
	if refreshed["set device.role"] {
		lines, refreshed[topicOf(usualMetrics)] = append(lines, usualMetrics), true
	}
	for _, line := range lines {
		if err := w.apply(line); err != nil {
			return err
		}
	}
	if err := w.introduceContacts(refreshed); err != nil {
		return err
	}
	for topic, anew := range refreshed {
		if anew {
			diff.Force(topic)
		}
	}
	return w.applyOwn(diff)
}

// applyOwn applies the fixture's own lines on the topics that have changed, and notes what each replaces.
func (w *workbench) applyOwn(diff *changes.Diff[ownLine]) error {
	for i := range w.kept.Own {
		own := &w.kept.Own[i]
		topic := own.Topic()
		if !diff.Changed(topic) {
			own.Undo = diff.Former(own).Undo
			continue
		}
		if path, ok := strings.CutPrefix(topic, "set "); ok {
			value, _ := getSetting(w.driver, path) // apply reports a wrong path
			own.Undo = topic + " " + value
		} else if word, name := cutWord(own.Line); word == "favorite" {
			num, _ := w.find(name) // apply reports a wrong name
			own.Undo = "unfavorite " + wire.ID(num)
		}
		if err := w.apply(own.Line); err != nil {
			return err
		}
	}
	return nil
}

// apply runs a console line that changes the flash.
func (w *workbench) apply(line string) error {
	c, args, err := findCommand(line)
	if err != nil {
		return fmt.Errorf("%q: %w", line, err)
	}
	if c.listsNodes {
		if err := w.read(everything); err != nil {
			return err
		}
	}
	m, err := c.edit(w.driver, args)
	if err == nil {
		err = w.admin(m)
	}
	if err == nil && topicOf(line) == "set device.role" {
		err = w.read(wire.OnlyConfig) // a role brings settings of its own, which later lines must keep
	}
	if err != nil {
		return fmt.Errorf("%q: %w", line, err)
	}
	return nil
}
