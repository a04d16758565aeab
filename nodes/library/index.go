package library

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	indexFile = "index.json"
	// indexVersion 1 names no family.
	indexVersion = 2
)

type index struct {
	Version int `json:"version"`
	// Entries are sorted by firmware version, and then by when they were listed, with the newest first.
	Entries []entry `json:"builds"`
}

// entry lists a build. No two have the same label, family, board and role.
type entry struct {
	Label    string  `json:"label"`
	Family   string  `json:"family"`
	Board    string  `json:"board,omitempty"`
	Role     pb.Role `json:"role"`
	SHA256   string  `json:"sha256"`
	Firmware string  `json:"firmware"`
}

func (e entry) sameSlot(other entry) bool {
	return e.Label == other.Label && e.Family == other.Family && e.Board == other.Board && e.Role == other.Role
}

func (l *Library) unloaded(e entry) *Build {
	report := Report{Role: e.Role, Firmware: e.Firmware, Board: e.Board}
	return &Build{Label: e.Label, SHA256: e.SHA256, Family: l.family(e.Family), Report: report}
}

var labelPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._+-]{0,63}$`)

func checkLabel(label string) error {
	switch {
	case label == Newest || label == Builtin:
		return apierr.Invalid.Errorf("the label %q has a meaning of its own; choose another", label)
	case !labelPattern.MatchString(label):
		return apierr.Invalid.Errorf(
			"the label %q must be up to 64 letters, digits and . _ + -, and start with a letter or digit",
			label,
		)
	}
	return nil
}

func (l *Library) readIndex() ([]entry, error) {
	path := filepath.Join(l.dir, indexFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var in index
	if err == nil {
		err = json.Unmarshal(data, &in)
	}
	switch {
	case err != nil:
	case in.Version < 1 || in.Version > indexVersion:
		err = fmt.Errorf("it has version %d, and this program reads up to version %d", in.Version, indexVersion)
	case slices.ContainsFunc(in.Entries, func(e entry) bool { return !wholeHash.MatchString(e.SHA256) }):
		err = errors.New("it has a hash that is not a sha256")
	case slices.ContainsFunc(in.Entries, func(e entry) bool { return l.family(e.Family) == nil }):
		err = errors.New("it has a kind of build that this program does not know")
	}
	if err != nil {
		return nil, apierr.State.Errorf("cannot read %s: %w; delete it, and import or pull the builds again", path, err)
	}
	for i, e := range in.Entries {
		in.Entries[i].Family = l.family(e.Family).ID
	}
	return in.Entries, nil
}

// locked runs a change to the library while no other goroutine or process makes one.
func (l *Library) locked(ctx context.Context, change func() error) error {
	lock := flock.New(filepath.Join(l.dir, lockFile))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return fmt.Errorf("cannot lock the firmware library: %w", err)
	}
	defer lock.Close()
	return change()
}

func (l *Library) updateIndex(ctx context.Context, change func([]entry) []entry) error {
	return l.locked(ctx, func() error {
		entries, err := l.readIndex()
		if err != nil {
			return err
		}
		entries = change(entries)
		slices.SortStableFunc(entries, newestFirst)
		if err := writeJSON(filepath.Join(l.dir, indexFile), index{indexVersion, entries}); err != nil {
			return err
		}
		l.prune(entries)
		return nil
	})
}

// list puts builds in the index, each in place of any with its label, family, board and role.
func (l *Library) list(ctx context.Context, builds ...*Build) error {
	return l.updateIndex(ctx, func(entries []entry) []entry {
		for _, b := range slices.Backward(builds) {
			e := entry{b.Label, b.Family.ID, b.Board, b.Role, b.SHA256, b.Firmware}
			if i := slices.IndexFunc(entries, e.sameSlot); i >= 0 {
				l.touch(entries[i].SHA256) // recordings may name it
			}
			entries = slices.Insert(slices.DeleteFunc(entries, e.sameSlot), 0, e)
		}
		return entries
	})
}

// faultySuffix ends the labels of published builds whose chip misbehaves on purpose.
const faultySuffix = "-faultyirq"

func newestFirst(a, b entry) int {
	rank := func(e entry) int {
		if strings.HasSuffix(e.Label, faultySuffix) {
			return 1
		}
		return 0
	}
	return cmp.Or(rank(a)-rank(b), CompareVersions(b.Firmware, a.Firmware))
}

var versionPattern = regexp.MustCompile(`\d+(\.\d+)+`)

// CompareVersions orders texts by the first dotted number in each. Those without one come first.
func CompareVersions(a, b string) int {
	return slices.CompareFunc(
		strings.Split(versionPattern.FindString(a), "."),
		strings.Split(versionPattern.FindString(b), "."),
		func(a, b string) int {
			x, _ := strconv.Atoi(a)
			y, _ := strconv.Atoi(b)
			return cmp.Compare(x, y)
		},
	)
}

func sameVersion(a, b string) bool { return strings.TrimPrefix(a, "v") == strings.TrimPrefix(b, "v") }

// find returns the entries that a name stands for, newest first. A label hides a version, which hides a hash.
func (l *Library) find(name string) ([]entry, error) {
	const shortestPrefix = 8
	all, err := l.readIndex()
	if err != nil {
		return nil, err
	}
	for _, matches := range []func(e entry) bool{
		func(e entry) bool { return name == Newest && e.Board == "" || e.Label == name },
		func(e entry) bool { return e.isImageNamed(name) },
		func(e entry) bool { return sameVersion(e.Label, name) },
		func(e entry) bool { return name != "" && e.Board == "" && sameVersion(e.Firmware, name) },
		func(e entry) bool { return len(name) >= shortestPrefix && strings.HasPrefix(e.SHA256, name) },
	} {
		if found := slices.DeleteFunc(slices.Clone(all), func(e entry) bool { return !matches(e) }); len(found) > 0 {
			return found, nil
		}
	}
	if pull := l.pullCommand(name); pull != "" {
		return nil, apierr.NotFound.Errorf("the library has no image %q; get it with %s, or import its .uf2", name, pull)
	}
	if len(all) == 0 {
		return nil, apierr.NotFound.Errorf("there is no firmware %q, as the library is empty; fill it with %s",
			name, "`meshctl firmware pull` or `meshctl firmware import`")
	}
	known := []string{Builtin}
	for _, e := range all {
		known = append(known, e.Label)
		if e.Board == "" {
			known = append(known, Newest)
		}
	}
	return nil, apierr.NotFound.Errorf("the library has no firmware %q%s", name,
		cmp.Or(apierr.Suggest(name, slices.Values(known)), "; `meshctl firmware list` shows what it has"))
}
