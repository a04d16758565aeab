// Package library keeps builds by their hash, with what probing found and the labels that users know them by.
// All that it knows of a protocol is in a Family.
//
// Its directory holds index.json, and for each build builds/SHA256/ with the program and probe.json.
// Several processes may use one directory at once.
package library

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	// Newest is the name for the library's newest build of each protocol and role.
	Newest = "native"
	// Builtin is the name for running no build.
	Builtin = "builtin"
)

// Library is a directory of builds. Any goroutine may use it.
type Library struct {
	dir      string
	families []*Family

	mu   sync.Mutex
	held map[string]*flock.Flock // by hash, the builds that sessions of this process may need again
}

// Open returns the library in dir, which it makes if need be.
func Open(dir string, families ...*Family) (*Library, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(filepath.Join(dir, buildsDir), 0o700)
	}
	if err != nil {
		return nil, apierr.State.Errorf("cannot open the firmware library: %w", err)
	}
	return &Library{dir: dir, families: families, held: map[string]*flock.Flock{}}, nil
}

// Close lets the files of the builds that Resolve and ByHash returned be deleted.
func (l *Library) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, lock := range l.held {
		_ = lock.Close()
	}
	clear(l.held)
}

// Empty reports whether the library lists no build that Newest stands for with a protocol. One that cannot be read
// is not empty, so that Resolve says why and nothing is swapped in.
func (l *Library) Empty(protocol string) bool {
	entries, err := l.readIndex()
	speaks := l.speaks(protocol)
	return err == nil && !slices.ContainsFunc(entries, func(e entry) bool { return speaks(e) && e.Board == "" })
}

func (l *Library) speaks(protocol string) func(entry) bool {
	return func(e entry) bool { return l.family(e.Family).Protocol == protocol }
}

// Resolve returns the build for a node. The name is Newest, a label, a version, the start of a hash, or the
// absolute path of a build or of a directory of them. The build's file stays as it is until Close.
func (l *Library) Resolve(ctx context.Context, name, protocol string, role pb.Role) (*Build, error) {
	resolve := l.resolveName
	if filepath.IsAbs(name) {
		resolve = l.resolvePath
	}
	build, err := resolve(ctx, name, protocol, role)
	if err != nil {
		return nil, err
	}
	if err := build.Fits(protocol, role); err != nil {
		return nil, err
	}
	return build, l.hold(build.SHA256)
}

func (l *Library) resolvePath(ctx context.Context, path, protocol string, role pb.Role) (*Build, error) {
	file, err := l.buildFile(path, protocol, role)
	if err != nil {
		return nil, err
	}
	build, err := l.storeFile(ctx, file, filepath.Base(path))
	if err == nil && build.Family.Images != nil {
		build.Label = build.defaultLabel(file) // a directory's name would not say which of its images ran
	}
	return build, err
}

func (l *Library) resolveName(ctx context.Context, name, protocol string, role pb.Role) (*Build, error) {
	entries, err := l.find(name)
	namesImage := l.pullCommand(name) != "" || len(entries) > 0 && entries[0].Board != ""
	if !namesImage && l.Empty(protocol) {
		return nil, apierr.NotFound.Errorf("there is no firmware %q, as the library has no build for %s; add one with %s",
			name, protocol, l.howToAdd(protocol))
	}
	if err != nil {
		return nil, err
	}
	speaks := l.speaks(protocol)
	if !slices.ContainsFunc(entries, speaks) {
		return nil, l.unloaded(entries[0]).Fits(protocol, role)
	}
	i := slices.IndexFunc(entries, func(e entry) bool { return speaks(e) && serves(e.Role, role) })
	if i < 0 {
		return nil, apierr.NotFound.Errorf("firmware %q has no %s build; add one with %s",
			name, codec.Word(role), cmp.Or(l.pullCommand(name), l.howToAdd(protocol)))
	}
	return l.load(ctx, entries[i])
}

func (l *Library) howToAdd(protocol string) string {
	if slices.ContainsFunc(l.families, func(f *Family) bool { return f.Protocol == protocol && f.Published }) {
		return "`meshctl firmware pull` or `meshctl firmware import`"
	}
	return "`meshctl firmware import`"
}

// ByHash returns the build with that whole hash, listed or not. Its file stays as it is until Close.
func (l *Library) ByHash(sha string) (*Build, error) {
	if !wholeHash.MatchString(sha) {
		return nil, apierr.Invalid.Errorf("%q is not a sha256", sha)
	}
	e := entry{SHA256: sha, Label: sha[:shortHash]}
	if entries, _ := l.find(sha); len(entries) > 0 {
		e = entries[0]
	}
	build, err := l.load(context.Background(), e)
	if err != nil {
		return nil, err
	}
	return build, l.hold(sha)
}

// List returns the listed builds, newest first.
func (l *Library) List(ctx context.Context) ([]*Build, error) {
	entries, err := l.readIndex()
	if err != nil {
		return nil, err
	}
	return each(entries, func(e entry) (*Build, error) { return l.load(ctx, e) })
}

// Import lists a build, or the builds in a directory, under a label, or else under each one's default.
// If one of them is not a build, the list stays as it was.
func (l *Library) Import(ctx context.Context, path, label string) ([]*Build, error) {
	if err := checkLabel(label); err != nil && label != "" {
		return nil, err
	}
	builds, err := l.storeAll(ctx, path, label)
	if err != nil {
		return nil, err
	}
	return builds, l.list(ctx, builds...)
}

func (l *Library) storeAll(ctx context.Context, path, label string) ([]*Build, error) {
	files, err := l.buildFiles(path)
	if err != nil {
		return nil, err
	}
	return each(files, func(file string) (*Build, error) { return l.storeFile(ctx, file, label) })
}

// Remove unlists the builds with a name, of one role or of any, and deletes the files that no session needs.
func (l *Library) Remove(ctx context.Context, name string, role pb.Role) ([]*Build, error) {
	if name == "" || name == Newest {
		return nil, apierr.Invalid.Errorf(
			"name the builds to remove by label, version or hash; `meshctl firmware list` shows them",
		)
	}
	entries, err := l.find(name)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool { return role != 0 && e.Role != role })
	if len(entries) == 0 {
		return nil, apierr.NotFound.Errorf("firmware %q has no %s build", name, codec.Word(role))
	}
	removed, _ := each(entries, func(e entry) (*Build, error) { return l.unloaded(e), nil })
	return removed, l.updateIndex(ctx, func(all []entry) []entry {
		for _, e := range entries {
			l.expire(e.SHA256)
		}
		return slices.DeleteFunc(all, func(e entry) bool { return slices.ContainsFunc(entries, e.sameSlot) })
	})
}

// Check probes builds anew, one for each family and role. The name is as for Resolve, or the absolute path of one build.
func (l *Library) Check(ctx context.Context, name string) ([]*Build, error) {
	builds, err := l.named(ctx, name)
	if err != nil {
		return nil, err
	}
	return each(builds, func(b *Build) (*Build, error) {
		if err := b.probe(ctx, filepath.Dir(b.Path), b.Role); err != nil {
			return nil, apierr.Invalid.Errorf("%s %w", b, err)
		}
		return b, nil
	})
}

func (l *Library) named(ctx context.Context, name string) ([]*Build, error) {
	if filepath.IsAbs(name) {
		return l.storeAll(ctx, name, filepath.Base(name))
	}
	entries, err := l.find(name)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.Family, b.Family), cmp.Compare(a.Role, b.Role))
	})
	entries = slices.CompactFunc(entries, func(a, b entry) bool { return a.Family == b.Family && a.Role == b.Role })
	return each(entries, func(e entry) (*Build, error) { return l.load(ctx, e) })
}

func each[T any](items []T, build func(T) (*Build, error)) ([]*Build, error) {
	builds := make([]*Build, len(items))
	for i, item := range items {
		var err error
		if builds[i], err = build(item); err != nil {
			return nil, err
		}
	}
	return builds, nil
}

// hold keeps a build's file from being deleted, by this process or another.
func (l *Library) hold(sha string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held[sha] != nil {
		return nil
	}
	lock := flock.New(filepath.Join(l.buildDir(sha), lockFile))
	if err := lock.RLock(); err != nil {
		return fmt.Errorf("cannot lock build %s: %w", sha[:shortHash], err)
	}
	l.held[sha] = lock
	l.touch(sha)
	return nil
}
