package record

import (
	"slices"
	"sort"
)

// rowCache fetches records by their cursors. It keeps the last few segments, so that many traces read each once.
type rowCache struct {
	view     *view
	segments []*heldRows // the last used first
}

// heldRows is the packets and reports of one segment.
type heldRows struct {
	segment int
	matches []match
	held    []byte
}

const mostCachedSegments = 8

// row returns nil for a record that has been trimmed since it was indexed.
func (c *rowCache) row(cursor uint64) (*row, error) {
	v := c.view
	rows, err := c.load(sort.Search(len(v.starts), func(i int) bool { return v.starts[i].cursor >= cursor }) - 1)
	if err != nil {
		return nil, err
	}
	i := sort.Search(len(rows.matches), func(i int) bool { return rows.matches[i].cursor >= cursor })
	if i == len(rows.matches) || rows.matches[i].cursor != cursor {
		return nil, nil
	}
	return rows.matches[i].row(rows.held).clone(), nil
}

func (c *rowCache) load(segment int) (*heldRows, error) {
	i := slices.IndexFunc(c.segments, func(rows *heldRows) bool { return rows.segment == segment })
	if i == 0 {
		return c.segments[0], nil
	}
	rows, found := &heldRows{}, i > 0
	if !found && len(c.segments) == mostCachedSegments {
		i = len(c.segments) - 1 // whose memory is used again
	}
	if i > 0 {
		rows = c.segments[i]
		c.segments = slices.Delete(c.segments, i, i+1)
	}
	if !found {
		if err := rows.read(c.view, segment); err != nil {
			return nil, err
		}
	}
	c.segments = slices.Insert(c.segments, 0, rows)
	return rows, nil
}

func (h *heldRows) read(v *view, segment int) error {
	h.segment, h.matches, h.held = segment, h.matches[:0], h.held[:0]
	return v.scan(v.starts[segment].cursor, v.endOf(segment).cursor, func(r *row) bool {
		if r.kind() == kindPacket || r.kind() == kindReport {
			h.matches = append(h.matches, hold(&h.held, r))
		}
		return true
	})
}
