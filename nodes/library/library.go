// Package library keeps native builds by their hash, with what probing found and the labels that users know them by.
//
// Its directory holds index.json, and for each build builds/SHA256/ with the program and probe.json.
// Several processes may use one directory at once.
package library

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"

	"github.com/meshbenchd/meshbench/nodes/library/probe"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Newest is the name for the library's newest build of each role.
const Newest = "native"

// Library is a directory of builds. Any goroutine may use it.
type Library struct {
	dir string

	mu   sync.Mutex
	held map[string]*flock.Flock // by hash, the builds that sessions of this process may need again
}

// Open returns the library in dir, which it makes if need be.
func Open(dir string) (*Library, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(filepath.Join(dir, buildsDir), 0o700)
	}
	if err != nil {
		return nil, apierr.State.Errorf("cannot open the firmware library: %w", err)
	}
	return &Library{dir: dir, held: map[string]*flock.Flock{}}, nil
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

// Empty reports whether the library lists no build. One that cannot be read is not empty, so that
// Resolve says why and nothing is swapped in.
func (l *Library) Empty() bool {
	entries, err := l.readIndex()
	return err == nil && len(entries) == 0
}

// Resolve returns the build for a role. The name is Newest, a label, a version, the start of a hash,
// or the absolute path of a directory of builds. The build's file stays as it is until Close.
func (l *Library) Resolve(ctx context.Context, name string, role pb.Role) (*Build, error) {
	build, err := l.resolve(ctx, name, role)
	if err != nil {
		return nil, err
	}
	return build, l.hold(build.SHA256)
}

func (l *Library) resolve(ctx context.Context, name string, role pb.Role) (*Build, error) {
	if filepath.IsAbs(name) {
		files, err := buildFiles(name)
		if err != nil {
			return nil, err
		}
		serves := func(f string) bool { return roleOfFile(f) == role || probe.IsMeshtasticd(f) }
		if i := slices.IndexFunc(files, serves); i >= 0 {
			return l.storeFile(ctx, files[i], filepath.Base(name))
		}
		return nil, apierr.NotFound.Errorf("%s has no %s build; that would be a file named %s", name, codec.Word(role), FileName(role))
	}
	entries, err := l.find(name)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.Role == role }); i >= 0 {
		return l.load(ctx, entries[i])
	}
	return nil, apierr.NotFound.Errorf("firmware %q has no %s build; add one with `meshctl firmware pull` or `meshctl firmware import`",
		name, codec.Word(role))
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

// Import lists a build, or the builds in a directory, under a label, which is `local` if it is empty.
// If one of them is not a build, the list stays as it was.
func (l *Library) Import(ctx context.Context, path, label string) ([]*Build, error) {
	if label == "" {
		label = "local"
	}
	if err := checkLabel(label); err != nil {
		return nil, err
	}
	builds, err := l.storeAll(ctx, path, label)
	if err != nil {
		return nil, err
	}
	return builds, l.list(ctx, builds...)
}

func (l *Library) storeAll(ctx context.Context, path, label string) ([]*Build, error) {
	files, err := buildFiles(path)
	if err != nil {
		return nil, err
	}
	return each(files, func(file string) (*Build, error) { return l.storeFile(ctx, file, label) })
}

// Remove unlists the builds with a name, of one role or of any, and deletes the files that no session needs.
func (l *Library) Remove(ctx context.Context, name string, role pb.Role) ([]*Build, error) {
	if name == "" || name == Newest {
		return nil, apierr.Invalid.Errorf("name the builds to remove by label, version or hash; `meshctl firmware list` shows them")
	}
	entries, err := l.find(name)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool { return role != 0 && e.Role != role })
	if len(entries) == 0 {
		return nil, apierr.NotFound.Errorf("firmware %q has no %s build", name, codec.Word(role))
	}
	removed, _ := each(entries, func(e entry) (*Build, error) { return e.unloaded(), nil })
	return removed, l.updateIndex(ctx, func(all []entry) []entry {
		for _, e := range entries {
			l.expire(e.SHA256)
		}
		return slices.DeleteFunc(all, func(e entry) bool { return slices.ContainsFunc(entries, e.sameSlot) })
	})
}

// Check probes builds anew, one for each role. The name is as for Resolve, or the absolute path of one build.
func (l *Library) Check(ctx context.Context, name string) ([]*Build, error) {
	builds, err := l.named(ctx, name)
	if err != nil {
		return nil, err
	}
	return each(builds, func(b *Build) (*Build, error) {
		if err := l.probe(ctx, b, filepath.Dir(b.Path), b.Role); err != nil {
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
	slices.SortStableFunc(entries, func(a, b entry) int { return int(a.Role - b.Role) })
	entries = slices.CompactFunc(entries, func(a, b entry) bool { return a.Role == b.Role })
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
