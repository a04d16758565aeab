package propagation

import (
	"fmt"
	"iter"
	"slices"

	"github.com/meshbenchd/meshbench/engine/rf"
)

// Table holds listed links as losses, so that a change of power or bandwidth moves the SNR.
// The zero value has no radios. One goroutine uses it at a time.
type Table struct {
	ends []linkEnd
}

type linkEnd struct {
	power, noise rf.DBm
	out          []path
	sorted       bool // by the number of the far end
}

// Add gives the next number to a radio, with the power and the noise at which its links' SNRs hold.
func (t *Table) Add(power, noise rf.DBm) {
	t.ends = append(t.ends, linkEnd{power: power, noise: noise})
}

// Connect adds one direction of a link.
func (t *Table) Connect(from, to int32, snr rf.DB) {
	end := &t.ends[from]
	end.out = append(end.out, path{to, end.power.Over(t.ends[to].noise) - snr})
	end.sorted = false
}

func (t *Table) out(from int32) []path {
	end := &t.ends[from]
	if !end.sorted {
		slices.SortFunc(end.out, byFarEnd)
		end.sorted = true
	}
	return end.out
}

// Paths yields every link from a radio, whatever the limit, in the order of the far ends' numbers.
func (t *Table) Paths(from int32, _ rf.DB) iter.Seq2[int32, rf.DB] { return eachPath(t.out(from)) }

// Loss returns what Paths yields for one far end, or false if it yields nothing.
func (t *Table) Loss(from, to int32, _ rf.DB) (rf.DB, bool) {
	out := t.out(from)
	i, ok := slices.BinarySearchFunc(out, path{to: to}, byFarEnd)
	if !ok {
		return 0, false
	}
	return out[i].loss, true
}

// joins reports whether two radios have a link in either direction.
func (t *Table) joins(a, b int32) bool {
	_, forth := t.Loss(a, b, 0)
	_, back := t.Loss(b, a, 0)
	return forth || back
}

// Disconnect takes away every link from a radio and to it.
func (t *Table) Disconnect(id int32) {
	t.ends[id].out = nil
	for i := range t.ends {
		t.ends[i].out = slices.DeleteFunc(t.ends[i].out, func(p path) bool { return p.to == id })
	}
}

// Explain returns the terms of the loss that Paths gives.
func (t *Table) Explain(from, to int32) (b Budget) {
	if loss, ok := t.Loss(from, to, 0); ok {
		b.Linked = true
		b.gain(fmt.Sprintf("listed link, SNR %.1f dB", t.ends[from].power.Over(t.ends[to].noise)-loss), -loss)
	}
	return b
}
