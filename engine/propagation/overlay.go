package propagation

import (
	"iter"
	"slices"

	"github.com/meshbenchd/meshbench/engine/rf"
)

// Overlay is a table of links over a landscape. Two radios with a link in either direction have what the table
// gives them, and the landscape fills in the rest. A radio without a site has only its links.
// One goroutine uses it at a time.
type Overlay struct {
	Table *Table
	Land  *Landscape

	siteOf  []int32 // by radio
	radioOf []int32 // by site
}

const noSite = -1

// Add takes note of the table's next radio, which has the landscape's next site or none.
func (o *Overlay) Add(hasSite bool) {
	site := int32(noSite)
	if hasSite {
		site = int32(len(o.radioOf))
		o.radioOf = append(o.radioOf, int32(len(o.siteOf)))
	}
	o.siteOf = append(o.siteOf, site)
}

// SiteOf returns the number of a radio's site in the landscape, or false if it has none.
func (o *Overlay) SiteOf(radio int32) (int32, bool) {
	return o.siteOf[radio], o.siteOf[radio] != noSite
}

// Filled reports whether the landscape decides between two radios.
func (o *Overlay) Filled(a, b int32) bool {
	return o.siteOf[a] != noSite && o.siteOf[b] != noSite && !o.Table.joins(a, b)
}

// Paths yields a radio's links, and its other paths with no more loss than limit, in the order of the far ends.
func (o *Overlay) Paths(from int32, limit rf.DB) iter.Seq2[int32, rf.DB] {
	found := slices.Clone(o.Table.out(from))
	if site, ok := o.SiteOf(from); ok {
		for far, loss := range o.Land.Paths(site, limit) {
			if to := o.radioOf[far]; o.Filled(from, to) {
				found = append(found, path{to: to, loss: loss})
			}
		}
	}
	slices.SortFunc(found, byFarEnd)
	return eachPath(found)
}

// Expect says that Paths is likely to be called with these arguments soon.
func (o *Overlay) Expect(from int32, limit rf.DB) {
	if site, ok := o.SiteOf(from); ok {
		o.Land.Expect(site, limit)
	}
}

// Loss returns what Paths yields for one far end, or false if it yields nothing.
func (o *Overlay) Loss(from, to int32, limit rf.DB) (rf.DB, bool) {
	if o.Filled(from, to) {
		return o.Land.Loss(o.siteOf[from], o.siteOf[to], limit)
	}
	return o.Table.Loss(from, to, limit)
}

// Explain returns the terms of the loss that Paths gives.
func (o *Overlay) Explain(from, to int32) Budget {
	if o.Filled(from, to) {
		return o.Land.Explain(o.siteOf[from], o.siteOf[to])
	}
	return o.Table.Explain(from, to)
}
