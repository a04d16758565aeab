// Package recent is a map that forgets its oldest entries, so that memory does not grow with a run's length.
package recent

// Map holds at least the last Limit entries that were put, and at most twice as many.
type Map[K comparable, V any] struct {
	Limit      int
	young, old map[K]V
}

// Put sets an entry.
func (m *Map[K, V]) Put(key K, value V) {
	if m.young == nil || len(m.young) >= m.Limit {
		m.young, m.old = map[K]V{}, m.young
	}
	m.young[key] = value
}

// Get returns an entry, if it is still there.
func (m *Map[K, V]) Get(key K) (V, bool) {
	value, ok := m.young[key]
	if !ok {
		value, ok = m.old[key]
	}
	return value, ok
}

// Has reports whether an entry is still there.
func (m *Map[K, V]) Has(key K) bool {
	_, ok := m.Get(key)
	return ok
}
