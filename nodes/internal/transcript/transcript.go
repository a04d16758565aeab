// Package transcript holds a model to what firmware did. A test gives both the same script, and notes what follows
// each input. The firmware's notes are kept in testdata, for the runs that have no firmware.
package transcript

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Step is one input and all that followed it.
type Step struct {
	Input string
	Notes []string
}

// Transcript has a line for each step: its notes, with tabs between them.
type Transcript []string

const header = "meshbench transcript 1\n"

// Of returns the transcript of some steps.
func Of(steps []Step) (lines Transcript) {
	for _, s := range steps {
		lines = append(lines, strings.Join(s.Notes, "\t"))
	}
	return lines
}

func path(id string) string { return filepath.Join("testdata", "transcripts", id+".txt.gz") }

// Write stores a script's transcript in testdata.
func Write(t *testing.T, id string, lines Transcript) {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	_, err := io.WriteString(w, header+strings.Join(lines, "\n"))
	must(t, err)
	must(t, w.Close())
	must(t, os.MkdirAll(filepath.Dir(path(id)), 0o755))
	must(t, os.WriteFile(path(id), packed.Bytes(), 0o644))
}

// Read returns what Write has stored.
func Read(t *testing.T, id string) Transcript {
	packed, err := os.ReadFile(path(id))
	must(t, err)
	r, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	text, err := io.ReadAll(r)
	must(t, err)
	body, known := strings.CutPrefix(string(text), header)
	if !known {
		t.Fatalf("%s is not a transcript of this version; record it again with -record", path(id))
	}
	return strings.Split(body, "\n")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Compare fails the test where a built-in node's steps differ from the firmware's. It shows the first three.
func Compare(t *testing.T, want Transcript, steps []Step) {
	t.Helper()
	differences := 0
	for i, got := range Of(steps)[:min(len(steps), len(want))] {
		if alike(want[i], got) {
			continue
		}
		firmware, model := differing(strings.Split(want[i], "\t"), strings.Split(got, "\t"))
		t.Errorf("step %d, %s:\nfirmware: %s\nbuilt-in: %s", i, steps[i].Input, firmware, model)
		differences++
		if differences == 3 {
			t.FailNow()
		}
	}
	if len(steps) != len(want) {
		t.Errorf("the script took %d steps on the firmware and %d on the built-in node", len(want), len(steps))
	}
}

// differing returns two lists of notes as text, less those in which they agree at either end, or in the same place.
func differing(a, b []string) (string, string) {
	for len(a) > 0 && len(b) > 0 && alike(a[len(a)-1], b[len(b)-1]) {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	show := func(notes, others []string) string {
		var shown []string
		for i, note := range notes {
			if i >= len(others) || !alike(note, others[i]) {
				shown = append(shown, note)
			}
		}
		return strings.Join(shown, "\n          ")
	}
	return show(a, b), show(b, a)
}

// Near notes a number that may differ by a tolerance.
func Near(value, tolerance int64) string { return fmt.Sprintf("~%d±%d", value, tolerance) }

var nearText = regexp.MustCompile(`~(\d+)±(\d+)`)

// alike reports whether two lines are the same, but for numbers that are near enough.
func alike(a, b string) bool {
	if a == b {
		return true
	}
	if nearText.ReplaceAllString(a, "~$2") != nearText.ReplaceAllString(b, "~$2") {
		return false
	}
	closeEnough := func(x, y []string) bool {
		p, _ := strconv.Atoi(x[1])
		q, _ := strconv.Atoi(y[1])
		tolerance, _ := strconv.Atoi(x[2])
		return max(p-q, q-p) <= tolerance
	}
	return slices.EqualFunc(nearText.FindAllStringSubmatch(a, -1), nearText.FindAllStringSubmatch(b, -1), closeEnough)
}
