//go:build unix

package pty

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/transports"
)

type endpoint struct {
	*transports.ClientSlot
	handler transports.Handler
	path    string
	lock    *flock.Flock // tells a link in use from one that a killed process left
	stop    chan struct{}
	waiting sync.WaitGroup
	closing sync.Once
}

// Open serves at path, which it makes a link to a raw terminal. Close removes the link.
func Open(path string, h transports.Handler) (transports.Endpoint, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	e := &endpoint{ClientSlot: transports.NewClientSlot(h), handler: h, path: path, stop: make(chan struct{})}
	if err := e.claim(); err != nil {
		return nil, err
	}
	first, err := e.offer()
	if err != nil {
		return nil, errors.Join(err, e.release())
	}
	e.waiting.Go(func() { e.accept(first) })
	return e, nil
}

// claim takes the path, unless it is in use or holds something other than a link to a terminal.
func (e *endpoint) claim() error {
	if _, err := os.Lstat(e.path); err == nil && !linksToTerminal(e.path) {
		return apierr.InUse.Errorf("%s exists and is not a serial endpoint; choose another path", e.path)
	}
	dir, name := filepath.Split(e.path)
	e.lock = flock.New(filepath.Join(dir, "."+name+".lock"))
	locked, err := false, os.MkdirAll(dir, 0o700)
	if err == nil {
		err = writePythonPath(e.path)
	}
	if err == nil {
		locked, err = e.lock.TryLock()
	}
	switch {
	case errors.Is(err, fs.ErrPermission):
		return apierr.Denied.Errorf("this user may not create %s; choose a path in a directory of your own", e.path)
	case err != nil:
		return apierr.Invalid.Errorf("cannot create the serial port %s: %w", e.path, err)
	case !locked:
		return apierr.InUse.Errorf("%s is already in use by another node; drop that one, or choose another path", e.path)
	}
	return nil
}

func linksToTerminal(path string) bool {
	target, _ := os.Readlink(path)
	return strings.HasPrefix(target, "/dev/pts/") || strings.HasPrefix(target, "/dev/ttys")
}

func (e *endpoint) release() (err error) {
	if linksToTerminal(e.path) {
		err = os.Remove(e.path)
	}
	_ = os.Remove(e.lock.Path()) // a lock file that stays does no harm
	return errors.Join(err, e.lock.Unlock())
}

// offer points the link at a terminal that no one has used.
func (e *endpoint) offer() (*terminal, error) {
	t, err := newTerminal()
	if err != nil {
		return nil, apierr.State.Errorf("cannot make a terminal for %s: %w", e.path, err)
	}
	if err := renameio.Symlink(t.name, e.path); err != nil {
		t.discard()
		return nil, apierr.State.Errorf("cannot create the serial port %s: %w", e.path, err)
	}
	return t, nil
}

func (e *endpoint) accept(t *terminal) {
	for t.await(e.stop) {
		next, err := e.offer()
		if err != nil {
			e.handler.Warn(fmt.Sprintf("%v; serve the node again before another app connects", err))
			_ = os.Remove(e.path) // or it would come to name some other program's terminal
		}
		e.Admit(t.name, t)
		t = next
		if t == nil {
			return
		}
	}
	t.discard()
}

func (e *endpoint) Addr() string { return e.path }

func (e *endpoint) Close() (err error) {
	e.closing.Do(func() {
		close(e.stop)
		e.waiting.Wait()
		err = e.release()
		e.Shut()
	})
	return err
}
