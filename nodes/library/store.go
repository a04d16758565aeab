package library

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
)

const (
	buildsDir = "builds"
	probeFile = "probe.json"
	lockFile  = "lock"

	// MaxBuildSize is far above that of a build with debug information and sanitizers.
	MaxBuildSize = 256 << 20
	// keepUnlisted is how long a build without a label outlasts its last use, for replays.
	keepUnlisted = 30 * 24 * time.Hour
)

var (
	programFile = "firmware" + map[string]string{"windows": ".exe"}[runtime.GOOS]
	wholeHash   = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

func (l *Library) buildDir(sha string) string { return filepath.Join(l.dir, buildsDir, sha) }

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func (l *Library) storeFile(ctx context.Context, path, label string) (*Build, error) {
	program, err := ReadFile(path, MaxBuildSize)
	if err != nil {
		return nil, err
	}
	return l.store(ctx, path, program, label)
}

// ReadFile returns the contents of a user's file that should be a build of at most limit bytes.
func ReadFile(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, fileError(err)
	case !info.Mode().IsRegular():
		return nil, apierr.Invalid.Errorf("%s is not a plain file, so it is not a build", path)
	case info.Size() > limit:
		return nil, apierr.Limit.Errorf("%s is over %d MiB, the most that a build may be", path, limit>>20)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fileError(err)
	}
	return content, nil
}

// store copies a program in and probes it, unless the library has it. Errors call it by name.
func (l *Library) store(ctx context.Context, name string, program []byte, label string) (*Build, error) {
	base := filepath.Base(name)
	family := l.recognise(base, program)
	e := entry{Label: label, Family: family.ID, Role: family.roleOf(base), SHA256: hashOf(program)}
	build, err := l.load(ctx, e)
	if errors.Is(err, apierr.NotFound) {
		build = l.unloaded(e)
		err = l.add(ctx, name, build, program)
	}
	if err != nil {
		return nil, err
	}
	if e.Role != EveryRole && e.Role != build.Role {
		return nil, apierr.Invalid.Errorf("%s is named as a %s build, but answers as a %s",
			name, codec.Word(e.Role), build.serving())
	}
	build.Label = cmp.Or(label, build.defaultLabel(name))
	return build, nil
}

func (b *Build) defaultLabel(path string) string {
	if images := b.Family.Images; images != nil {
		return images.Label(filepath.Base(path), &b.Report)
	}
	return "local"
}

// add probes a program in a directory of its own, which then becomes the build's in one step.
func (l *Library) add(ctx context.Context, name string, b *Build, program []byte) error {
	staging, err := os.MkdirTemp(filepath.Join(l.dir, buildsDir), "new-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	if err := writeProgram(filepath.Join(staging, programFile), program); err != nil {
		return err
	}
	if err := b.probe(ctx, staging, b.Role); err != nil {
		// What a program says of itself should name the user's file, and not our copy.
		said := strings.ReplaceAll(err.Error(), filepath.Join(staging, programFile), filepath.Base(name))
		return cmp.Or(ctx.Err(), apierr.Invalid.Errorf("%s %s", name, said))
	}
	dir := l.buildDir(b.SHA256)
	b.Path = filepath.Join(dir, programFile)
	return l.locked(ctx, func() error {
		if _, err := os.Stat(b.Path); err == nil {
			return nil // another process was quicker
		}
		if listed, err := l.readIndex(); err == nil {
			l.prune(listed)
		}
		return errors.Join(os.RemoveAll(dir), os.Rename(staging, dir))
	})
}

func writeProgram(path string, program []byte) error {
	// A process that starts while the file is open holds it for a moment, and then it cannot be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	_, err = f.Write(program)
	return errors.Join(err, f.Sync(), f.Close())
}

// load returns a stored build. It probes it anew if the kept report will not do.
func (l *Library) load(ctx context.Context, e entry) (*Build, error) {
	dir, b := l.buildDir(e.SHA256), l.unloaded(e)
	b.Path = filepath.Join(dir, programFile)
	if _, err := os.Stat(b.Path); err != nil {
		return nil, apierr.NotFound.Errorf(
			"the library does not hold build %s; import or pull it again",
			e.SHA256[:shortHash],
		)
	}
	if l.readReport(b, dir) {
		return b, nil
	}
	if e.Family == "" {
		program, _ := os.ReadFile(b.Path) // probing says why it cannot be read
		b.Family = l.recognise("", program)
	}
	if err := b.probe(ctx, dir, b.Role); err != nil {
		return nil, fmt.Errorf("%s %w", b, err)
	}
	return b, nil
}

func writeJSON(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return maybe.WriteFile(path, append(data, '\n'), 0o600)
}

// A build's directory has the time of its last use.
func (l *Library) touch(sha string)  { _ = os.Chtimes(l.buildDir(sha), time.Time{}, time.Now()) }
func (l *Library) expire(sha string) { _ = os.Chtimes(l.buildDir(sha), time.Time{}, time.Unix(0, 0)) }

// prune deletes what is unlisted, long unused and held by no process. The caller has the index's lock.
func (l *Library) prune(listed []entry) {
	dirs, _ := os.ReadDir(filepath.Join(l.dir, buildsDir))
	for _, dir := range dirs {
		info, err := dir.Info()
		if err != nil || time.Since(info.ModTime()) < keepUnlisted ||
			slices.ContainsFunc(listed, func(e entry) bool { return e.SHA256 == dir.Name() }) {
			continue
		}
		lock := flock.New(filepath.Join(l.buildDir(dir.Name()), lockFile))
		free, _ := lock.TryLock()
		_ = lock.Close()
		if free {
			_ = os.RemoveAll(l.buildDir(dir.Name()))
		}
	}
}
