// Package changes tells what differs between the settings that a node's flash was given and those that its
// fixture now has. Settings that overwrite each other share a topic, and where anything on a topic differs,
// all that is on it is done anew: so any edit gives what a fresh start would.
package changes

import (
	"iter"
	"slices"
)

// Setting is one thing that a fixture says of a node.
type Setting[S any] interface {
	Topic() string
	// Same reports whether another setting on its topic says the same.
	Same(other S) bool
}

// Diff compares two lists of settings, topic by topic.
type Diff[S Setting[S]] struct {
	all       []S // that it had
	had, want map[string][]*S
	forced    map[string]bool
}

// Between returns the Diff from the settings that were applied to those that are wanted. It points into both.
func Between[S Setting[S]](had, want []S) *Diff[S] {
	d := &Diff[S]{all: had}
	if len(had) > 0 { // on blank flash, which is the usual case, everything has changed
		d.had, d.want = byTopic(had), byTopic(want)
	}
	return d
}

func byTopic[S Setting[S]](settings []S) map[string][]*S {
	topics := make(map[string][]*S, len(settings))
	for i, s := range settings {
		topics[s.Topic()] = append(topics[s.Topic()], &settings[i])
	}
	return topics
}

// Force has a topic done anew, whatever its settings say.
func (d *Diff[S]) Force(topic string) {
	if d.forced == nil {
		d.forced = map[string]bool{}
	}
	d.forced[topic] = true
}

// Changed reports whether the settings that are wanted on a topic, or its lack of any, have to be applied.
func (d *Diff[S]) Changed(topic string) bool {
	had := d.had[topic]
	same := func(a, b *S) bool { return (*a).Same(*b) }
	return d.forced[topic] || len(had) == 0 || !slices.EqualFunc(had, d.want[topic], same)
}

// Former returns what a wanted setting was last time. Its topic has not changed.
func (d *Diff[S]) Former(wanted *S) *S {
	topic := (*wanted).Topic()
	return d.had[topic][slices.Index(d.want[topic], wanted)]
}

// Wanted returns the settings that are wanted on the topic of one that is Outdated.
func (d *Diff[S]) Wanted(topic string) []*S { return d.want[topic] }

// Outdated yields the applied settings whose topics have changed, last first, which is the order to undo them in.
func (d *Diff[S]) Outdated() iter.Seq[S] {
	return func(yield func(S) bool) {
		for _, old := range slices.Backward(d.all) {
			if d.Changed(old.Topic()) && !yield(old) {
				return
			}
		}
	}
}
